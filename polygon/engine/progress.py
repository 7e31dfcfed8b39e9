"""Progress on stderr: a bar in a terminal or notebook, and a line now and then in a log."""

import sys
import time
from datetime import timedelta
from typing import Any

_LOG_SECONDS = 30


class Progress:
    def __init__(self, total: int, shown: bool) -> None:
        self.total, self.shown = total, shown
        self.done = self.replicates = 0
        self.notes: list[str] = []  # The results carry them too, so only a long run prints them.
        self._started = self._logged = time.monotonic()
        self._cached, self._waiting = 0, False
        self._bar: Any = None
        if shown and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            from rich import progress
            from rich.console import Console

            columns = progress.SpinnerColumn(), progress.BarColumn(24), "{task.description}"
            self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
            self._task = self._bar.add_task("starting", total=total)
            self._bar.start()

    def computed(self, replicates: int) -> None:
        self.replicates += replicates

    def waiting(self, no_workers: bool) -> None:
        if no_workers and not self._waiting:
            print("The cluster has no workers yet; waiting for one to join.", file=sys.stderr)
        self._waiting = no_workers

    def update(self, finished: int) -> None:
        self.done += finished
        while self.notes and self.shown and time.monotonic() - self._started > _LOG_SECONDS:
            print(self.notes.pop(0), file=sys.stderr)
        if not self.replicates:  # Scores read from the store say nothing about the pace.
            self._cached = self.done
        if self._bar:
            self._bar.update(self._task, completed=self.done, description=self._line())
        elif self.shown and time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            print(self._line(), file=sys.stderr)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        if self.shown and (self.done or self.replicates):
            print(self._line(), file=sys.stderr)

    def _line(self) -> str:
        elapsed = time.monotonic() - self._started
        line = (
            f"{self.done}/{self.total} results, {self.replicates:,} replicates computed "
            f"in {elapsed:.1f} s"
        )
        if self._cached < self.done < self.total:
            left = elapsed * (self.total - self.done) / (self.done - self._cached)
            line += f", about {timedelta(seconds=round(left))} left"
        return line
