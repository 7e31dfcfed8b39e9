"""One method's means over two parameters, as a heat map."""

import textwrap
from math import ceil
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba
from matplotlib.ticker import MaxNLocator
from scipy.spatial import KDTree

from ...analysis.profiles import value_order
from ...tasks.arrays import Array
from ..labels import OPEN_TAIL
from ..numbers import cell, format_means, two_digits
from .canvas import CHARACTER_WIDTH, Panel, shorten
from .chart import Chart, Mark, are_numbers
from .looks import INK, Look

_NO_MEAN = to_rgba("#d5d9df")
_FULL = 0.75  # The share of all pairs of values from which the scenarios are drawn as a grid.
_MOST_WRITTEN = 10  # Columns or rows of a grid whose cells have their numbers written in them.
_PIXELS = 480
_MARGIN = 0.04  # Around scattered scenarios, as a share of their range.


def draw_plane(panel: Panel, chart: Chart, marks: list[Mark], x: str, y: str) -> None:
    """A cell for each scenario of a grid, or a tile about each of some scattered ones."""
    xs = sorted({mark.params.get(x) for mark in marks}, key=value_order)
    ys = sorted({mark.params.get(y) for mark in marks}, key=value_order)
    scale = _colour_scale(chart)
    colours = np.array([_colour(scale, mark) for mark in marks])
    panel.axes.set(xlabel=shorten(x), ylabel=shorten(y))
    panel.width = 3.0
    is_grid = len(marks) >= _FULL * len(xs) * len(ys)
    if is_grid and max(len(xs), len(ys)) <= _MOST_WRITTEN:
        panel.note = _note(chart, marks, "Mean (Monte Carlo SE) in each scenario")
    else:
        where = "in each scenario" if is_grid else "in each scenario (dot), spread over its tile"
        panel.note = _note(chart, marks, f"Mean {where}{_largest_error(marks)}")
    if is_grid:
        places = np.array([(xs.index(m.params.get(x)), ys.index(m.params.get(y))) for m in marks])
        _draw_grid(panel, chart, marks, places, colours)
        _name_values(panel, "x", xs)
        _name_values(panel, "y", ys)
    else:
        _draw_tiles(panel, chart, marks, colours, {"x": (x, xs), "y": (y, ys)})
    if any(mark.worst for mark in marks):
        panel.note += " A ring marks the worst."
    low, high = scale.get_clim()
    if any(mark.mean is not None and not low <= mark.mean <= high for mark in marks):
        panel.note += " Some lie beyond the scale."
    _add_colour_bar(panel, chart, scale)


def _colour_scale(chart: Chart) -> ScalarMappable:
    """The same for all of a chart's panels. Dark is worse, and of a difference, red."""
    means = [mark.estimate.value for mark in chart.within_reach()] or [0]
    if chart.against:
        most = max(map(abs, means)) or 1
        name = "RdBu" if chart.better == "higher" else "RdBu_r"
        return ScalarMappable(Normalize(-most, most), colormaps[name])
    if isinstance(chart.better, int | float):
        reach = max(abs(mean - chart.better) for mean in means) or 1
        return ScalarMappable(Normalize(chart.better - reach, chart.better + reach), "PuOr")
    low = min(0, *means) if chart.from_zero else min(means)
    high = max(means) if max(means) > low else low + 1
    name = "viridis" if chart.better == "higher" else "viridis_r"
    return ScalarMappable(Normalize(low, high), colormaps[name])


def _colour(scale: ScalarMappable, mark: Mark) -> Any:
    return _NO_MEAN if mark.mean is None else scale.to_rgba(np.array([mark.mean]))[0]


def _largest_error(marks: list[Mark]) -> str:
    errors = [mark.se for mark in marks if mark.se is not None and not mark.doubtful]
    return f"; Monte Carlo SE up to {two_digits(max(errors))}" if errors else ""


def _note(chart: Chart, marks: list[Mark], what: str) -> str:
    note = f"{what}; {chart.repetitions}."
    if any(mark.mean is None for mark in marks):
        note += " Grey has no mean."
    if any(mark.counts for mark in marks):
        note += f" {chart.counted}"
    if any(mark.doubtful for mark in marks):
        note += f" {OPEN_TAIL} marks a mean that may not exist."
    return note


