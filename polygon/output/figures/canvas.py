"""Panels, and their arrangement on a figure."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil, sqrt
from typing import Any, Concatenate, Generic, Literal, ParamSpec

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator

from ..numbers import cell, is_finite
from ..text_table import printable
from .looks import INK, Look

P = ParamSpec("P")

_FONT_SIZE = 9
# Rough sizes in inches. They set a figure's size, and constrained layout places what is on it.
CHARACTER_WIDTH = 0.07
_BOLD_CHARACTER_WIDTH = 0.075
_LINE_HEIGHT = 0.19
_NOTE_CHARACTER_WIDTH = 0.056
_NOTE_LINE_HEIGHT = 0.13
_PADDING = 0.1
_WIDEST_FIGURE = 15
_STYLE: Any = {
    # Users' names are never mathematics.
    "text.usetex": False,
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-7, 9),
    "font.size": _FONT_SIZE,
    **dict.fromkeys(("axes.labelsize", "xtick.labelsize", "ytick.labelsize"), _FONT_SIZE),
    "axes.titlesize": _FONT_SIZE,
    "legend.fontsize": _FONT_SIZE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": "#687180",
    "grid.color": "#e6e9ee",
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}


class Plot(Figure):
    """A figure that a notebook shows whether or not pyplot has set it up to."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


@dataclass
class Panel:
    """Axes with their title and legend. Sizes are in inches, and approximate."""

    axes: Axes
    title: str
    width: float = 3.9
    height: float = 2.5
    label_width: float = 0.65  # What the labels beside the axes add to the width.
    label_height: float = 0.5
    note: str = ""  # Under the title: what the marks stand for.
    legend: dict[str, Look] = field(default_factory=dict)

    def name_rows(self, names: Sequence[str]) -> None:
        """Give each name a row, from the top down."""
        texts = [shorten(name) for name in names]
        self.axes.set_yticks(range(len(texts)), texts)
        self.axes.set_ylim(len(texts) - 0.5, -0.5)
        self.axes.tick_params(axis="y", length=0)
        self.height = 0.25 * len(texts)
        self.label_width = CHARACTER_WIDTH * max(map(len, texts)) + _PADDING

    def fit_y_axis(self, values: Iterable[float | None]) -> tuple[float, float]:
        """Set the y axis to show the finite values, and return its limits."""
        return self.axes.set_ylim(limits(values))

    def log_scale(
        self, which: Literal["x", "y"], ticks: Iterable[float], show: Callable[[float], str] = cell
    ) -> None:
        """Make an axis logarithmic, with at most seven of the ticks, labelled by `show`."""
        axis = getattr(self.axes, f"{which}axis")
        self.axes.set(**{f"{which}scale": "log"})
        places = sorted(set(ticks))
        axis.set_ticks(places[:: ceil(len(places) / 7)])
        axis.set_major_formatter(FuncFormatter(lambda value, _: show(float(value))))
        axis.set_minor_locator(NullLocator())


@dataclass
class Canvas:
    """Collects the panels of a drawing."""

    figure: Plot
    panels: list[Panel] = field(default_factory=list)
    columns: int = 0  # Of the grid of panels, if it is not to be about square.

    def panel(self, title: str, x: str = "", y: str = "", grid: Any = "y") -> Panel:
        """Add a panel with these labels on its axes, and grid lines for "x", "y" or "both"."""
        axes = self.figure.add_subplot()
        axes.set(xlabel=shorten(x, 64), ylabel=shorten(y))
        axes.locator_params(nbins=5)
        if grid:
            axes.grid(axis=grid)
        self.panels.append(Panel(axes, title))
        return self.panels[-1]


