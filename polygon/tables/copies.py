"""Find rows that are copies of one another, exactly or nearly, more often than by chance."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from ..tasks.arrays import Array
from .likeness import codes_of, combined
from .subsets import first_rows
from .table import Table

_FEWEST_COPIED = 3
_TIMES_CHANCE = 5
_ENOUGH_PAIRS = 10
_MOST_COLUMNS = 40
_COMMON_ROW = 10  # A row that is this many times as frequent as the usual copy is a common case.

_CONTINUOUS = 20  # Distinct values.
_FINE = 200
_FEWEST_CLUMPS = 15
_MOST_BLUR = 0.5
_NEIGHBOURS = 12
_MOST_DIMENSIONS = 16
_TRIAL_ROWS = 3000


def exact_copies(table: Table) -> Array | None:
    """A group for each row that its copies share, or None if chance explains the repeats."""
    inputs = [codes_of(column.values) for column in table.columns]
    groups = _beyond_chance(inputs)
    if groups is None and not table.classes:
        # Inputs that repeat by chance do not come with the same measured target.
        return _beyond_chance([*inputs, codes_of(table.y)])
    return groups


def _beyond_chance(columns: list[Array]) -> Array | None:
    cells = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        cells = combined(cells, codes)
        if cells.max() == len(cells) - 1:
            return None
    sizes = np.bincount(cells)
    copied = np.count_nonzero(sizes > 1)
    if copied < _FEWEST_COPIED:
        return None
    expected = _chance_pairs(columns, cells)
    if copied < _FEWEST_COPIED + _TIMES_CHANCE * expected:
        return None
    # New rows will be like a very common one too, as where many customers have bought nothing.
    is_common = sizes > _COMMON_ROW * np.median(sizes[sizes > 1])
    return codes_of(np.where(is_common[cells], len(sizes) + np.arange(len(cells)), cells))


def _chance_pairs(columns: list[Array], copies: Array) -> float:
    """How many pairs of rows would agree in every column by chance.

    Columns depend on one another, so the pairs of distinct rows that agree in the first columns
    are counted for as long as there are enough. Each further column then thins them out.
    """
    columns = sorted(columns, key=lambda codes: -codes.max())[:_MOST_COLUMNS]
    distinct = first_rows(copies)
    cells = np.zeros(len(copies), np.int64)
    counted = 0
    for codes in columns:
        finer = combined(cells, codes)
        if _pairs(finer[distinct]) < _ENOUGH_PAIRS:
            break
        cells = finer
        counted += 1
    near_misses = _pairs(cells) - _pairs(copies)
    chance = 1.0
    for place in range(counted, len(columns)):
        chance *= _agreement(columns[place], columns[:place], distinct)
    return near_misses * chance / max(1 - chance, 1e-9)


def _agreement(codes: Array, earlier: list[Array], distinct: Array) -> float:
    """The greatest chance that two rows agree in a column, given that they do in an earlier one."""
    chances = [float(((np.bincount(codes) / len(codes)) ** 2).sum())]
    for other in earlier:
        given = _pairs(other[distinct])
        if given >= _ENOUGH_PAIRS:
            chances.append(_pairs(combined(other[distinct], codes[distinct])) / given)
    return max(chances)


def _pairs(codes: Array) -> float:
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1) / 2)


def near_copies(table: Table) -> Array | None:
    """A group for each row, if the rows form many tight clumps with empty space between them.

    Repeated measurements of unnamed subjects do so, and so do copies with noise added.
    """
    points = _continuous_inputs(table)
    if points is None:
        return None
    # Most tables have no clumps, and a slice shows that sooner. A random sample would split them.
    nearest_to_middle = np.argsort(np.abs(points[:, 0] - np.median(points[:, 0])))
    if len(points) > _TRIAL_ROWS and _clumps(points[nearest_to_middle[:_TRIAL_ROWS]]) is None:
        return None
    groups = _clumps(points)
    if groups is None or groups.max() < 3 * len(table.classes):  # The clumps may be the classes.
        return None
    return groups


def _continuous_inputs(table: Table) -> Array | None:
    """The standardised inputs with many values, in few enough dimensions to search quickly."""
    columns = [
        np.nan_to_num(column.values, nan=column.mean or 0)
        for column in table.columns
        if column.type == "number" and _is_continuous(column.values)
    ]
    if len(columns) < 2:
        return None
    points = np.column_stack(columns)
    points = (points - points.mean(0)) / points.std(0)
    if len(columns) <= _MOST_DIMENSIONS:
        return np.asarray(points)
    directions = np.random.default_rng(0).normal(size=(len(columns), _MOST_DIMENSIONS))
    return np.asarray(points @ np.linalg.qr(directions)[0])


def _is_continuous(values: Array) -> bool:
    """Coarse steps, as of whole years, would make clumps of their own."""
    steps = np.diff(np.unique(values[~np.isnan(values)]))
    if len(steps) + 1 < _CONTINUOUS:
        return False
    return len(steps) > _FINE or bool(np.median(steps) > 1.5 * steps.min())


def _clumps(rows: Array) -> Array | None:
    """Single-linkage clusters, if there is a distance beyond which a stretch joins few more."""
    points, point_of_row = np.unique(rows, axis=0, return_inverse=True)
    count = len(points)
    if count < 2 * _FEWEST_CLUMPS:
        return None
    distances, neighbours = KDTree(points).query(points, _NEIGHBOURS + 1)
    starts = np.repeat(np.arange(count), _NEIGHBOURS)
    graph = _graph(count, starts, neighbours[:, 1:].ravel(), distances[:, 1:].ravel())
    tree = minimum_spanning_tree(graph).tocoo()
    lengths = np.sort(tree.data)

    joined = np.arange(1, len(lengths) + 1)
    for stretch in (2, 1.5):
        joined_then = np.searchsorted(lengths, stretch * lengths, side="right")
        apart = count - joined_then
        # For independent rows this is about 1 on a line, and more in more dimensions.
        blur = (joined_then - joined + 2) / np.minimum(joined, apart) / (stretch - 1)
        blur[(joined < max(_FEWEST_CLUMPS, count / 20)) | (apart < _FEWEST_CLUMPS)] = np.inf
        if blur.min() <= _MOST_BLUR:
            short = tree.data <= stretch * lengths[blur.argmin()]
            groups = linked(count, tree.row[short], tree.col[short])
            sizes = np.bincount(groups)
            # A few great clumps among lone rows are dense parts of one cloud.
            are_many = np.count_nonzero(sizes > 1) >= _FEWEST_CLUMPS and sizes.max() <= count / 4
            return groups[point_of_row] if are_many else None
    return None


def linked(count: int, starts: Array, ends: Array) -> Array:
    """A group for each of `count` things, so that each start shares one with its end."""
    graph = _graph(count, starts, ends, np.ones(len(starts)))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _graph(count: int, starts: Array, ends: Array, lengths: Array) -> coo_array:
    """Its indices have 32 bits, as the graph routines of SciPy 1.15 take no others."""
    return coo_array((lengths, np.array([starts, ends], np.int32)), (count, count))
