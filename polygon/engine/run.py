"""One run: its record in the store, the check of users' code, and the cluster that works for it."""

import uuid
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from .. import defaults
from ..errors import InputError
from ..records import Outcome, RunRecord, RunStamp, Score
from ..registry.registry import being_loaded
from ..registry.scripts import announce_run
from ..results_store.history import History
from ..results_store.replicates import ReplicateLog
from ..results_store.scores import read_runs, read_scores, write_run, write_scores
from ..results_store.store import Store
from ..search.source import Goal
from ..specs import Configured
from ..tasks.space import grid, is_wide
from ..tasks.unit import Unit
from ..workers import libraries
from . import preloading
from .behaviour import Behaviour
from .descriptions import describe_all, loaded_files
from .job import Job
from .liveness import Liveness
from .options import MAX_FITS, Options
from .plan import Plan
from .progress import Progress
from .question import Question
from .recorder import Recorder, with_outcome
from .repeats import Repeats
from .retries import retry_failures
from .schedule import Schedule
from .signals import unwinding_on_signals
from .stderr import forgiving_stderr
from .versions import Versions

if TYPE_CHECKING:
    from ..workers.cluster import Cluster


class Run:
    """A study adds its series to `plan`, builds jobs that need them, and calls `execute`."""

    def __init__(self, command: str, options: Options) -> None:
        announce_run()
        if being_loaded:
            raise InputError(
                "a loaded file starts a run; put that under `if __name__ == '__main__':`"
            )
        self.command = command
        self.options = options
        self.notes: list[str] = []  # What the user must be told of versions.
        self._time = datetime.now(UTC)
        self._tag = uuid.uuid4().hex[:6]  # For the versions that it makes.
        self._id = f"{self._time:%Y%m%dT%H%M%S}-{self._tag}"
        libraries.refresh()
        self._warm_up(())

    @cached_property
    def _store(self) -> Store:
        """The store. It is made late, so that a request with a mistake in it leaves none."""
        return Store(self.options.store, create=True)

    @cached_property
    def plan(self) -> Plan:
        runs = read_runs(self._store, without=("request", "versions", "sources", "descriptions"))
        scores = read_scores(self._store, profiles=False)
        return Plan(Versions(runs), scores, self.options.seed)

    def goal(self, unit: Configured[Unit], *, wide: bool = False) -> Goal:
        """What the options ask of a search on this unit, which may be `wide` if that is said."""
        options = self.options
        if is_wide(unit.value.space) and not wide:
            raise InputError(
                f"{unit.label} has too many parameters for `{self.command}`; pin all but six, "
                "or search it with `polygon discover --family`"
            )
        points = len(grid(unit.value.space))
        fewest_fits = (options.replicates or 2) * points
        if fewest_fits > MAX_FITS:
            raise InputError(f"{unit.label} has {points} points; give fewer replicates")
        if fewest_fits > (options.budget or MAX_FITS):
            raise InputError(
                f"{unit.label} has {points} points; give a budget of {fewest_fits:,} or more"
            )
        precision = options.precision or defaults.PRECISION
        budget = options.budget or defaults.BUDGET
        scale = unit.value.loss_scale
        return Goal(precision, options.replicates, budget, lambda level: scale)

    @unwinding_on_signals()
    @forgiving_stderr()
    def execute(self, jobs: Sequence[Job], *, verify: bool = True) -> list[Score]:
        """Do the jobs, storing work as it ends, and return their scores in order.

        Unless `verify` is false, users' code is first held against what it has stored.
        """
        options = self.options
        self._warm_up(self._modules())
        log = ReplicateLog(self._store, self._id)
        stamp = History(self.plan.scores).next_stamp(self._id, self._time)
        if options.force:
            for job in jobs:
                for code in job.question.methods(self.plan):
                    code.tag = self._tag

        with ExitStack() as stack:
            # A run that finds everything in the store starts no cluster.
            connect = cache(partial(self._connect, stack))
            if options.scheduler:
                connect()  # An unreachable scheduler is bad input, so it leaves no record.
            progress = stack.enter_context(closing(Progress(len(jobs), options.progress)))
            repeats = Repeats(connect, progress)
            behaviour = Behaviour(self.plan, log, repeats, self._tag)
            if verify:
                behaviour.check_before()
            self.notes += behaviour.notes
            progress.notes += behaviour.notes

            unanswered = [job.question.unanswered(stamp, self.plan, options) for job in jobs]
            retried = retry_failures(unanswered, self.plan, repeats)
            liveness = stack.enter_context(Liveness(self._store, self._id))
            self._record_start(stamp, jobs, retried.scores)

            scores = dict(zip(jobs, retried.scores, strict=True))
            recorder = Recorder(self._store, log)
            try:
                schedule = Schedule(self.plan, log, options, connect, progress, retried.failures)
                for ended in schedule.run(jobs):
                    for job, outcome in ended:
                        scores[job] = recorder.finish(scores[job], outcome)
                    progress.update(len(ended))
                    recorder.save_if_due()
                    liveness.beat_if_due()
                recorder.save()
            except BaseException:  # It may have struck within the saving, which then starts again.
                recorder.save()
                raise

            if verify:
                behaviour.check_after()
                scores |= self._mark_irreproducible(scores)
        return list(scores.values())

    def record(self, finished: Score, answers: Sequence[tuple[Question, Outcome]]) -> list[Score]:
        """Store the answers to questions that arose only in a job, whose score is `finished`."""
        stamp = RunStamp.from_dict(vars(finished))
        scores = []
        for question, outcome in answers:
            score = question.unanswered(stamp, self.plan, self.options)
            scores.append(with_outcome(score, outcome))
        write_scores(self._store, scores)
        return scores

    def _record_start(self, stamp: RunStamp, jobs: Sequence[Job], scores: Sequence[Score]) -> None:
        packer = self.plan.packer
        request = {
            "command": self.command,
            "units": list(dict.fromkeys(score.unit for score in scores)),
            "methods": list(dict.fromkeys(score.method for score in scores)),
            "load": loaded_files(),
            **self.options.recorded(),
        }
        versions: dict[str, str] = {}
        for shipment in packer.shipments:
            versions |= shipment.versions
        record = RunRecord(
            **vars(stamp),
            request=request,
            versions=versions,
            sources=packer.sources,
            descriptions=describe_all(job.question for job in jobs),
            behaviour=self.plan.versions.record(),
        )
        write_run(self._store, record)
        write_scores(self._store, scores)

    def _mark_irreproducible(self, scores: dict[Job, Score]) -> dict[Job, Score]:
        """Store again, and return, the scores whose code has only now proved irreproducible."""
        marked = {}
        for job, score in scores.items():
            culprit = job.question.irreproducible(self.plan)
            if culprit and not score.irreproducible:
                marked[job] = replace(score, irreproducible=culprit)
        write_scores(self._store, list(marked.values()))
        return marked

    def _modules(self) -> set[str]:
        """The installed modules that the run's code refers to."""
        return {module for shipment in self.plan.packer.shipments for module in shipment.modules}

    def _warm_up(self, modules: Iterable[str]) -> None:
        if self.options.scheduler is None and self.options.client is None:
            preloading.warm_up(modules)

    def _connect(self, stack: ExitStack) -> "Cluster":
        from ..workers.cluster import Cluster

        cluster = Cluster(
            workers=self.options.threads,
            scheduler=self.options.scheduler,
            client=self.options.client,
            timeout=self.options.timeout,
            memory=int(self.options.memory),
            preload=preloading.modules_for(self._modules()),
        )
        return stack.enter_context(closing(cluster))
