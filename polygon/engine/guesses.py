"""The replicates that jobs will probably need next, the likeliest first."""

from collections import OrderedDict, deque
from collections.abc import Callable
from math import ceil

from ..measures.blocks import Span
from .job import Need
from .memo import Memo
from .rounds import ActiveJob

# Shares of the way from a need's count to its likely one. Each is reached at every point of every
# job before the next is begun.
_STEPS = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1)

_Plan = deque[tuple[Memo, Span]]


class Guesses:
    """Without a hint from the job, only the needs of a search (`is_searching`) are guessed at."""

    def __init__(self, is_searching: bool) -> None:
        self._is_searching = is_searching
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
        plan: _Plan = deque()
        for need in active.needs:
            more = self._likely(active, need) - need.replicates
            if more > 0:
                span = Span(need.point, need.replicates, need.replicates + ceil(share * more))
                plan.append((active.memos[need.series], span))
        return plan

    def _likely(self, active: ActiveJob, need: Need) -> int:
        if need.likely:
            return need.likely
        count = need.replicates - need.first
        # Most studies have one round, and a single replicate is that of a constant.
        if self._is_searching and active.rounds > 1 and count > 1 and not need.may_fail:
            return need.replicates + count
        return 0


def _is_worth_guessing(memo: Memo) -> bool:
    """Not if the series has failed, or if more of its fits at once would slow the others."""
    return memo.may_guess and not memo.has_failures and not memo.pace.is_crowded
