"""A job: a question, and the generator that answers it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..records import Failure, Outcome
from ..search.source import Steps
from .question import Question
from .series import Series


class Need(NamedTuple):
    """The replicates of a series at a point, from `first` up to, but not including, `replicates`.

    If they `may_fail`, the job is sent only the column `failed`, and no failure is thrown into it.

    `likely` is the value that `replicates` will probably reach at this point in later rounds, so
    idle threads may compute that far ahead. With 0 the schedule guesses, and with `replicates` it
    computes nothing ahead. A need of no replicates is only a hint, and is sent no columns (`{}`).
    Hints last until the job's next yield.
    """

    series: Series
    point: str
    replicates: int
    may_fail: bool = False
    first: int = 0
    likely: int = 0


def needs_for(series: Series, wanted: Mapping[str, range]) -> list[Need]:
    """The needs for a range of a series' replicates at each point."""
    return [Need(series, point, span.stop, first=span.start) for point, span in wanted.items()]


class ReplicateFailed(Exception):
    """Thrown into a job's generator when a replicate that it needs has failed."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass(eq=False)
class Job:
    """`steps` yields lists of needs, is sent their columns, and returns the outcome.

    `expected` serves the estimate of a run's cost. It returns how many replicates of its method's
    series the job expects to use in all, those that it already has included, or None if it cannot
    tell. It is called between yields, and also before the job starts, when a typical figure for
    the unit and precision will do. It should be the mean of what may happen, not the least.
    """

    question: Question
    steps: Steps[Outcome]
    expected: Callable[[], int | None] | None = None
