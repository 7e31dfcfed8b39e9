"""All the units of a kind at once: the heat map of gaps, and gaps against time."""

from collections.abc import Sequence
from math import sqrt
from operator import itemgetter
from statistics import geometric_mean

from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb

from ...results_store.queries import grouped
from ...results_store.store import Row
from ...studies.verdicts import shared_scores, verdicts, without_stand_ins
from ..labels import gap_text, versions_apart
from ..numbers import duration
from .canvas import GREY, Canvas, Drawing, Look, Panel, inches, shorten, styles

DARKEST = 0.5  # The gap at which the shade stops growing.


def shade(gap: float | None) -> tuple[str, str]:
    """A background that darkens with the gap, and an ink that reads on it."""
    if gap is None:
        return "#ffffff", "#000000"
    depth = sqrt(min(gap / DARKEST, 1.0))
    return to_hex(colormaps["Blues"](depth)), "#ffffff" if depth > 0.72 else "#000000"


@Drawing
def heat_maps(canvas: Canvas, rows: Sequence[Row]) -> None:
    for kind, methods in grouped(rows, "kind").items():
        title = f"{kind}: gap to the unit's best method (* its own unit, bold if clearly best)"
        panel, units = canvas.panel(title, grid=None), [*map(shorten, methods[0]["units"])]
        axes, entries = panel.axes, [list(row["units"].values()) for row in methods]
        colours = [[shade(entry["gap"] if entry else None) for entry in line] for line in entries]
        edges = ([i - 0.5 for i in range(len(names) + 1)] for names in (units, methods))
        image = [[to_rgb(background) for background, _ in line] for line in colours]
        axes.pcolormesh(*edges, image, edgecolors="white", linewidth=1)
        for y, line in enumerate(entries):
            for x, entry in enumerate(line):
                text = gap_text(entry) + "*" * bool(entry and entry["home"])
                axes.text(
                    *(x, y, text),
                    ha="center",
                    va="center",
                    size=8 if len(text) < 8 else 6,
                    color=colours[y][x][1],
                    weight="bold" if entry and entry["best"] else "normal",
                )
        panel.name_rows([row["method"] for row in methods])
        axes.set_xticks(range(len(units)), units, rotation=45, ha="right", rotation_mode="anchor")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        slant = 0.71 * max(map(inches, units))
        panel.width, panel.below = max(0.58 * len(units), 2), slant + 0.2
        panel.left = max(0.71 * inches(units[0]), slant - 0.8)


@Drawing
def costs(canvas: Canvas, scores: Sequence[Row]) -> None:
    """Each method's worst gap against its mean time, on the boards that all of them share.

    Rows that are not `shown` are only rivals.
    """
    for kind, of_kind in grouped(without_stand_ins(versions_apart(scores)), "kind").items():
        shared = shared_scores(of_kind)
        timed = (row for row in shared if row["seconds_per_fit"] and row.get("shown", True))
        times = grouped(timed, "method")
        points = [
            row | {"time": _mean_time(times[row["method"]])}
            for row in verdicts(shared)
            if row["worst_gap"] is not None and row["method"] in times
        ]
        if len(points) > 1:
            title = kind
            if len(shared) < len(of_kind):
                title += ", where all of these have been run"
            x = "time to fit and test once (geometric mean)"
            _costs(canvas.panel(title, x, "worst gap to the best method", "both"), points)


def _mean_time(scores: Sequence[Row]) -> float:
    """A unit counts once, however many boards it has."""
    units = grouped(scores, "unit_name").values()
    return geometric_mean(geometric_mean(row["seconds_per_fit"] for row in own) for own in units)


def _costs(panel: Panel, points: list[Row]) -> None:
    axes, front = panel.axes, list[Row]()
    for row in sorted(points, key=itemgetter("time")):
        if not row["missing"] and (not front or row["worst_gap"] < front[-1]["worst_gap"]):
            front.append(row)
    top = panel.span([0, *(row[name] for row in points for name in ("worst_gap", "gap_upper"))])[1]
    looks = styles([*dict.fromkeys(row["method"] for row in (*front[::-1], *points))])
    for row in points:
        look: Look = dict(
            looks.get(row["method"], {"color": GREY, "marker": "."}), linestyle="none"
        )
        look |= {"markerfacecolor": "white"} if row["missing"] else {}
        ends = row["gap_lower"], min(row["gap_upper"], top)
        axes.vlines(row["time"], *ends, look["color"], linewidth=0.8, alpha=0.5)
        axes.plot(row["time"], row["worst_gap"], **look, markersize=7)
        name = row["method"] + " (units missing)" * bool(row["missing"])
        panel.legend[name if row["method"] in looks else "others"] = look
    if len(front) > 1:
        line = panel.legend["best for the time"] = {"color": GREY, "zorder": 1}
        axes.step(*([row[k] for row in front] for k in ("time", "worst_gap")), where="post", **line)
    low, high = min(row["time"] for row in points) / 2, max(row["time"] for row in points) * 2
    steps = (1, 3) if high < 300 * low else (1,)
    ticks = [step * 10.0**power for power in range(-9, 9) for step in steps]
    panel.log_scale("x", (tick for tick in ticks if low <= tick <= high), duration)
    axes.set_xlim(low, high)
