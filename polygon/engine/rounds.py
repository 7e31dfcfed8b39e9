"""Taking jobs through their rounds. All that a job is sent is decided here, and with no clock."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..measures.blocks import Span
from ..measures.measure import Columns
from ..records import Failure, Outcome
from ..results_store.replicates import Block, ReplicateLog
from .job import Job, Need, ReplicateFailed
from .memo import Memo
from .options import Options
from .origin import with_origin
from .series import Series


@dataclass(eq=False)
class ActiveJob:
    """A job that has started. `order` is its place in the request."""

    job: Job
    order: int
    rounds: int = 0
    needs: list[Need] = field(default_factory=list)  # Those that it last yielded.
    survey: list[Need] = field(default_factory=list)  # Those of its first round, once they are met.
    unmet: list[Need] = field(default_factory=list)  # The next to be met is the last.
    memos: dict[Series, Memo] = field(default_factory=dict)  # Of all its needs and hints so far.
    # How many replicates it has asked for, by point and `first`. Series are in order of first use.
    asked: dict[Series, dict[tuple[str, int], int]] = field(default_factory=dict)
    # The last need at each point of each series, with its round. The most recent is last.
    latest_needs: dict[tuple[Series, str], tuple[Need, int]] = field(default_factory=dict)
    received: int = 0  # Replicates of its own series.

    @property
    def own(self) -> Series | None:
        """The series that it first needed, which is its method's."""
        return next(iter(self.asked), None)

    def count(self, series: Series | None) -> int:
        """How many replicates of a series it has asked for, in this round and earlier ones."""
        return sum(self.asked[series].values()) if series else 0


@dataclass
class Changes:
    """What has happened to jobs since the schedule last looked."""

    asking: dict[ActiveJob, None] = field(default_factory=dict)  # They have new needs.
    ended: list[tuple[ActiveJob, Outcome]] = field(default_factory=list)
    dropped: list[Memo] = field(default_factory=list)  # No job uses them any more.


