"""The reproduction of Taskin's tables, as it is shown."""

from collections.abc import Hashable
from math import ceil, inf
from string import ascii_lowercase
from typing import TYPE_CHECKING

from ...defaults import SMALL_RATIO
from ...records import Failure, Json, RatioCell
from ...results_store.grouping import group_by
from ..labels import data_shape
from ..numbers import cell
from ..text_table import TextTable
from .base import BaseResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Taskin(BaseResults[RatioCell]):
    """Leave-one-out error over training error, against Q, beside the published figures."""

    COLUMNS = (
        "data", "inputs", "spread", "q", "method", "loss", "ratio", "se", "median",
        "heavy_tailed", "published", "agrees", "reason", "smallest_q", "replicates",
    )  # fmt: skip

    def full_rows(self) -> list[Json]:
        settings = group_by(self.records, _setting)
        smallest = {setting: _smallest_q(ratios) for setting, ratios in settings.items()}
        return [r.to_dict() | {"smallest_q": smallest[_setting(r)]} for r in self.records]

    def failure_records(self) -> list[Failure]:
        return [ratio.failure for ratio in self.records if ratio.failure]

    def text_tables(self) -> list[TextTable]:
        reasons = dict.fromkeys(ratio.reason for ratio in self.records if ratio.reason)
        marks = {reason: f"({ascii_lowercase[index]})" for index, reason in enumerate(reasons)}
        methods = group_by(self.records, lambda ratio: (ratio.method, ratio.loss))
        tables = [_method_table(ratios, marks) for ratios in methods.values()]

        legend = [[mark, reason] for reason, mark in marks.items()]
        if any(ratio.heavy_tailed for ratio in self.records):
            legend.append(["~", "heavy-tailed: trust the median, not the mean or its se"])
        if legend:
            title = "Marks; a letter is a cell not reproduced within 4%"
            tables.append(TextTable(title, ["mark", "reason"], legend))
        return tables

    def figure(self) -> "Figure":
        from ..figures import ratios_by_q

        return ratios_by_q(self.records)


def _setting(ratio: RatioCell) -> Hashable:
    """All that a ratio depends on but Q."""
    return ratio.data, ratio.inputs, ratio.spread, ratio.method, ratio.loss


def _smallest_q(ratios: list[RatioCell]) -> int | None:
    """The least Q from which every ratio of one setting is small."""
    last_large = max((r.q for r in ratios if not (r.ratio or inf) < SMALL_RATIO), default=0)
    return min((r.q for r in ratios if r.q > last_large), default=None)


def _method_table(ratios: list[RatioCell], marks: dict[str, str]) -> TextTable:
    qs = sorted({ratio.q for ratio in ratios})
    cells = []
    for of_setting in group_by(ratios, _setting).values():
        cells += _setting_lines(of_setting, qs, marks)
    title = f"{ratios[0].method}, {ratios[0].loss} loss: leave-one-out / training error"
    header = ["data", "", *(f"Q = {q}" for q in qs), f"under {SMALL_RATIO:.2f} from Q"]
    return TextTable(title, header, cells, keys=2)


def _setting_lines(
    ratios: list[RatioCell], qs: list[int], marks: dict[str, str]
) -> list[list[str]]:
    """The lines of means, medians and published figures, but for any that would be blank."""
    means = {ratio.q: _mean_text(ratio) for ratio in ratios}
    medians = {ratio.q: _ratio_text(ratio.median) for ratio in ratios}
    published = {ratio.q: _published_text(ratio, marks) for ratio in ratios}
    name = f"{ratios[0].data}, {data_shape(ratios[0])}"
    lines = []
    for label, texts in (("mean ± se", means), ("median", medians), ("published", published)):
        if any(texts.values()):
            smallest = cell(_smallest_q(ratios) or "none") if texts is means else ""
            lines.append([name, label, *(texts.get(q, "") for q in qs), smallest])
            name = ""
    return lines


def _mean_text(ratio: RatioCell) -> str:
    if ratio.ratio is None:
        return "failed" if ratio.replicates == 0 else ""
    text = _ratio_text(ratio.ratio)
    if ratio.se is not None:
        decimals = _decimals(ratio.ratio)
        se = ceil(ratio.se * 10**decimals) / 10**decimals  # Up, so that it never shows as 0.
        text += f" ± {_ratio_text(se, decimals)}"
    return f"~{text}" if ratio.heavy_tailed else text


def _published_text(ratio: RatioCell, marks: dict[str, str]) -> str:
    text = cell(ratio.published)
    return f"{text} {marks[ratio.reason]}" if ratio.reason else text


def _ratio_text(value: float | None, decimals: int | None = None) -> str:
    if value is None or value >= 1e4:
        return cell(value)
    if decimals is None:
        decimals = _decimals(value)
    return f"{value:.{decimals}f}"


def _decimals(ratio: float) -> int:
    """Three for a ratio under 2, and one fewer from each of 2, 10 and 100."""
    return 3 - sum(ratio >= limit for limit in (2, 10, 100))
