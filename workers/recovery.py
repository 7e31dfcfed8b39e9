"""What becomes of a task when a worker fails it, freezes or leaves."""

import pickle
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from . import blame
from .calls import ParcelsWanted
from .dispatch import Dispatcher, Task
from .errors import ClusterError, Fault
from .roster import Roster
from .survey import Survey, Surveyor

_MOST_LOSSES = 20


class Recovery:
    """Sends tasks again until each has a result that its worker had no part in."""

    def __init__(self, surveyor: Surveyor, roster: Roster, dispatcher: Dispatcher) -> None:
        self._surveyor = surveyor
        self._roster = roster
        self._dispatcher = dispatcher
        self._survey = Survey()  # The last that was acted on.
        self._failed_tasks: dict[str, Task] = {}  # The last that each worker failed.
        self._on_trial: set[str] = set()
        # The faults that one worker has had and another has not, by their code and message.
        self._faults_of_workers: set[tuple[tuple[str, ...], str]] = set()
        # The names of the workers that have passed a call, by its code.
        self._proven: dict[tuple[str, ...], set[Any]] = defaultdict(set)

    def look_after_workers(self) -> None:
        """Act on the latest survey, and start the trials that are due."""
        self._act_on_survey()
        self._roster.check_hope()
        for address in self._roster.due_for_trial():
            if address not in self._on_trial:
                self._on_trial.add(address)
                failed = self._failed_tasks[address]
                trial = Task(failed.call, failed.shipments, trial_of=address)
                self._dispatcher.send(trial, among=[address])

    def receive(self, task: Task, reply: Any) -> Iterator[tuple[Task, Any]]:
        """Yield a task with its result if the reply is final, and otherwise send it again."""
        if isinstance(reply, BaseException):
            self._count_loss(task, reply)
            self._send_again(task)
            return
        name, answer = reply
        result = None if isinstance(answer, str) else pickle.loads(answer)
        if isinstance(result, ParcelsWanted):
            address = self._address(name)
            self._dispatcher.send(task, among=[address] if address else None, with_parcels=True)
            return
        fault = blame.doubtful_fault(result)
        problem = answer if isinstance(answer, str) else self._known_problem(task, fault)
        if task.trial_of:
            self._end_trial(task.trial_of, problem)
        elif problem:
            self._set_aside(name, problem, task)
        elif fault:
            if not self._ask_another(name, fault, task):
                yield task, result
        else:
            self._proven[task.call.isolation_key].add(name)
            self._blame_doubters(task)
            yield task, result

    def _act_on_survey(self) -> None:
        if self._surveyor.latest is self._survey:
            return
        self._survey = self._surveyor.latest
        self._roster.update(self._survey)
        for task in self._dispatcher.withdraw_stranded(self._survey.stuck):
            self._send_again(task)
        self._dispatcher.send_unsent()

    def _send_again(self, task: Task) -> None:
        if task.trial_of:
            self._on_trial.remove(task.trial_of)
        else:
            self._dispatcher.send(task)

    def _count_loss(self, task: Task, error: BaseException) -> None:
        """Dask has failed a task. A lost worker says nothing about the code."""
        task.losses += 1
        if task.losses >= _MOST_LOSSES:
            raise ClusterError(f"a task failed {_MOST_LOSSES} times on the cluster: {error!r}")
        time.sleep(0.01 * task.losses)

    def _known_problem(self, task: Task, fault: Fault | None) -> str | None:
        """The worker's problem, if a fault needs no other worker to show that it is one."""
        if fault is None:
            return None
        if not self._roster.embedded and blame.is_of_installation(fault):
            return f"lacks something that this client has: the code {fault.message}"
        if (task.call.isolation_key, fault.message) in self._faults_of_workers:
            return _failed_alone(fault)
        return None

    def _set_aside(self, name: Any, problem: str, task: Task) -> None:
        if address := self._address(name):
            self._failed_tasks[address] = task
            self._roster.set_aside(address, problem)
        else:
            self._count_loss(task, ClusterError(f"the worker {name} {problem}"))
        self._dispatcher.send(task)

    def _ask_another(self, name: Any, fault: Fault, task: Task) -> bool:
        """Repeat a call that gave a doubtful fault, and say whether any worker was left to ask."""
        address = self._present_address(name)
        if address is None:  # The end of its job may have caused the fault.
            self._count_loss(task, ClusterError(fault.message))
            self._dispatcher.send(task)
            return True
        task.doubts[address] = fault
        proven = self._roster.addresses_of(self._proven[task.call.isolation_key])
        witnesses = blame.next_witnesses(task.doubts, self._roster.well, proven)
        if witnesses:
            self._dispatcher.send(task, among=witnesses)
        return bool(witnesses)

    def _blame_doubters(self, task: Task) -> None:
        """A call has passed, so the faults that it gave before were those of their workers."""
        for address, fault in task.doubts.items():
            self._faults_of_workers.add((task.call.isolation_key, fault.message))
            self._failed_tasks[address] = task
            if self._roster.answers(address):
                self._roster.set_aside(address, _failed_alone(fault))

    def _end_trial(self, address: str, problem: str | None) -> None:
        self._on_trial.remove(address)
        if problem:
            self._roster.set_aside(address, problem, in_trial=True)
        else:
            self._roster.readmit(address)
            self._dispatcher.send_unsent()

    def _address(self, name: Any) -> str | None:
        """A worker's address as the scheduler spells it. It may have joined only just now."""
        return self._roster.address_of(name) or self._present_address(name)

    def _present_address(self, name: Any) -> str | None:
        """A worker's address by a fresh survey, or None if it has left."""
        self._surveyor.look_now()
        self._act_on_survey()
        return self._roster.address_of(name)


def _failed_alone(fault: Fault) -> str:
    return f"failed a fit that another worker passed: {fault.message}"