def _draw_grid(
    panel: Panel, chart: Chart, marks: list[Mark], places: Array, colours: Array
) -> None:
    columns, rows = places.max(axis=0) + 1
    image = np.ones((rows, columns, 4))
    image[places[:, 1], places[:, 0]] = colours
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    panel.axes.pcolormesh(*edges, image, edgecolors="white", linewidth=0.6)
    panel.axes.spines[:].set_visible(False)
    panel.axes.tick_params(length=0)
    panel.height = min(max(0.45 * rows, 1.2), 4.5 if rows <= _MOST_WRITTEN else 2.8)
    if max(rows, columns) > _MOST_WRITTEN:
        _draw_dots(panel, chart, marks, places, colours, every=bool(chart.against))
        return

    texts = _cell_texts(marks)
    longest = max(len(line) for text in texts for line in text.split("\n"))
    panel.width = max(panel.width, columns * (0.062 * longest + 0.12))
    for mark, place, colour, text in zip(marks, places, colours, texts, strict=True):
        weight = "bold" if mark.best else "normal"
        look: Look = {"ha": "center", "va": "center", "size": 7.5, "color": _ink(colour)}
        panel.axes.text(place[0], place[1], text, **look, weight=weight, in_layout=False)
        if mark.worst:
            panel.axes.plot(*place, "o", ms=36, mfc="none", mec=_ink(colour), gid="rings")
    if any(mark.best for mark in marks):
        panel.note += " Bold is best, or tied with the best."


def _cell_texts(marks: list[Mark]) -> list[str]:
    means = iter(format_means((mark.mean, mark.se) for mark in marks if mark.mean is not None))
    texts = []
    for mark in marks:
        text = mark.missing if mark.mean is None else next(means)
        texts.append((OPEN_TAIL + text if mark.doubtful else text).replace(" ", "\n") + mark.counts)
    return texts


def _draw_tiles(
    panel: Panel,
    chart: Chart,
    marks: list[Mark],
    colours: Array,
    axes: dict[str, tuple[str, list[Any]]],
) -> None:
    """Give each place the colour of the nearest scenario. Nothing is interpolated."""
    places = []
    pixels = []
    stretch = []
    extent: list[float] = []
    for which, (name, values) in axes.items():
        own = [mark.params.get(name) for mark in marks]
        if are_numbers(values) and len(values) > 1:
            margin = _MARGIN * (values[-1] - values[0])
            extent += [values[0] - margin, values[-1] + margin]
            stretch.append(1 / (values[-1] - values[0]))
        else:
            own = [values.index(value) for value in own]
            extent += [-0.5, len(values) - 0.5]
            stretch.append(1000.0)  # A tile never reaches from one choice to another.
            _name_values(panel, which, values)
        places.append(own)
        pixels.append(np.linspace(extent[-2], extent[-1], 2 * _PIXELS + 1)[1::2])
    points = np.array(places, float).T
    _, nearest = KDTree(points * stretch).query(np.stack(np.meshgrid(*pixels), -1) * stretch)
    left, right, bottom, top = extent
    panel.axes.imshow(
        colours[nearest], origin="lower", extent=(left, right, bottom, top), aspect="auto"
    )
    _draw_dots(panel, chart, marks, points, colours, every=True)


def _draw_dots(
    panel: Panel, chart: Chart, marks: list[Mark], places: Array, colours: Array, *, every: bool
) -> None:
    """Mark what the colours cannot tell, and with `every` all other scenarios too."""
    for mark, place, colour in zip(marks, places, colours, strict=True):
        ink = _ink(colour)
        if mark.mean is None:
            panel.axes.plot(*place, "x", ms=5, color=ink, gid="crosses")
        elif mark.doubtful:
            panel.axes.text(place[0], place[1], OPEN_TAIL, ha="center", va="center", color=ink)
        elif every:
            in_doubt = chart.against and mark.estimate.lower <= 0 <= mark.estimate.upper
            panel.axes.plot(*place, "o", ms=3.5, mew=0.8, mec=ink, mfc="none" if in_doubt else ink)
        if mark.worst:
            panel.axes.plot(*place, "o", ms=11, mfc="none", mec=ink, gid="rings")
    if chart.against:
        panel.note += " A hollow dot is within 1.96 SE of 0."


def _ink(background: Array) -> str:
    brightness = background[:3] @ [0.299, 0.587, 0.114]
    return INK if brightness > 0.5 else "#ffffff"


def _name_values(panel: Panel, which: str, values: list[Any]) -> None:
    """Label an axis whose whole numbers stand for these values."""
    ticks = range(0, len(values), 1 if len(values) <= _MOST_WRITTEN else ceil(len(values) / 6))
    room = int(panel.width / len(ticks) / CHARACTER_WIDTH) if which == "x" else 20
    names = [shorten(cell(values[tick]), max(room, 6)) for tick in ticks]
    getattr(panel.axes, f"set_{which}ticks")(ticks, names)
    if which == "y":
        panel.label_width = 0.35 + CHARACTER_WIDTH * max(map(len, names))


def _add_colour_bar(panel: Panel, chart: Chart, scale: ScalarMappable) -> None:
    beside = panel.axes.inset_axes((1 + 0.1 / panel.width, 0, 0.12 / panel.width, 1))
    bar = panel.axes.figure.colorbar(scale, cax=beside, ticks=MaxNLocator(5))
    lines = textwrap.wrap(shorten(chart.quantity, 80), int(panel.height / CHARACTER_WIDTH) + 8)
    bar.set_label("\n".join(lines))
    beside.spines[:].set_visible(False)
    panel.label_width += 0.8 + 0.15 * len(lines)
