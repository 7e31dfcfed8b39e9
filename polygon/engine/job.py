"""A job: a question, and the generator that answers it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..records import Failure, Outcome
from ..search.supremum import Steps
from .question import Question
from .series import Series


class Need(NamedTuple):
    """The first so many replicates of a series at a point.

    If they `may_fail`, the job is sent only the column `failed`, and no failure is thrown into it.
    """

    series: Series
    point: str
    replicates: int
    may_fail: bool = False


class ReplicateFailed(Exception):
    """Thrown into a job's generator when a replicate that it needs has failed."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass(eq=False)
class Job:
    """`steps` yields lists of needs, is sent their columns, and returns the outcome."""

    question: Question
    steps: Steps[Outcome]
    # The rest is the schedule's.
    needs: list[Need] = field(default_factory=list)  # Those that it last yielded,
    missing: list[Need] = field(default_factory=list)  # those of them that may not be met yet,
    awaited: list[Series] = field(default_factory=list)  # and their series.
    used: dict[Series, None] = field(default_factory=dict)  # In the order of their first use.
    received: dict[str, int] = field(default_factory=dict)  # Replicates, by point.

    def counts_needed(self) -> Iterator[tuple[str, int]]:
        """Each present need's point and number of replicates."""
        return ((need.point, need.replicates) for need in self.needs)