@dataclass(frozen=True)
class Drawing(Generic[P]):
    """Turns a function that fills a canvas from records into one that returns a figure."""

    draw: Callable[Concatenate[Canvas, P], None]

    def __call__(self, *records: P.args, **options: P.kwargs) -> Figure:
        with rc_context(_STYLE):
            figure = Plot()
            canvas = Canvas(figure)
            self.draw(canvas, *records, **options)
            if canvas.panels:
                _arrange(figure, canvas.panels, canvas.columns)
            else:
                figure.set_size_inches(4, 1)
                figure.text(0.5, 0.5, "Nothing to draw.", ha="center", va="center")
        return figure


def _arrange(figure: Figure, panels: Sequence[Panel], columns: int) -> None:
    """Put the panels in a grid that is about square, on a figure large enough for them."""
    width = max(panel.width + panel.label_width for panel in panels) + 2 * _PADDING
    if not columns:
        columns = len(panels) if len(panels) < 4 else ceil(sqrt(len(panels)))
        columns = max(min(columns, int(_WIDEST_FIGURE / width)), 1)
    rows = [panels[start : start + columns] for start in range(0, len(panels), columns)]
    axes_heights = [max(panel.height for panel in row) for row in rows]
    grid = figure.add_gridspec(len(rows), columns, height_ratios=axes_heights)
    for index, panel in enumerate(panels):
        panel.axes.set_subplotspec(grid[index])

    height = sum(axes_heights)
    for row in rows:
        height += max(_add_title(panel) for panel in row)
        height += max(panel.label_height + _add_legend(panel) for panel in row)
        height += 2 * _PADDING
    figure.set_size_inches(columns * width, height)
    # The engine is run once and not attached, since then each save would draw the figure twice.
    engine = ConstrainedLayoutEngine(w_pad=_PADDING, h_pad=_PADDING, wspace=0, hspace=0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Saving warns, where it matters.
        engine.execute(figure)


def _add_title(panel: Panel) -> float:
    """Put the title above the axes, and return its height."""
    lines = textwrap.wrap(shorten(panel.title, 160), int(panel.width / _BOLD_CHARACTER_WIDTH))
    note_height = _add_note(panel)
    pad = 6 + 72 * note_height
    # With `y` given, matplotlib does not measure the ticks at each draw to find the title's place.
    panel.axes.set_title("\n".join(lines), loc="left", y=1, pad=pad, weight="bold", color=INK)
    return _LINE_HEIGHT * len(lines) + note_height


def _add_note(panel: Panel) -> float:
    lines = textwrap.wrap(shorten(panel.note, 300), int(panel.width / _NOTE_CHARACTER_WIDTH))
    if lines:
        place: Any = {"xycoords": "axes fraction", "xytext": (0, 5), "textcoords": "offset points"}
        panel.axes.annotate("\n".join(lines), (0, 1), **place, va="bottom", size=7.5, color=INK)
    return _NOTE_LINE_HEIGHT * len(lines)


def _add_legend(panel: Panel) -> float:
    """Put the legend, if there is one, below the labels of the x axis, and return its height."""
    if not panel.legend:
        return 0
    names = [shorten(name, 56) for name in panel.legend]
    entry_width = CHARACTER_WIDTH * max(map(len, names)) + 0.55
    columns = max(int((panel.width + 0.4) / entry_width), 1)
    legend = panel.axes.legend(
        [Line2D([], [], **look) for look in panel.legend.values()],
        ["-"] * len(names),
        ncols=columns,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=panel.label_height * 72 / _FONT_SIZE,
        frameon=False,
        borderpad=0,
        handlelength=2.6,
        columnspacing=1.2,
        labelspacing=0.45,
    )
    # The names are set afterwards, as a leading underscore would hide an entry.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)
    return _LINE_HEIGHT * ceil(len(names) / columns)


def shorten(text: str, most: int = 44) -> str:
    """Cut from the middle, since the settings in which two names differ come last."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def limits(values: Iterable[float | None]) -> tuple[float, float]:
    """The ends of an axis that shows the finite values with a margin."""
    finite = [value for value in values if is_finite(value)] or [0]
    margin = 0.06 * (max(finite) - min(finite)) or 0.1 * abs(finite[0]) or 0.1
    return min(finite) - margin, max(finite) + margin
