"""Scores against sample size, and the sizes at which two methods change places."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..output.labels import versions_apart
from ..results_store.queries import grouped, is_ranked, unified
from ..results_store.store import Row
from ..specs import parse, spell


def learning_curves(scores: Sequence[Row]) -> list[Row]:
    """A row for each method on each unit that it has been scored on at two sizes or more.

    A curve never joins versions: of the method, the unit or the base level.
    """
    curves = []
    sized = versions_apart(unified(_without_n(row) for row in scores if is_ranked(row)))
    for (unit, _, level), rows in grouped(sized, "unit", "unit_version", "base_level").items():
        methods = {
            method: {row["n"]: row for row in sorted(own, key=lambda row: row["n"])}
            for method, own in grouped(rows, "method").items()
        }
        for method, points in sorted(methods.items()):
            if len(points) > 1:
                columns = {
                    name: [row[name] for row in points.values()]
                    for name in ("n", "score", "lower", "upper")
                }
                crossings = [
                    {"overtakes": other, **crossing}
                    for other in sorted(methods)
                    for crossing in _overtakings(points, methods[other])
                ]
                names = {"unit": unit, "base_level": level, "loss": rows[0]["loss"]}
                curves.append({**names, "method": method, **columns, "crossings": crossings})
    return curves


def _without_n(row: Row) -> Row:
    name, changes = parse(row["unit"])
    changes.pop("n", None)
    return row | {"unit": spell(name, changes), "unit_settings": row["unit_settings"] | {"n": None}}


def _overtakings(own: dict[int, Row], other: dict[int, Row]) -> Iterator[Row]:
    """Where a method goes from clearly worse to clearly better, by the intervals.

    Between those two sizes, `n` is where the scores meet, interpolated in log n.
    """
    sizes = [n for n in own if n in other]
    order = {
        n: (own[n]["lower"] > other[n]["upper"]) - (own[n]["upper"] < other[n]["lower"])
        for n in sizes
    }
    for worse, better in pairwise(n for n in sizes if order[n]):
        if order[worse] > 0 > order[better]:
            gaps = [(n, own[n]["score"] - other[n]["score"]) for n in sizes if worse <= n <= better]
            (low, above), (high, below) = next(pair for pair in pairwise(gaps) if pair[1][1] <= 0)
            n = round(low * (high / low) ** (above / (above - below)))
            yield {"n": n, "after": worse, "before": better}
