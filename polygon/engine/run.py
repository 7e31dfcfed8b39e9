"""One run: its versions, its record in the store, and the cluster that does its work."""

import sys
import time
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from ..errors import InputError, unknown
from ..methods.method import Method
from ..registry.scripts import announce_run
from ..results_store.history import History
from ..results_store.queries import read_runs, read_scores
from ..results_store.replicates import ReplicateLog
from ..results_store.store import Row, Store
from ..search.supremum import Goal
from ..specs import Configured, importing
from ..tasks.space import grid
from ..tasks.unit import Unit
from ..workers import libraries
from .behaviour import Behaviour
from .blocks import Measure, true_risk
from .options import DEFAULT_BUDGET, DEFAULT_PRECISION, MAX_FITS, Options, split_options
from .plan import Plan
from .progress import Progress
from .repeats import Repeats
from .retries import retry_failures
from .rows import describe, settle
from .schedule import Job, Schedule
from .series import Series
from .versions import Version, Versions

if TYPE_CHECKING:
    from ..workers.cluster import Cluster

_SAFE_TO_FORK = ("sklearn.", "polygon.methods.")
# The longest waits to store. A score follows from stored replicates, and every query reads it.
_REPLICATES_SECONDS, _SCORES_SECONDS = 8, 60


class Run:
    def __init__(self, command: str, **options: Any) -> None:
        for name in split_options(options)[1]:
            raise unknown("option", name, [*Options.__annotations__, "units", "methods"])
        announce_run()
        if importing:
            raise InputError(
                "a loaded file starts a run; put that under `if __name__ == '__main__':`"
            )
        self.command, self.options = command, Options(**options)
        self.time = datetime.now(UTC)
        self.id = f"{self.time:%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:6]}"
        self.notes: list[str] = []  # What the user must be told of versions.
        libraries.refresh()

    @cached_property
    def store(self) -> Store:
        return Store(self.options.store, create=True)

    @cached_property
    def plan(self) -> Plan:
        versions = Versions(read_runs(self.store, without=("request", "versions", "sources")))
        return Plan(versions, read_scores(self.store, profiles=False), self.options.seed)

    @cached_property
    def _place(self) -> Row:
        """The columns that name this run and put it after those in the store."""
        place = History(self.plan.scores).next_place(self.time)
        return {"run": self.id, "time": self.time, **place}

    def goal(self, unit: Configured[Unit]) -> Goal:
        """What the options ask of a search on this unit."""
        options, points = self.options, len(grid(unit.value.space))
        fits, most = (options.replicates or 2) * points, options.budget or MAX_FITS
        if fits > most:
            remedy = "fewer replicates" if fits > MAX_FITS else f"a budget of {fits:,} or more"
            raise InputError(f"{unit.label} has {points} points; give {remedy}")
        precision, size = options.precision or DEFAULT_PRECISION, unit.value.loss_scale
        return Goal(
            precision, options.replicates, options.budget or DEFAULT_BUDGET, lambda level: size
        )

    def version(self, method: Configured[Method]) -> Version:
        """The version of a method with its settings."""
        return self.plan.versions.of_configured(method)

    def series(
        self,
        unit: Configured[Unit],
        method: Configured[Method] | None,
        measure: Measure = true_risk,
        name: str = "risk",
        *,
        version: Version | None = None,
        apart: bool = False,
    ) -> Series:
        """See `Plan.add`."""
        return self.plan.add(unit, method, measure, name, version=version, apart=apart)

    def row(self, unit: Configured[Unit], method: Configured[Method], study: str, **columns: Any) -> Row:
        """A job's entry in `scores/`, as it stands until the job ends."""
        options = self.options
        return {
            **self._place,
            "study": study,
            **dict.fromkeys(("subject", "subject_version", "base_level", "base_version"), ""),
            **describe(unit, method, self.plan),
            "seed": options.seed,
            "precision": None if options.replicates else options.precision or DEFAULT_PRECISION,
            "status": "incomplete",
            "mended": False,
            "replicates": 0,
            "series": [],
            **dict.fromkeys(("score", "lower", "upper", "resolution", "seconds_per_fit", "worst")),
            **dict.fromkeys(("one_class", "failure", "details", "profile")),
            **columns,
        }

    def execute(self, jobs: Sequence[Job], *, verify: bool = True) -> list[Row]:
        """Do the jobs, storing work as it ends, and return their rows in order.

        Unless `verify` is false, users' code is first held against what it has stored.
        """
        log = ReplicateLog(self.store, self.id)
        tag = self.id[-6:]
        if self.options.force:
            for code in self.plan.versions.codes:
                if code.what == "method":
                    code.tag = tag

        with ExitStack() as stack:
            connect = cache(partial(self._cluster, stack))
            if self.options.scheduler:
                connect()  # An unreachable scheduler is bad input, so it leaves no record.
            progress = Progress(len(jobs), self.options.progress)
            stack.callback(progress.close)
            repeats = Repeats(connect, progress)
            behaviour = Behaviour(self.plan, log, repeats, tag)
            if verify:
                behaviour.check_before()
            self.notes += behaviour.notes
            progress.notes += behaviour.notes

            drafts = [dict(job.row) for job in jobs]
            for job in jobs:
                job.row |= settle(job.row)
            rows = [job.row for job in jobs]
            failures = retry_failures(rows, self.plan.scores, self.plan.series, repeats)
            self._record(rows)
            self._work(Schedule(log, self.options, connect, progress, failures), jobs)

            if verify:
                behaviour.check_after()
                self._mark_irreproducible(rows, drafts)
        for row in rows:  # A script's arguments may hold secrets, so they are never stored.
            if row["failure"] and "script" in row["failure"]:
                row["failure"]["arguments"] = sys.argv[1:]
        return rows

    def _work(self, schedule: Schedule, jobs: Sequence[Job]) -> None:
        """Follow the schedule, and store what it has done every few seconds."""
        unsaved: list[Row] = []

        def save() -> None:
            schedule.log.flush()
            self.store.append("scores", self.id, unsaved)
            unsaved.clear()

        started = flushed = saved = time.monotonic()
        try:
            for finished in schedule.run(jobs):
                unsaved += finished
                schedule.progress.update(len(finished))
                now = time.monotonic()
                pause = 2 + (now - started) / 100  # Long runs make fewer files.
                if now - saved > min(pause, _SCORES_SECONDS):
                    save()
                    flushed = saved = now
                elif now - flushed > min(pause, _REPLICATES_SECONDS):
                    schedule.log.flush()
                    flushed = now
        finally:
            save()

    def _mark_irreproducible(self, rows: Sequence[Row], drafts: Sequence[Row]) -> None:
        """Store again the rows whose code has only now proved not to be reproducible."""
        marked = []
        for row, draft in zip(rows, drafts, strict=True):
            mark = settle(draft)["irreproducible"]
            if mark and not row["irreproducible"]:
                row["irreproducible"] = mark
                marked.append(row)
        self.store.append("scores", self.id, marked)

    def _record(self, rows: Sequence[Row]) -> None:
        packer = self.plan.packer
        record = {
            "request": {
                "command": self.command,
                "units": [*dict.fromkeys(row["unit"] for row in rows)],
                "methods": [*dict.fromkeys(row["method"] for row in rows)],
                **self.options.recorded(),
            },
            "versions": {k: v for parcel in packer.parcels for k, v in parcel.versions.items()},
            "sources": packer.sources,
            "behaviour": self.plan.versions.record(),
        }
        self.store.append("runs", self.id, [self._place | record])
        self.store.append("scores", self.id, rows)

    def _cluster(self, stack: ExitStack) -> "Cluster":
        from ..workers.cluster import Cluster

        options, parcels = self.options, self.plan.packer.parcels
        preload = {m for p in parcels for m in p.modules if m.startswith(_SAFE_TO_FORK)}
        cluster = Cluster(
            workers=options.threads,
            scheduler=options.scheduler,
            client=options.client,
            timeout=options.timeout,
            memory=int(options.memory),
            preload=["polygon.measures.blocks", "scipy.stats", *sorted(preload)],
        )
        return stack.enter_context(closing(cluster))
