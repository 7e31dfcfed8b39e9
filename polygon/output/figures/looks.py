"""Colours, markers and dashes."""

from collections.abc import Sequence
from typing import Any, TypeAlias

Look: TypeAlias = dict[str, Any]  # How a line is drawn, as matplotlib's keywords.

INK = "#1c2330"
GREY = "#a6adb8"
MOST_STYLES = 12  # A reader cannot follow more lines than this.
_STYLES_IN_A_CROWD = 8
# Okabe and Ito's palette, which suits colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#222222", "#cc79a7", "#c58a00", "#3fa0d8")
_MARKERS = "os^DvPX<>*ph"
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))


def style(index: int) -> Look:
    """The look of one of several lines. Markers and dashes differ too, for print in grey."""
    cycles = {"color": _COLOURS, "marker": _MARKERS, "linestyle": _DASHES}
    return {name: cycle[index % len(cycle)] for name, cycle in cycles.items()}


def styles(names: Sequence[str]) -> dict[str, Look]:
    """A look for each name, or for the first few of many. The same names get the same looks."""
    styled = names if len(names) <= MOST_STYLES else names[:_STYLES_IN_A_CROWD]
    return {name: style(sorted(styled).index(name)) for name in styled}
