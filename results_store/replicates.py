"""Blocks of replicates, written in batches and read back by series."""

import json
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .schema import COMMON, REPLICATES
from .store import Row, Store, with_columns


@dataclass(frozen=True)
class Block:
    """Consecutive replicates on one distribution, or the failure of the one at `first`."""

    params: str
    first: int
    measurements: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    failure: Row | None = None

    def __len__(self) -> int:
        return next(map(len, self.measurements.values()), 1)


class ReplicateLog:
    """A run's view of `replicates/`. A series is one thing measured on one law with one seed."""

    def __init__(self, store: Store, run: str) -> None:
        self._store, self._run = store, run
        self._open = lru_cache(maxsize=4)(store.open)
        self._pending: dict[str, tuple[Row, list[Block]]] = {}
        self._index: dict[str, list[tuple[str, int]]] = defaultdict(list)
        paths = store.files("replicates")
        for path, footer in zip(paths, store.map(store.footer, paths), strict=True):
            self._note(path, footer["series"])

    def add(self, labels: Row, block: Block) -> None:
        """Keep a block until `flush`. `labels` fills the columns that its series shares."""
        self._pending.setdefault(labels["series"], (labels, []))[1].append(block)

    def flush(self) -> None:
        if self._pending:
            groups, series = [_encode(*part) for part in self._pending.values()], [*self._pending]
            self._note(self._store.write("replicates", self._run, groups, series=series), series)
            self._pending = {}

    def holds(self, series: str) -> bool:
        return series in self._index

    def blocks(self, series: str) -> Iterator[Block]:
        for table in self._stored(series):
            yield from _decode(table)
        yield from self._pending.get(series, ({}, []))[1]

    def tables(self, wanted: Container[str]) -> Iterator[pa.Table]:
        """The stored rows of these series, one series at a time and each replicate once."""
        for series in self._index:
            if series in wanted:
                yield _distinct(pa.concat_tables(self._stored(series)))

    def _stored(self, series: str) -> Iterator[pa.Table]:
        for path, group in self._index.get(series, ()):
            table = self._open(path).read_row_group(group, use_threads=False)
            yield with_columns(table, REPLICATES)

    def _note(self, path: str, series: list[str]) -> None:
        for group, key in enumerate(series):
            self._index[key].append((path, group))


def _encode(labels: Row, blocks: list[Block]) -> pa.Table:
    lengths = [len(block) for block in blocks]
    owner = pa.array(np.repeat(np.arange(len(blocks)), lengths))
    failed = np.repeat([block.failure is not None for block in blocks], lengths)
    names = dict.fromkeys(name for block in blocks for name in block.measurements)
    values = {
        name: np.concatenate([block.measurements.get(name, [np.nan]) for block in blocks])
        for name in names
    }
    failures = [block.failure and json.dumps(block.failure) for block in blocks]
    columns = {
        **{
            k: pa.repeat(pa.scalar(v, REPLICATES.field(k).type), len(owner))
            for k, v in labels.items()
        },
        "params": pa.array([block.params for block in blocks], pa.string()).take(owner),
        "replicate": np.concatenate([block.first + np.arange(len(block)) for block in blocks]),
        "failure": pa.array(failures, pa.string()).take(owner),
        **{name: pa.array(values.pop(name), mask=failed) for name in COMMON if name in values},
    }
    if values:
        offsets = np.concatenate([[0], np.cumsum(~failed * len(values))]).astype(np.int32)
        keys = pa.array([*values]).take(np.tile(np.arange(len(values)), int((~failed).sum())))
        items = np.column_stack([*values.values()])[~failed].ravel()
        columns["measurements"] = pa.MapArray.from_arrays(offsets, keys, items)
    full = [columns.get(f.name, pa.nulls(len(owner), f.type)) for f in REPLICATES]
    return pa.table(full, schema=REPLICATES)


def _distinct(table: pa.Table) -> pa.Table:
    """Two runs at once may store one replicate twice, and a later one may mend a failure."""
    points = table["params"].combine_chunks().dictionary_encode().indices.to_numpy()
    keys = table["replicate"].to_numpy() * (points.max() + 1) + points
    order = np.argsort(table["failure"].is_valid().to_numpy(), kind="stable")
    firsts = order[np.unique(keys[order], return_index=True)[1]]
    return table if len(firsts) == len(table) else table.take(np.sort(firsts))


def _decode(table: pa.Table) -> Iterator[Block]:
    for row in table.filter(table["failure"].is_valid()).to_pylist():
        yield Block(row["params"], row["replicate"], failure=json.loads(row["failure"]))
    table = table.filter(table["failure"].is_null())
    if not len(table):
        return
    values = {name: table[name].to_numpy() for name in COMMON if not table[name].null_count}
    others = table["measurements"].combine_chunks()
    if not others.null_count:
        items = others.items.to_numpy().reshape(len(table), -1)
        values |= dict(zip(others.keys[: items.shape[1]].to_pylist(), items.T, strict=True))
    params = table["params"].combine_chunks().dictionary_encode()
    owner, replicate = params.indices.to_numpy(), table["replicate"].to_numpy()
    breaks = np.flatnonzero((np.diff(owner) != 0) | (np.diff(replicate) != 1)) + 1
    names = params.dictionary.to_pylist()
    for start, stop in zip([0, *breaks], [*breaks, len(table)], strict=True):
        part = {name: column[start:stop] for name, column in values.items()}
        yield Block(names[owner[start]], int(replicate[start]), part)
