"""Progress on stderr: a bar in a terminal or notebook, and a line now and then in a log."""

import sys
import time
from typing import Any

from .advice import method_cost, run_cost, time_left
from .forecast import Estimate

_LOG_SECONDS = 30
_WORTH_TELLING = 5  # Seconds. The cost of a shorter run is not printed.


class Progress:
    """Counts a run's results and replicates, and shows them if `shown`."""

    def __init__(self, total: int, shown: bool) -> None:
        self.notes: list[str] = []  # The results carry them too, so only a long run prints them.
        self.advice = ""  # What would make the run cheaper.
        self._total = total
        self._shown = shown
        self._done = 0
        self._estimate: Estimate | None = None
        self._told: set[str] = set()  # The methods whose cost has been printed.
        self._replicates = 0
        self._started = time.monotonic()
        self._logged = self._started
        self._has_seen_cluster = False
        self._bar: Any = None
        if shown and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            self._start_bar()

    def computed(self, replicates: int) -> None:
        self._replicates += replicates

    def foresee(self, estimate: Estimate) -> None:
        """Keep the latest estimate, and print the cost of each method that is new in it."""
        self._estimate = estimate if estimate.work and estimate.threads else None
        if not (self._shown and self._estimate) or estimate.seconds < _WORTH_TELLING:
            return
        costs = estimate.methods
        new = [name for name in costs if name not in self._told and costs[name].fits >= 1]
        if not new:
            return
        for name in new:
            print(method_cost(name, costs[name], estimate), file=sys.stderr)
        advice = "" if self._told and estimate.untimed else self.advice
        print(run_cost(estimate, advice), file=sys.stderr)
        self._told.update(new)

    def waiting(self, no_workers: bool) -> None:
        """Say if the cluster is empty at first. It tells by itself of workers that it loses."""
        if no_workers and not self._has_seen_cluster:
            print("The cluster has no workers yet; waiting for one to join.", file=sys.stderr)
        self._has_seen_cluster = True

    def update(self, finished: int) -> None:
        """Count the results that have just been finished, and show the state of the run."""
        self._done += finished
        if not self._shown:
            return
        now = time.monotonic()
        while self.notes and now - self._started > _LOG_SECONDS:
            print(self.notes.pop(0), file=sys.stderr)
        if self._bar:
            self._bar.update(self._task, completed=self._done, description=self._line())
        elif now - self._logged > _LOG_SECONDS:
            self._logged = now
            print(self._line(), file=sys.stderr)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        if self._shown and (self._done or self._replicates):
            print(self._line(), file=sys.stderr)

    def _start_bar(self) -> None:
        from rich import progress
        from rich.console import Console

        columns = progress.SpinnerColumn(), progress.BarColumn(24), "{task.description}"
        self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
        self._task = self._bar.add_task("starting", total=self._total)
        self._bar.start()

    def _line(self) -> str:
        elapsed = time.monotonic() - self._started
        line = (
            f"{self._done}/{self._total} results, {self._replicates:,} replicates computed "
            f"in {elapsed:.1f} s"
        )
        if self._estimate and self._done < self._total:
            line += f", {time_left(self._estimate)}"
        return line
