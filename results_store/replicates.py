"""Blocks of replicates, written in batches and read back by series."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .maps import Sparse, from_map, merge_rows, to_map
from .records import Failure
from .schema import COMMON, NOTE, REPLICATES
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
    measurements: dict[str, NDArray[Any]] = field(default_factory=dict)
    failure: Failure | None = None

    def __len__(self) -> int:
        return next(map(len, self.measurements.values()), 1)

    def part(self, first: int, stop: int) -> "Block":
        """Its replicates from `first` up to, but not including, `stop`."""
        if first == self.first and stop - first == len(self):
            return self
        rows = slice(first - self.first, stop - self.first)
        measurements = {name: column[rows] for name, column in self.measurements.items()}
        return Block(self.params, first, measurements)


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
        self._rows: Counter[str] = Counter()
        paths = store.files("replicates")
        for path, footer in zip(paths, store.map(store.footer, paths), strict=True):
            self._add_to_index(path, footer["series"])
            self._rows.update(dict(zip(footer["series"], footer.get("counts", ()), strict=False)))

    def rows_at_start(self, series: str) -> int:
        """About how many replicates of a series were stored before this run. Format 1 says 0."""
        return self._rows[series]

    def add(self, labels: SeriesLabels, block: Block) -> None:
        """Keep a block until `flush` stores it."""
        self._labels.setdefault(labels.series, labels)
        self._pending.setdefault(labels.series, []).append(block)

    def flush(self) -> None:
        if not self._pending:
            return
        series = list(self._pending)
        groups = [_encode(self._labels[key], self._pending[key]) for key in series]
        counts = [len(group) for group in groups]
        path = self._store.write("replicates", self._run, groups, series=series, counts=counts)
        self._add_to_index(path, series)
        self._labels = {}
        self._pending = {}

    def blocks(self, series: str) -> Iterator[Block]:
        for table in self._stored(series):
            yield from _decode(table)
        yield from self._pending.get(series, [])

    def blocks_with(self, series: str, names: Collection[str]) -> Iterator[Block]:
        """The failures, and the replicates that have these measurements from any run."""
        if not names:
            yield from self.blocks(series)
            return
        tables = list(self._stored(series))
        if series in self._pending:
            tables.append(_encode(self._labels[series], self._pending[series]))
        if not tables:
            return
        table = pa.concat_tables(tables)
        yield from _decode(table.filter(table["failure"].is_valid()))
        for block in _decode(_distinct(table)):
            if all(name in block.measurements for name in names):
                yield block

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

    columns = {
        name: pa.repeat(pa.scalar(value, REPLICATES.field(name).type), count)
        for name, value in vars(labels).items()
    }
    columns["params"] = pa.array([block.params for block in blocks], pa.string()).take(block_of_row)
    offsets = np.array([block.first for block in blocks]) - (np.cumsum(lengths) - lengths)
    columns["replicate"] = np.arange(count) + np.repeat(offsets, lengths)
    failures = [_failure_json(block.failure) for block in blocks]
    columns["failure"] = pa.array(failures, pa.string()).take(block_of_row)

    maps: dict[str, dict[str, Sparse]] = {"measurements": {}, "notes": {}}
    for name in dict.fromkeys(name for block in blocks for name in block.measurements):
        values, present = _joined(blocks, lengths, name)
        if name in COMMON:
            columns[name] = pa.array(values, mask=~present)
        elif name.startswith(NOTE):
            maps["notes"][name.removeprefix(NOTE)] = Sparse(values, present & values.astype(bool))
        else:
            maps["measurements"][name] = Sparse(values, present)
    for name, entries in maps.items():
        if entries:
            columns[name] = to_map(entries, REPLICATES.field(name).type)

    every = [columns.get(column.name, pa.nulls(count, column.type)) for column in REPLICATES]
    return pa.table(every, schema=REPLICATES)


def _failure_json(failure: Failure | None) -> str | None:
    if failure is None:
        return None
    values = failure.to_dict()
    return json.dumps({name: values[name] for name in values if name not in _FIELDS_OF_THE_RUN})


def _joined(blocks: list[Block], lengths: list[int], name: str) -> Sparse:
    """A measurement of all the blocks, some of which may lack it."""
    present = [name in block.measurements for block in blocks]
    parts = [
        block.measurements[name] if has else np.zeros(length)
        for block, length, has in zip(blocks, lengths, present, strict=True)
    ]
    return Sparse(np.concatenate(parts), np.repeat(present, lengths))


def _distinct(table: pa.Table) -> pa.Table:
    """The rows with each replicate once, preferring a success to a failure.

    Two runs at once may store one replicate twice, and a later one may mend a failure. One that
    was fitted again for another metric keeps the metrics of all its rows.
    """
    points = table["params"].combine_chunks().dictionary_encode().indices.to_numpy()
    keys = table["replicate"].to_numpy() * (points.max() + 1) + points
    order = np.argsort(table["failure"].is_valid().to_numpy(), kind="stable")
    distinct_keys, positions = np.unique(keys[order], return_index=True)
    if len(distinct_keys) == len(table):
        return table
    firsts = order[positions]
    kept = np.sort(firsts)
    distinct = table.take(kept)
    new_rows = kept.searchsorted(firsts[distinct_keys.searchsorted(keys)])
    for index, column in enumerate(table.schema):
        if pa.types.is_map(column.type):
            merged = merge_rows(table[column.name], new_rows, len(kept))
            distinct = distinct.set_column(index, column, merged)
    return distinct


def _decode(table: pa.Table) -> Iterator[Block]:
    for row in table.filter(table["failure"].is_valid()).to_pylist():
        failure = Failure.from_dict(json.loads(row["failure"]))
        yield Block(row["params"], row["replicate"], failure=failure)
    table = table.filter(table["failure"].is_null())
    if not len(table):
        return
    values = {name: table[name].to_numpy() for name in COMMON if not table[name].null_count}
    others = from_map(table["measurements"])
    values |= {NOTE + name: note.values for name, note in from_map(table["notes"]).items()}
    params = table["params"].combine_chunks().dictionary_encode()
    point = params.indices.to_numpy()
    replicate = table["replicate"].to_numpy()
    # A block has one distribution, consecutive replicates and the same measurements throughout.
    ends = (np.diff(point) != 0) | (np.diff(replicate) != 1)
    for other in others.values():
        ends |= np.diff(other.present)
    breaks = np.flatnonzero(ends) + 1
    names = params.dictionary.to_pylist()
    for start, stop in zip([0, *breaks], [*breaks, len(table)], strict=True):
        part = {name: column[start:stop] for name, column in values.items()}
        for name, other in others.items():
            if other.present[start]:
                part[name] = other.values[start:stop]
        yield Block(names[point[start]], int(replicate[start]), part)
