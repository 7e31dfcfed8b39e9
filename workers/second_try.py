"""Making a call so that its outcome does not depend on the child that happened to take it.

A limit may be met because of what earlier fits left in the child, and a kill may have nothing to do
with the call. So the step that failed is repeated alone in a new child, and that outcome stands.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from . import shortages
from .calls import Call, Session
from .caution import Caution
from .errors import UNFIT_WORKER, Fault, WorkerFault
from .pool import Pool

_DOUBTED_CAUSES = ("memory", "timeout", "killed")


class SecondTry:
    """Makes the calls of one run in its pool, and remembers which code leaks."""

    def __init__(self, session: Session, pool: Pool) -> None:
        self._session = session
        self._pool = pool
        self._leaking: set[tuple[str, ...]] = set()  # The keys of calls.

    def run(self, call: Call, payloads: Sequence[bytes], cancelled: Callable[[], bool]) -> Any:
        """The call's result or its own `Fault`. Raises `WorkerFault` if the worker is to blame."""
        result = self._pool.run(call, payloads, self._caution(call), cancelled)
        if isinstance(result, Fault) and (result.cause in _DOUBTED_CAUSES or result.shortage):
            result = self._repeat(call, payloads, cancelled, result)
        if isinstance(result, Fault) and result.cause == UNFIT_WORKER:
            raise WorkerFault(result.message)
        return result

    def _caution(self, call: Call) -> Caution:
        if call.keys in self._leaking:
            return Caution(leak_limit=self._session.memory)
        return Caution()

    def _repeat(
        self, call: Call, payloads: Sequence[bytes], cancelled: Callable[[], bool], fault: Fault
    ) -> Any:
        kills_before = shortages.kills_for_memory()
        if fault.shortage or (fault.cause == "killed" and kills_before):
            self._pool.end_idle_children()  # They may hold what was lacking.
        caution = replace(self._caution(call), suspect=fault.note)
        result = self._pool.run(call, payloads, caution, cancelled, fresh=True)
        if not isinstance(result, Fault):
            if fault.cause != "killed":
                self._leaking.add(call.keys)
        elif result.cause == "killed" and shortages.kills_for_memory() > kills_before:
            # The child was within its limit, or we would have stopped it ourselves.
            raise WorkerFault(shortages.complaint(shortages.MEMORY))
        elif result.shortage and not self._can_get(result.shortage, cancelled):
            raise WorkerFault(shortages.complaint(result.shortage))
        return result

    def _can_get(self, shortage: str, cancelled: Callable[[], bool]) -> bool:
        probe = Call(
            function=f"{shortages.__name__}:{shortages.can_get.__name__}",
            keys=(),
            arguments=(shortage, self._session.memory),
            isolation_key=(shortages.__name__,),
            versions={},
        )
        return self._pool.run(probe, (), Caution(), cancelled, fresh=True) is True
