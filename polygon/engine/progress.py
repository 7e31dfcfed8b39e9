"""Progress on stderr: a bar in a terminal or notebook, and a line now and then in a log."""

import sys
import time
from datetime import timedelta
from typing import Any

_LOG_SECONDS = 30


class Progress:
    """Counts a run's results and replicates, and shows them if `shown`."""

    def __init__(self, total: int, shown: bool) -> None:
        self.notes: list[str] = []  # The results carry them too, so only a long run prints them.
        self._total = total
        self._shown = shown
        self._done = 0
        self._done_from_store = 0  # These say nothing about the pace.
        self._replicates = 0
        self._started = time.monotonic()
        self._logged = self._started
        self._was_waiting = False
        self._bar: Any = None
        if shown and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            self._start_bar()

    def computed(self, replicates: int) -> None:
        self._replicates += replicates

    def waiting(self, no_workers: bool) -> None:
        """Say once, each time it happens, that the cluster is empty."""
        if no_workers and not self._was_waiting:
            print("The cluster has no workers yet; waiting for one to join.", file=sys.stderr)
        self._was_waiting = no_workers

    def update(self, finished: int) -> None:
        """Count the results that have just been finished, and show the state of the run."""
        self._done += finished
        if not self._replicates:
            self._done_from_store = self._done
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
        if self._done_from_store < self._done < self._total:
            left = elapsed * (self._total - self._done) / (self._done - self._done_from_store)
            line += f", about {timedelta(seconds=round(left))} left"
        return line
