"""Means over scenarios, in the one form from which profiles and summaries are drawn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...records import Better, Estimate, Json


@dataclass(frozen=True, kw_only=True)
class Mark:
    """One method in one scenario."""

    method: str
    params: Json
    mean: float | None
    se: float | None
    missing: str = ""  # Why it has no mean.
    counts: str = ""  # Of replicates that are left out or patched, with their marks.
    doubtful: bool = False  # Whether the mean may not exist.
    best: bool = False
    worst: bool = False  # Whether it is the method's worst scenario.

    @property
    def estimate(self) -> Estimate:
        """The mean, give or take 1.96 standard errors. Ask only where there is a mean."""
        assert self.mean is not None
        return Estimate.of_mean(self.mean, np.inf if self.se is None else self.se)


@dataclass(frozen=True, kw_only=True)
class Chart:
    """One quantity for several methods over the scenarios of a unit."""

    title: str
    quantity: str
    repetitions: str
    labels: dict[str, str]  # Each method's name in a legend. The first are drawn most clearly.
    marks: list[Mark]
    from_zero: bool = False  # Whether an axis must show 0.
    against: str | None = None  # The method that is subtracted from each.
    better: Better = "lower"
    counted: str = ""  # A sentence on the replicates that are left out or patched, if any.

    @property
    def varied(self) -> dict[str, set[Any]]:
        """The values of each parameter that has several."""
        names = dict.fromkeys(name for mark in self.marks for name in mark.params)
        values = {name: {mark.params.get(name) for mark in self.marks} for name in names}
        return {name: own for name, own in values.items() if len(own) > 1}

    def within_reach(self) -> list[Mark]:
        """The marks that set a scale. Means that may not exist must not crush the rest."""
        marks = [m for m in self.marks if m.mean is not None and np.isfinite(m.mean)]
        doubted = {mark.method for mark in marks if mark.doubtful}
        sound = [abs(mark.estimate.value) for mark in marks if mark.method not in doubted]
        limit = 5 * max(sound, default=0) or np.inf
        wild = {mark.method for mark in marks if abs(mark.estimate.value) > limit}
        return [mark for mark in marks if mark.method not in wild]


def are_numbers(values: Iterable[Any]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def are_geometric(values: Sequence[float]) -> bool:
    """Whether the numbers are spread more evenly on a logarithmic axis than on a linear one."""
    distinct = np.unique(values)
    if len(distinct) < 3 or distinct[0] <= 0 or distinct[-1] < 8 * distinct[0]:
        return False
    steps = np.diff(distinct)
    ratios = np.diff(np.log(distinct))
    return bool(ratios.max() / ratios.sum() < steps.max() / steps.sum())
