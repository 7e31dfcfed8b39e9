"""Blocks of replicates, written in batches and read back by series."""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .records import Failure
from .schema import COMMON, REPLICATES
from .store import Store, with_columns

# What a failure says about the run that met it. Only `scores/` keeps that.
_FIELDS_OF_THE_RUN = ("planned", "origin", "load", "script", "arguments")


@dataclass(frozen=True)
class SeriesLabels:
    """The columns that all replicates of a series share."""

    series: str
    measure: str
    seed: int
    unit: str
    method: str | None
    method_version: str | None


@dataclass(frozen=True)
class Block:
    """Consecutive replicates on one distribution, or the failure of the one at `first`."""

    params: str
    first: int
    measurements: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    failure: Failure | None = None

    def __len__(self) -> int:
        return next(map(len, self.measurements.values()), 1)


class ReplicateLog:
    """A run's view of `replicates/`. A series is one thing measured on one law with one seed."""

    def __init__(self, store: Store, run: str) -> None:
        self._store = store
        self._run = run
        self._open = lru_cache(maxsize=4)(store.open)
        self._labels: dict[str, SeriesLabels] = {}
        self._pending: dict[str, list[Block]] = {}
        # The file and row group of each stored part of a series.
        self._index: dict[str, list[tuple[str, int]]] = defaultdict(list)
        paths = store.files("replicates")
        for path, footer in zip(paths, store.map(store.footer, paths), strict=True):
            self._add_to_index(path, footer["series"])

    def add(self, labels: SeriesLabels, block: Block) -> None:
        """Keep a block until `flush` stores it."""
        self._labels.setdefault(labels.series, labels)
        self._pending.setdefault(labels.series, []).append(block)

    def flush(self) -> None:
        if not self._pending:
            return
        series = list(self._pending)
        groups = [_encode(self._labels[key], self._pending[key]) for key in series]
        path = self._store.write("replicates", self._run, groups, series=series)
        self._add_to_index(path, series)
        self._labels = {}
        self._pending = {}

    def blocks(self, series: str) -> Iterator[Block]:
        for table in self._stored(series):
            yield from _decode(table)
        yield from self._pending.get(series, [])

    def distinct_rows(self, wanted: Container[str]) -> Iterator[pa.Table]:
        """The stored rows of these series, one series at a time and each replicate once."""
        for series in self._index:
            if series in wanted:
                yield _distinct(pa.concat_tables(self._stored(series)))

    def tables(self, wanted: Iterable[str], columns: Sequence[str]) -> dict[str, pa.Table]:
        """Each stored series of these, with each replicate once. No file is read twice.

        A table has `params`, `replicate` and `failure`, and then the given columns.
        """
        names = ["params", "replicate", "failure", *columns]
        schema = pa.schema([REPLICATES.field(name) for name in names])
        places = [(key, *place) for key in wanted for place in self._index.get(key, ())]
        parts = defaultdict(list)
        for series, path, group in sorted(places, key=lambda place: place[1]):
            table = self._open(path).read_row_group(group, names, use_threads=False)
            parts[series].append(with_columns(table, schema).select(names))
        return {series: _distinct(pa.concat_tables(own)) for series, own in parts.items()}

    def _stored(self, series: str) -> Iterator[pa.Table]:
        for path, group in self._index.get(series, ()):
            table = self._open(path).read_row_group(group, use_threads=False)
            yield with_columns(table, REPLICATES)

    def _add_to_index(self, path: str, series: list[str]) -> None:
        for group, key in enumerate(series):
            self._index[key].append((path, group))


def _encode(labels: SeriesLabels, blocks: list[Block]) -> pa.Table:
    """The blocks of one series, with a row for each replicate."""
    lengths = [len(block) for block in blocks]
    count = sum(lengths)
    block_of_row = pa.array(np.repeat(np.arange(len(blocks)), lengths))
    failed = np.repeat([block.failure is not None for block in blocks], lengths)

    columns = {
        name: pa.repeat(pa.scalar(value, REPLICATES.field(name).type), count)
        for name, value in vars(labels).items()
    }
    columns["params"] = pa.array([block.params for block in blocks], pa.string()).take(block_of_row)
    columns["replicate"] = np.concatenate([block.first + np.arange(len(block)) for block in blocks])
    failures = [_failure_json(block.failure) for block in blocks]
    columns["failure"] = pa.array(failures, pa.string()).take(block_of_row)

    uncommon = {}
    for name in dict.fromkeys(name for block in blocks for name in block.measurements):
        values = np.concatenate([block.measurements.get(name, [np.nan]) for block in blocks])
        if name in COMMON:
            columns[name] = pa.array(values, mask=failed)
        else:
            uncommon[name] = values
    if uncommon:
        columns["measurements"] = _map_column(uncommon, failed)

    every = [columns.get(column.name, pa.nulls(count, column.type)) for column in REPLICATES]
    return pa.table(every, schema=REPLICATES)


def _failure_json(failure: Failure | None) -> str | None:
    if failure is None:
        return None
    values = failure.to_dict()
    return json.dumps({name: values[name] for name in values if name not in _FIELDS_OF_THE_RUN})


def _map_column(values: dict[str, NDArray[np.float64]], failed: NDArray[np.bool_]) -> pa.MapArray:
    """For each replicate, a map from names to values. That of a failed replicate is empty."""
    sizes = np.where(failed, 0, len(values))
    offsets = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)
    succeeded = np.count_nonzero(~failed)
    keys = pa.array(list(values)).take(np.tile(np.arange(len(values)), succeeded))
    items = np.column_stack(list(values.values()))[~failed].ravel()
    return pa.MapArray.from_arrays(offsets, keys, items)


def _distinct(table: pa.Table) -> pa.Table:
    """The rows with each replicate once, preferring a success to a failure.

    Two runs at once may store one replicate twice, and a later one may mend a failure.
    """
    points = table["params"].combine_chunks().dictionary_encode().indices.to_numpy()
    keys = table["replicate"].to_numpy() * (points.max() + 1) + points
    order = np.argsort(table["failure"].is_valid().to_numpy(), kind="stable")
    firsts = order[np.unique(keys[order], return_index=True)[1]]
    return table if len(firsts) == len(table) else table.take(np.sort(firsts))


def _decode(table: pa.Table) -> Iterator[Block]:
    for row in table.filter(table["failure"].is_valid()).to_pylist():
        failure = Failure.from_dict(json.loads(row["failure"]))
        yield Block(row["params"], row["replicate"], failure=failure)
    table = table.filter(table["failure"].is_null())
    if not len(table):
        return
    values = {name: table[name].to_numpy() for name in COMMON if not table[name].null_count}
    others = table["measurements"].combine_chunks()
    if not others.null_count:
        items = others.items.to_numpy().reshape(len(table), -1)
        values |= dict(zip(others.keys[: items.shape[1]].to_pylist(), items.T, strict=True))
    params = table["params"].combine_chunks().dictionary_encode()
    point = params.indices.to_numpy()
    replicate = table["replicate"].to_numpy()
    # A block ends where the distribution changes, or the replicates are not consecutive.
    breaks = np.flatnonzero((np.diff(point) != 0) | (np.diff(replicate) != 1)) + 1
    names = params.dictionary.to_pylist()
    for start, stop in zip([0, *breaks], [*breaks, len(table)], strict=True):
        part = {name: column[start:stop] for name, column in values.items()}
        yield Block(names[point[start]], int(replicate[start]), part)
