"""Which workers a run may use, and what it tells the user about the others.

A worker with a fault is set aside. Now and then it gets a trial, a copy of the call that it
failed, and if it passes it is used again. No worker is ever closed, as the cluster is the user's.
"""

import time
from collections.abc import Callable, Container
from dataclasses import dataclass

from .errors import ClusterError
from .survey import Survey, Worker

FIRST_TRIAL_SECONDS = 0.5  # Each further fault doubles the wait,
_LAST_TRIAL_SECONDS = 60  # up to this. To be well for as long clears a worker's record.
# How many faults in a row every worker must have before the run stops:
_FAULTS_WHEN_EMBEDDED = 3  # 1.5 s, for a passing shortage;
_FAULTS_ON_A_CLUSTER = 5  # 7.5 s, for other workers that are starting;
_FAULTS_WITH_JOBS_QUEUED = 22  # a quarter of an hour.
ENDED_SECONDS = 30  # For a nanny to restart its worker, or the user to ask for more jobs.
_NAMED_IN_ERROR = 3


@dataclass
class _Record:
    """A worker's recent faults. `since` is the time of the last, or of its recovery."""

    problem: str = ""  # Empty once it has recovered.
    faults: int = 0
    since: float = 0.0


class Roster:
    """The workers of the latest survey, with their faults. `say` tells the user a line."""

    def __init__(self, say: Callable[[str], None], embedded: bool) -> None:
        self.well: list[str] = []  # The addresses of those that get work,
        self.threads = 0  # and their threads.
        self._say = say
        self.embedded = embedded
        self._survey = Survey()
        self._records: dict[str, _Record] = {}
        self._named: set[tuple[str, str]] = set()
        self._jobs_ended_at: float | None = None

    @property
    def all_well(self) -> bool:
        return len(self.well) == len(self._survey.workers)

    def address_of(self, name: object) -> str | None:
        workers = self._survey.workers
        return next((address for address in workers if workers[address].name == name), None)

    def addresses_of(self, names: Container[object]) -> set[str]:
        return {address for address, one in self._survey.workers.items() if one.name in names}

    def answers(self, address: str) -> bool:
        """Whether a worker is there and is not frozen, though it may have a fault."""
        worker = self._survey.workers.get(address)
        return worker is not None and not worker.frozen

    def update(self, survey: Survey) -> None:
        """Take in a new survey, and say what has changed."""
        before = self._survey.workers
        self._survey = survey
        for address, worker in survey.workers.items():
            was_frozen = address in before and before[address].frozen
            if worker.frozen and not was_frozen:
                self._name_frozen(address)
            elif was_frozen and not worker.frozen:
                self._say(f"The worker at {address} responds again.")
        if before and not survey.workers:
            self._say(
                "The last worker has left the cluster, as when the last batch job has ended. "
                "Finished work is stored; waiting for another worker."
            )
        if _all_frozen(survey.workers) and not _all_frozen(before):
            self._say("No worker responds. Finished work is stored; waiting for one that does.")
        if not survey.jobs_have_ended:
            self._jobs_ended_at = None
        elif self._jobs_ended_at is None:
            self._jobs_ended_at = time.monotonic()
        self._count()

    def name_late(self, survey: Survey) -> None:
        """As a run ends, name the silent workers that it was too short to find frozen."""
        for address, worker in survey.workers.items():
            if worker.late and self.answers(address):
                self._name_frozen(address)

    def set_aside(self, address: str, problem: str, *, in_trial: bool = False) -> None:
        """Note a fault. The other tasks that a worker had when it was set aside do not count."""
        record = self._records.setdefault(address, _Record())
        if record.problem and not in_trial:
            return
        now = time.monotonic()
        if not record.problem and now - record.since > _LAST_TRIAL_SECONDS:
            record.faults = 0
        record.problem = problem
        record.faults += 1
        record.since = now
        if (address, problem) not in self._named and not (in_trial or self.embedded):
            self._named.add((address, problem))
            self._say(f"Set aside: the worker at {address} {problem}")
        self._count()

    def readmit(self, address: str) -> None:
        record = self._records[address]
        record.problem = ""
        record.since = time.monotonic()
        if record.faults > 1 and not self.embedded:  # A passing fault is not worth two lines.
            self._say(f"The worker at {address} works again.")
        self._count()

    def due_for_trial(self) -> list[str]:
        due = []
        for address, record in self._faulty().items():
            wait = min(FIRST_TRIAL_SECONDS * 2 ** min(record.faults - 1, 10), _LAST_TRIAL_SECONDS)
            if time.monotonic() - record.since > wait:
                due.append(address)
        return due

    def check_hope(self) -> None:
        """Raise ClusterError if no worker can do the work, and none is likely to."""
        ended_at = self._jobs_ended_at
        if ended_at is not None and time.monotonic() - ended_at > ENDED_SECONDS:
            raise ClusterError(
                "the cluster's last job has ended, and it starts no other; finished work is "
                "stored, so run again, with `adapt` in place of `scale` to outlast walltimes"
            )
        if self.well:
            return
        enough = _FAULTS_WITH_JOBS_QUEUED if self._survey.more_to_come else _FAULTS_ON_A_CLUSTER
        if self.embedded:
            enough = _FAULTS_WHEN_EMBEDDED
        faulty = self._faulty()
        if faulty and all(record.faults >= enough for record in faulty.values()):
            named = [f"the worker at {address} {faulty[address].problem}" for address in faulty]
            if len(named) > _NAMED_IN_ERROR:
                named[_NAMED_IN_ERROR:] = [f"{len(named) - _NAMED_IN_ERROR} more have faults"]
            raise ClusterError(f"no worker can do the work: {'; and '.join(named)}")

    def _name_frozen(self, address: str) -> None:
        self._say(f"Set aside: the worker at {address} has stopped responding")

    def _faulty(self) -> dict[str, _Record]:
        return {
            address: record
            for address, record in self._records.items()
            if record.problem and self.answers(address)
        }

    def _count(self) -> None:
        workers = self._survey.workers
        faulty = self._faulty()
        self.well = [one for one in workers if self.answers(one) and one not in faulty]
        self.threads = sum(workers[address].threads for address in self.well)


def _all_frozen(workers: dict[str, Worker]) -> bool:
    return bool(workers) and all(worker.frozen for worker in workers.values())
