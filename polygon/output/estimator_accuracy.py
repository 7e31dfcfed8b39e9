"""The scores of risk estimators, in the terms in which they are shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..records import Score
from ..results_store.grouping import group_by
from ..results_store.scores import board_key
from .labels import status_text
from .numbers import MaybeEstimate


@dataclass(frozen=True)
class EstimatorAccuracy:
    """How far one estimator errs, at the distribution where it is worst."""

    score: Score

    @property
    def is_interval(self) -> bool:
        """Whether the estimator gives an interval for the risk, and not one number."""
        return bool(self.score.details["interval"])

    @property
    def measure(self) -> str:
        return "coverage" if self.is_interval else "rmse"

    @property
    def estimate(self) -> MaybeEstimate:
        """The worst value of `measure`, with its 95% interval."""
        score = self.score
        value = score.details.get(self.measure)
        if self.is_interval and score.score is not None:
            misses = score.estimate  # What is stored is the rate of misses.
            return value, 1 - misses.upper, 1 - misses.lower
        return value, score.lower, score.upper

    @property
    def status(self) -> str:
        informative = self.score.details.get("informative", 1)
        if informative < 0.5:
            return "not informative"
        if informative < 1:
            return f"not informative on {1 - informative:.1%}"
        return status_text(self.score.status, self.score.upper)


def comparable_estimators(scores: Sequence[Score]) -> list[list[EstimatorAccuracy]]:
    """Groups of estimators of one type, for one method on one board, each with the best first."""
    errors = map(EstimatorAccuracy, scores)
    groups = group_by(errors, lambda e: (board_key(e.score), e.score.method, e.is_interval))
    return [
        sorted(group, key=lambda error: (error.score.score is None, error.score.score))
        for group in groups.values()
    ]
