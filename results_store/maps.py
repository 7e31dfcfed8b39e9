"""Arrow's map columns, whose keys may differ from row to row, as NumPy arrays by key."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


class Sparse(NamedTuple):
    """One key's value in each row, and whether the row has that key."""

    values: NDArray[Any]
    present: NDArray[np.bool_]


class _Entries(NamedTuple):
    """All the entries of a map column, with the row and the number of the key of each."""

    rows: NDArray[Any]
    codes: NDArray[Any]
    keys: pa.Array  # By their numbers.
    items: pa.Array


def to_map(by_key: dict[str, Sparse], kind: pa.MapType) -> pa.MapArray:
    present = np.column_stack([sparse.present for sparse in by_key.values()])
    items = np.column_stack([sparse.values for sparse in by_key.values()])[present]
    rows, codes = np.nonzero(present)
    entries = _Entries(rows, codes, pa.array(list(by_key)), pa.array(items, kind.item_type))
    return _assemble(entries, len(present))


def from_map(column: pa.ChunkedArray) -> dict[str, Sparse]:
    """Where a row lacks a key, a number is NaN and a text is None."""
    entries = _entries(column)
    items = entries.items.to_numpy(zero_copy_only=False)
    shape = len(entries.keys), len(column)
    values = np.full(shape, None if items.dtype == object else np.nan, items.dtype)
    values[entries.codes, entries.rows] = items
    present = np.zeros(shape, bool)
    present[entries.codes, entries.rows] = True
    return dict(zip(entries.keys.to_pylist(), map(Sparse, values, present), strict=True))


def merge_rows(column: pa.ChunkedArray, new_rows: NDArray[Any], count: int) -> pa.MapArray:
    """`count` maps, each with the keys of all the rows that go into it. The first value counts."""
    entries = _entries(column)
    rows = new_rows[entries.rows]
    _, kept = np.unique(rows * len(entries.keys) + entries.codes, return_index=True)
    merged = _Entries(rows[kept], entries.codes[kept], entries.keys, entries.items.take(kept))
    return _assemble(merged, count)


def with_keys_renamed(column: pa.ChunkedArray, names: Mapping[str, str]) -> pa.MapArray:
    """Of the keys in a row that come to have one name, the first counts."""
    entries = _entries(column)
    keys = [names.get(key, key) for key in entries.keys.to_pylist()]
    renamed = _assemble(entries._replace(keys=pa.array(keys, pa.string())), len(column))
    return merge_rows(pa.chunked_array([renamed]), np.arange(len(column)), len(column))


def _entries(column: pa.ChunkedArray) -> _Entries:
    maps = column.combine_chunks()
    offsets = maps.offsets.to_numpy()
    own = slice(offsets[0], offsets[-1])
    keys = maps.keys[own].dictionary_encode()
    rows = np.repeat(np.arange(len(maps)), np.diff(offsets))
    return _Entries(rows, keys.indices.to_numpy(), keys.dictionary, maps.items[own])


def _assemble(entries: _Entries, count: int) -> pa.MapArray:
    """The entries must be in the order of their rows."""
    offsets = entries.rows.searchsorted(np.arange(count + 1)).astype(np.int32)
    return pa.MapArray.from_arrays(offsets, entries.keys.take(entries.codes), entries.items)
