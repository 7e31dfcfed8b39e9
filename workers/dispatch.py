"""Putting tasks on the workers that are well, and moving those that are stranded."""

import pickle
import uuid
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .calls import INLINE_BYTES, Call, Session, run_on_worker
from .errors import Fault
from .fetching import Fetcher
from .roster import Roster
from .runs import execute
from .shipping import Shipment

if TYPE_CHECKING:
    from distributed import Future


@dataclass(eq=False)
class Task:
    """A call that has been submitted, with what is needed to send it again."""

    call: Call
    shipments: Sequence[Shipment]
    losses: int = 0  # How often Dask has failed it.
    doubts: dict[str, Fault] = field(default_factory=dict)  # By the worker that gave each.
    trial_of: str | None = None  # The worker whose recovery this copy of a call tests.


@dataclass(frozen=True)
class _Sent:
    future: "Future[Any]"
    allowed: Sequence[str] | None  # The workers that may run it, if not all may.
    large_keys: list[str]  # Those of the shipments that its worker must fetch.


class Dispatcher:
    """The tasks of one run that have not been answered yet."""

    def __init__(self, client: Any, session: Session, roster: Roster, fetcher: Fetcher) -> None:
        self.unsent: list[Task] = []  # They wait for a worker that is well.
        self._client = client
        self._session = session
        self._roster = roster
        self._fetcher = fetcher
        self._sent: dict[Task, _Sent] = {}
        self._by_key: dict[str, Task] = {}
        self._large_payloads: dict[str, Future[bytes]] = {}

    def send(
        self, task: Task, among: Sequence[str] | None = None, *, with_parcels: bool = False
    ) -> None:
        """Send a task to one of these workers, or by default to any that is well.

        Large shipments are left out until a worker asks for them. It keeps them for the run.
        """
        allowed = among or self._usable()
        if allowed == []:
            self.unsent.append(task)
            return
        request = pickle.dumps((execute, self._session, task.call))
        with_parcels = with_parcels or self._session.embedded or task.trial_of is not None
        payloads = [self._payload(shipment, allowed, with_parcels) for shipment in task.shipments]
        key = f"polygon-{uuid.uuid4().hex}"
        future = self._client.submit(run_on_worker, request, *payloads, key=key, workers=allowed)
        large_keys = [
            str(payload.key) for payload in payloads if not isinstance(payload, bytes | None)
        ]
        self._sent[task] = _Sent(future, allowed, large_keys)
        self._by_key[key] = task
        self._client.loop.add_callback(self._fetcher.watch, future)

    def send_unsent(self) -> None:
        tasks = self.unsent
        self.unsent = []
        for task in tasks:
            self.send(task)

    def answered(self, key: str) -> Task | None:
        """The task that a reply is for, unless it has been withdrawn or answered since."""
        task = self._by_key.pop(key, None)
        if task:
            del self._sent[task]
        return task

    def withdraw(self, tasks: Collection[Task]) -> None:
        futures = [self._sent.pop(task).future for task in tasks if task in self._sent]
        for future in futures:
            del self._by_key[str(future.key)]
        self.unsent = [task for task in self.unsent if task not in tasks]
        if futures and self._client.status == "running":
            self._client.cancel(futures)

    def withdraw_all(self) -> None:
        self._large_payloads.clear()
        self.withdraw(list(self._sent))

    def withdraw_stranded(self, stuck: frozenset[str]) -> list[Task]:
        """Take back the tasks that cannot end where they are. Frozen workers have `stuck` keys."""
        self._large_payloads = {
            fingerprint: held
            for fingerprint, held in self._large_payloads.items()
            if held.key not in stuck
        }
        stranded = self._cut_off_from_shipments(stuck)
        for task, sent in self._sent.items():
            has_no_worker = sent.allowed and not any(map(self._roster.answers, sent.allowed))
            if has_no_worker or sent.future.key in stuck:
                stranded.add(task)
        self.withdraw(stranded)
        return list(stranded)

    def _usable(self) -> list[str] | None:
        """The workers that are well, or None if all are. That includes any that may yet join."""
        return None if self._roster.all_well else self._roster.well

    def _cut_off_from_shipments(self, stuck: frozenset[str]) -> set[Task]:
        """The tasks whose worker lacks a large shipment, and may ask a frozen worker for it."""
        at_risk = {task for task, sent in self._sent.items() if stuck.intersection(sent.large_keys)}
        if not at_risk:
            return set()
        holding = self._client.has_what()
        for address, keys in self._client.processing().items():
            held = set(holding.get(address, ()))
            for task in at_risk.intersection(map(self._by_key.get, keys)):
                if held.issuperset(self._sent[task].large_keys):
                    at_risk.remove(task)
        return at_risk

    def _payload(
        self, shipment: Shipment, allowed: Sequence[str] | None, with_parcels: bool
    ) -> "bytes | Future[bytes] | None":
        """A shipment's bytes if they are few, or else a future that holds them on the cluster."""
        if len(shipment.payload) <= INLINE_BYTES:
            return shipment.payload
        if not with_parcels:
            return None
        held = self._large_payloads.get(shipment.fingerprint)
        if held is None or held.status in ("cancelled", "error"):
            # Unlike scattered data, a task's result survives the loss of every worker.
            with warnings.catch_warnings(action="ignore"):
                held = self._client.submit(
                    bytes,
                    shipment.payload,
                    key=f"shipment-{uuid.uuid4().hex}",
                    workers=allowed,
                    allow_other_workers=allowed is not None,  # It must outlast these.
                )
            self._large_payloads[shipment.fingerprint] = held
        return held
