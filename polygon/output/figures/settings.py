"""A result against one of a method's settings, such as C or the number of leaves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...records import Estimate, Json, Score
from ...results_store.grouping import group_by
from ...specs import spell
from ..labels import labelled_boards, scores_title
from .canvas import Canvas, Drawing
from .chart import are_geometric, are_numbers
from .intervals import values_to_show
from .lines import draw_method, name_methods

_FEWEST_VALUES = 3


@dataclass(frozen=True)
class Variant:
    """A method under some settings, with its result if it has one."""

    spec: str
    name: str
    code: str  # The version of the method as registered. No line joins two.
    settings: Json
    estimate: Estimate | None

    def value(self, setting: str) -> Any:
        return self.settings.get(setting)


def variant_of(score: Score, estimate: Estimate | None) -> Variant:
    return Variant(
        score.method, score.method_name, score.method_code, score.method_settings, estimate
    )


@Drawing
def scores_by_setting(canvas: Canvas, scores: Sequence[Score]) -> None:
    for board in labelled_boards(scores):
        draw_scores_by_setting(canvas, board)


def draw_scores_by_setting(canvas: Canvas, board: Sequence[Score]) -> None:
    variants = [variant_of(score, score.estimate if score.is_rankable else None) for score in board]
    note = "The excess risk in the worst scenario, with its 95% interval."
    draw_against_settings(canvas, variants, scores_title(board), "score", note)


def draw_against_settings(
    canvas: Canvas, variants: Sequence[Variant], title: str, quantity: str, note: str
) -> None:
    """A panel for each method that has three or more values of a numeric setting.

    It has a line for each choice of the method's other settings.
    """
    for (name, _), own in group_by(variants, lambda variant: (variant.name, variant.code)).items():
        for setting, lines in lines_by_setting(own):
            panel = canvas.panel(f"{name} on {title}", setting, quantity)
            panel.note = note
            values = [variant.value(setting) for line in lines.values() for variant in line]
            if are_geometric(values):
                panel.log_scale("x", values)
            elif all(isinstance(value, int) for value in values):
                panel.axes.locator_params(axis="x", integer=True)
            panel.fit_y_axis(values_to_show(v.estimate for line in lines.values() for v in line))
            looks = name_methods(panel, list(lines))
            for label, line in lines.items():
                xs = [variant.value(setting) for variant in line]
                draw_method(panel, looks.get(label), xs, [v.estimate for v in line], joined=True)
            if lacking := [variant.spec for variant in own if variant.estimate is None]:
                panel.note += f" No result for {', '.join(lacking)}."


def lines_by_setting(variants: list[Variant]) -> Iterator[tuple[str, dict[str, list[Variant]]]]:
    """Each setting that can be drawn along, with the variants on each line in rising order."""
    names = dict.fromkeys(name for variant in variants for name in variant.settings)
    varied = [name for name in names if len({repr(v.value(name)) for v in variants}) > 1]
    for setting in varied:
        others = [name for name in varied if name != setting]
        lines: dict[str, list[Variant]] = {}
        for variant in variants:
            if are_numbers([variant.value(setting)]):
                label = spell(variant.name, {name: variant.value(name) for name in others})
                lines.setdefault(label, []).append(variant)
        if any(len(line) >= _FEWEST_VALUES for line in lines.values()):
            for line in lines.values():
                line.sort(key=lambda variant: variant.value(setting))
            yield setting, lines