class Rounds:
    """`failures` are the stored ones that have been tried again in this run, and still stand.

    `on_use` is told of each block that is computed for a job, once it has gone to the log.
    """

    def __init__(
        self,
        log: ReplicateLog,
        options: Options,
        failures: Mapping[Series, Sequence[Block]],
        on_use: Callable[[Block], None],
    ) -> None:
        self.active: dict[Job, ActiveJob] = {}
        self._log = log
        self._options = options
        self._failures = failures
        self._on_use = on_use
        self._changes = Changes()
        self._memos: dict[Series, Memo] = {}
        self._users: dict[Memo, dict[ActiveJob, None]] = {}
        # Each job waits at one point of one series, so a result wakes only those that it concerns.
        self._waiting: dict[Memo, dict[str, dict[ActiveJob, None]]] = {}

    def start(self, job: Job, order: int) -> None:
        active = ActiveJob(job, order)
        self.active[job] = active
        self._advance(active)

    def deliver(self, memo: Memo, blocks: Sequence[Block]) -> None:
        """Take in what a task has computed, and advance the jobs that were waiting for it."""
        if memo not in self._users:  # Its jobs have ended.
            return
        for block in blocks:
            memo.add_computed(block)
        if any(block.failure for block in blocks):
            self._ask_anew({one for user in self._users[memo] for one in user.memos.values()})
        waiting = self._waiting[memo]
        woken = [active for block in blocks for active in waiting.pop(block.params, ())]
        for active in woken:
            self._advance(active)

    def take_changes(self) -> Changes:
        changes = self._changes
        self._changes = Changes()
        return changes

    def _advance(self, active: ActiveJob) -> None:
        """Let a job run on until it needs something that is not known yet."""
        steps = active.job.steps
        try:
            if not active.rounds:
                self._begin_round(active, next(steps))
            while True:
                failure = self._meet_needs(active)
                if failure:
                    active.needs = []
                    active.unmet = []
                    self._ask_anew(active.memos.values())
                    self._begin_round(active, steps.throw(ReplicateFailed(failure)))
                elif active.unmet:
                    need = active.unmet[-1]
                    self._waiting[active.memos[need.series]][need.point][active] = None
                    return
                else:
                    active.received = active.count(active.own)
                    columns = [_columns(active.memos[need.series], need) for need in active.needs]
                    self._begin_round(active, steps.send(columns))
        except StopIteration as end:
            self._end(active, end.value)
        except ReplicateFailed as failed:
            outcome = Outcome(status="failed", failure=failed.failure, replicates=active.received)
            self._end(active, outcome)

    def _begin_round(self, active: ActiveJob, needs: list[Need]) -> None:
        active.rounds += 1
        active.survey = active.survey or active.needs
        active.needs = needs
        real = [need for need in needs if need.replicates > need.first]
        for series in dict.fromkeys(need.series for need in needs):
            if series not in active.memos:
                active.memos[series] = self._memo(series)
                self._users[active.memos[series]][active] = None
        for need in real:
            active.latest_needs.pop((need.series, need.point), None)
            active.latest_needs[need.series, need.point] = need, active.rounds
            asked = active.asked.setdefault(need.series, {})
            key = need.point, need.first
            asked[key] = max(asked.get(key, 0), need.replicates - need.first)
        active.unmet = [*_first_replicates(real), *real][::-1]
        self._ask(active)

    def _ask(self, active: ActiveJob) -> None:
        """Queue what a job lacks, as far as the first failure that will be thrown into it."""
        self._changes.asking[active] = None
        for need in reversed(active.unmet):
            memo = active.memos[need.series]
            memo.past_failures = memo.past_failures or need.may_fail
            known = memo.at(need.point)
            end = known.end(need.first, need.replicates, need.may_fail)
            memo.need(Span(need.point, need.first, end))
            if memo.has_failures and not need.may_fail and known.failures(need.first, end):
                return

    def _ask_anew(self, memos: Iterable[Memo]) -> None:
        """Take off these queues whatever a failure has made pointless."""
        users: dict[ActiveJob, None] = {}
        for memo in memos:
            memo.forget_needs()
            users |= self._users[memo]
        for active in sorted(users, key=lambda one: one.order):
            self._ask(active)

    def _meet_needs(self, active: ActiveJob) -> Failure | None:
        """Strike off needs in order, and return the failure that one of them meets.

        A failure waits for all that comes before it, so timing never decides which is reported.
        """
        while active.unmet:
            need = active.unmet[-1]
            known = active.memos[need.series].at(need.point)
            if not known.measured.covers(need.first, need.replicates):
                end = known.end(need.first, need.replicates, need.may_fail)
                if not known.tried.covers(need.first, end):
                    return None
                if not need.may_fail:
                    failure = known.failures(need.first, end)[0]
                    return replace(with_origin(failure), planned=active.count(active.own))
            active.unmet.pop()
        return None

    def _end(self, active: ActiveJob, outcome: Outcome) -> None:
        """Report the outcome, and drop the series that no other job uses."""
        del self.active[active.job]
        self._changes.asking.pop(active, None)
        keys = [series.key for series in active.asked]
        self._changes.ended.append((active, replace(outcome, series=keys)))
        for series, memo in active.memos.items():
            del self._users[memo][active]
            if not self._users[memo]:
                del self._users[memo]
                del self._waiting[memo]
                del self._memos[series]
                self._changes.dropped.append(memo)

    def _memo(self, series: Series) -> Memo:
        if series not in self._memos:
            memo = self._load(series)
            self._memos[series] = memo
            self._users[memo] = {}
            self._waiting[memo] = defaultdict(dict)
        return self._memos[series]

    def _load(self, series: Series) -> Memo:
        memo = Memo(series, self._store)
        retried = self._failures.get(series.plain or series, ())
        for block in retried:
            memo.add_stored(block)
        columns = [column for metric in series.metrics for column in metric.columns]
        for block in self._log.blocks_with(series.key, columns):
            if block.failure is None or self._would_fail_again(block.failure, bool(retried)):
                memo.add_stored(block)
        return memo

    def _would_fail_again(self, failure: Failure, still_fails: bool) -> bool:
        """Whether a stored failure met a limit that is no larger now, or is not mended.

        `still_fails` says that another failure of its series has just been repeated.
        """
        if failure.limit is None:
            return still_fails and failure.is_final
        return bool(failure.limit >= getattr(self._options, failure.cause))

    def _store(self, memo: Memo, block: Block) -> None:
        if memo.given_up:  # Such a metric is not stored, so that a later run tries it again.
            kept = memo.series.without_metrics(block.measurements, memo.given_up)
            block = replace(block, measurements=kept)
        self._log.add(memo.labels, block)
        self._on_use(block)


def _first_replicates(needs: Sequence[Need]) -> list[Need]:
    """The first replicate of each series. Met first, they soon show up a broken base level."""
    firsts: dict[Series, Need] = {}
    for need in needs:
        if need.series not in firsts:
            firsts[need.series] = need._replace(replicates=need.first + 1)
    return list(firsts.values())


def _columns(memo: Memo, need: Need) -> Columns:
    known = memo.at(need.point)
    if need.may_fail:
        return {"failed": known.outcomes(need.first, need.replicates)}
    return known.columns(need.first, need.replicates)
