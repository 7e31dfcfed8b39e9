"""A set of integers that lie in a few long runs, such as the replicates known at a point."""

from bisect import bisect_left, bisect_right


class Ranges:
    """Each range runs from its `first` up to, but not including, its `stop`."""

    def __init__(self) -> None:
        self._edges: list[int] = []  # The first and the stop of each range, rising.

    def __bool__(self) -> bool:
        return bool(self._edges)

    def __contains__(self, number: int) -> bool:
        return bisect_right(self._edges, number) % 2 == 1

    def add(self, first: int, stop: int) -> None:
        self._set(first, stop, inside=True)

    def remove(self, first: int, stop: int) -> None:
        self._set(first, stop, inside=False)

    def covers(self, first: int, stop: int) -> bool:
        """Whether the whole range is in the set."""
        position = bisect_right(self._edges, first)
        return first >= stop or (position % 2 == 1 and self._edges[position] >= stop)

    def lowest(self) -> tuple[int, int]:
        return self._edges[0], self._edges[1]

    def within(self, first: int, stop: int) -> list[tuple[int, int]]:
        """The parts of a range that are in the set."""
        return self._parts(first, stop, inside=True)

    def gaps(self, first: int, stop: int) -> list[tuple[int, int]]:
        """The parts of a range that are not in the set."""
        return self._parts(first, stop, inside=False)

    def _set(self, first: int, stop: int, inside: bool) -> None:
        if first >= stop:
            return
        left = bisect_left(self._edges, first)
        right = bisect_right(self._edges, stop)
        edges = []
        if (left % 2 == 1) != inside:
            edges.append(first)
        if (right % 2 == 1) != inside:
            edges.append(stop)
        self._edges[left:right] = edges

    def _parts(self, first: int, stop: int, inside: bool) -> list[tuple[int, int]]:
        if first >= stop:
            return []
        left = bisect_right(self._edges, first)
        right = bisect_left(self._edges, stop)
        edges = [first, *self._edges[left:right], stop]
        if (left % 2 == 1) != inside:
            del edges[0]
        return list(zip(edges[::2], edges[1::2], strict=False))
