"""Pictures of distributions: the worst ones, and those discovered with each method's rule."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, Normalize, to_rgba

from ...methods.method import Method
from ...records import Score
from ...specs import Configured
from ...studies.portraits import Portrait, portrait_at, portrait_of, registered_unit
from ...tasks.arrays import Array
from ...tasks.unit import Unit
from ..labels import worst_text
from .canvas import Canvas, Drawing, Panel, limits
from .looks import GREY, INK, Look, style

_SIDE = 1.9  # Of a panel, in inches.
_MOST_COLUMNS = 7
_TWO_CLASSES = LinearSegmentedColormap.from_list("classes", ["#c4dcf0", "#ffffff", "#f7d3b5"])
_NUMBERS = LinearSegmentedColormap.from_list("numbers", ["#2f7ab8", "#ffffff", "#d9691a"])


@Drawing
def portraits(
    canvas: Canvas,
    scores: Sequence[Score],
    units: Sequence[Unit],
    methods: Sequence[Configured[Method]],
) -> None:
    """`units` are those of the scores, and `methods` are the method and its rivals."""
    by_label = {method.label: method.value for method in methods}
    panels = len(by_label) + 1
    canvas.columns = ceil(panels / ceil(panels / _MOST_COLUMNS))
    for number, (score, unit) in enumerate(zip(scores, units, strict=True), 1):
        rivals = score.details["rival_risks"]
        risks = {score.method: score.details["risk"]}
        risks |= {label: rivals[label] for label in sorted(rivals, key=rivals.get)}
        portrait = portrait_of(unit, {label: by_label[label] for label in risks}, score.seed)

        verb = "trails" if score.details["loses"] else "leads"
        panel = _panel(canvas, f"{number}. The truth", portrait)
        panel.note = f"{score.method} {verb} by {score.score:.2g}. {score.details['sentence']}"
        _draw(panel.axes, portrait, portrait.truth, is_rule=False)
        for label, risk in risks.items():
            panel = _panel(canvas, label, portrait)
            panel.axes.tick_params(labelleft=False)
            panel.axes.set_ylabel("")
            panel.note = f"Mean risk {risk:.3g}."
            if label not in portrait.rules:
                panel.note += " It fails on this sample."
            _draw(panel.axes, portrait, portrait.rules.get(label), is_rule=True)
        while len(canvas.panels) % canvas.columns:
            _panel(canvas, "", portrait).axes.set_axis_off()


@Drawing
def worst_distributions(canvas: Canvas, scores: Sequence[Score]) -> None:
    """Each is built from the unit that is registered in this process. A store only names it."""
    for score in scores:
        unit = registered_unit(score)
        if unit is None or score.worst is None:
            continue
        portrait = portrait_at(unit, score.worst, score.seed)
        panel = _panel(canvas, f"The worst of {score.unit} for {score.method}", portrait)
        panel.note = f"{worst_text(score)}. {shading(portrait)}".removeprefix(". ")
        _draw(panel.axes, portrait, portrait.truth, is_rule=False)


def shading(portrait: Portrait) -> str:
    """A sentence on what the picture shows."""
    sample = f"a sample of {len(portrait.y):,} rows"
    if len(portrait.slice.origin) > 2:
        sample += f", projected from {len(portrait.slice.origin):,} inputs"
    if portrait.truth is None:
        return f"The dots are {sample}."
    truths = {0: "The mean of y", 2: "P(y = 1)"}
    return f"{truths.get(portrait.classes, 'The likeliest class')}, under {sample}."


def _panel(canvas: Canvas, title: str, portrait: Portrait) -> Panel:
    across, up, *_ = *portrait.slice.names, "y"
    panel = canvas.panel(title, across, up, grid=None)
    panel.width = _SIDE
    panel.height = _SIDE
    panel.label_width = 0.1
    panel.axes.locator_params(nbins=3)
    panel.axes.spines[:].set_visible(True)
    return panel


def _draw(axes: Axes, portrait: Portrait, values: Array | None, is_rule: bool) -> None:
    """Shade by the values, and lay the sample over them. The true boundary is dashed."""
    ticks = portrait.slice.ticks
    if len(ticks) == 1:
        _draw_curves(axes, portrait, values if is_rule else None)
        return
    shades, scale = _shades(portrait)
    if values is not None:
        axes.pcolormesh(*ticks, values, cmap=shades, norm=scale, shading="nearest", rasterized=True)
    if portrait.classes:
        _draw_boundary(axes, portrait, portrait.truth, "#687180", "dashed")
        _draw_boundary(axes, portrait, values if is_rule else None, INK, "solid")
        for k in np.unique(portrait.y):
            look: Look = style(k) | {"linestyle": "none", "markersize": 2.6, "markeredgewidth": 0}
            axes.plot(*portrait.places[portrait.y == k].T, **look)
    elif not is_rule:
        x, y = portrait.places.T
        axes.scatter(x, y, 11, portrait.y, cmap=shades, norm=scale, edgecolors=INK, lw=0.4)
    else:
        axes.plot(*portrait.places.T, linestyle="none", marker=".", markersize=1.5, color=INK)


def _shades(portrait: Portrait) -> tuple[Colormap, Normalize]:
    classes = portrait.classes
    if classes > 2:
        tints = ListedColormap([to_rgba(style(k)["color"], 0.2) for k in range(classes)])
        return tints, Normalize(-0.5, classes - 0.5)
    if classes:
        return _TWO_CLASSES, Normalize(0, 1)
    middle = portrait.y.mean()
    reach = np.abs(portrait.y - middle).max()
    return _NUMBERS, Normalize(middle - reach, middle + reach)


def _draw_boundary(
    axes: Axes, portrait: Portrait, values: Array | None, colour: str, dashes: str
) -> None:
    if values is None or min(values.shape) < 2:
        return
    levels = [k + 0.5 for k in range(portrait.classes - 1) if values.min() < k + 0.5 < values.max()]
    if levels:
        ticks = portrait.slice.ticks
        axes.contour(*ticks, values, levels, colors=colour, linewidths=0.8, linestyles=dashes)


def _draw_curves(axes: Axes, portrait: Portrait, rule: Array | None) -> None:
    """With one input: y against it."""
    (ticks,) = portrait.slice.ticks
    axes.set_ylim(limits(portrait.y.tolist()))
    axes.plot(portrait.places, portrait.y, linestyle="none", marker=".", color=GREY)
    if portrait.truth is not None:
        axes.plot(ticks, portrait.truth, linestyle="dashed", color=style(0)["color"])
    if rule is not None:
        axes.plot(ticks, rule, color=INK, linewidth=1)
