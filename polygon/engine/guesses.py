"""The replicates that jobs will probably need next, the likeliest first."""

from collections import OrderedDict, deque
from collections.abc import Callable

from ..measures.blocks import Span
from .job import Job
from .memo import Memo
from .rounds import ActiveJob

# How far to go beyond a need: as shares of the way to its likely count, or else of its own count.
# Each step is taken at every point of every job before the next.
_STEPS = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1, 3 / 2, 2)
_FADING = 0.7  # For each round since a point was last needed.
_LEAST_WEIGHT = 0.4

_Plan = deque[tuple[Memo, Span]]


class Guesses:
    """Without a hint from the job, only the needs of a search are guessed at."""

    def __init__(self, is_search: Callable[[Job], bool]) -> None:
        self._is_search = is_search
        # The jobs at each step, with what is left of it for them. That is worked out on demand.
        self._steps: list[OrderedDict[ActiveJob, _Plan | None]] = [OrderedDict() for _ in _STEPS]

    def renew(self, active: ActiveJob) -> None:
        """Start again from a job's present needs."""
        self.forget(active)
        self._steps[0][active] = None

    def forget(self, active: ActiveJob) -> None:
        for jobs in self._steps:
            jobs.pop(active, None)

    def take(self, seconds: float, has_room: Callable[[Memo], bool]) -> tuple[Memo, Span] | None:
        """The next guess, of about so many seconds. A job that has no room loses its turn."""
        for step, jobs in enumerate(self._steps):
            while jobs:
                active, plan = next(iter(jobs.items()))
                if plan is None:
                    plan = self._plan(active, _STEPS[step])
                    jobs[active] = plan
                while plan:
                    memo, within = plan[0]
                    if _is_worth_guessing(memo):
                        if not has_room(memo):
                            jobs.move_to_end(active)
                            return None
                        if span := memo.take_ahead(within, seconds):
                            return memo, span
                    plan.popleft()
                del jobs[active]
                if step + 1 < len(_STEPS):
                    self._steps[step + 1][active] = None
        return None

    def _plan(self, active: ActiveJob, share: float) -> _Plan:
        wanted = [(need, min(share, 1) * (need.likely - need.replicates)) for need in active.needs]
        if self._is_search(active.job):
            # A search may also come back to a point, the less likely the longer it has left it.
            for need, round_number in reversed(active.latest_needs.values()):
                count = need.replicates - need.first
                if not need.likely and not need.may_fail and count > 1:  # One is a constant's.
                    weight = max(_FADING ** (active.rounds - round_number), _LEAST_WEIGHT)
                    wanted.append((need, share * weight * count))
        plan: _Plan = deque()
        for need, more in wanted:
            if more >= 0.5:
                span = Span(need.point, need.replicates, need.replicates + round(more))
                plan.append((active.memos[need.series], span))
        return plan


def _is_worth_guessing(memo: Memo) -> bool:
    """Not if the series has failed, or if more of its fits at once would slow the others."""
    return memo.may_guess and not memo.has_failures and not memo.pace.is_crowded
