"""Single replicates computed afresh, outside the schedule and without storing them."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ..measures.blocks import repeat_replicate
from ..results_store.replicates import Block
from ..workers.errors import Fault
from .progress import Progress
from .series import Series, failed_block

if TYPE_CHECKING:
    from ..workers.cluster import Cluster, Task


class Address(NamedTuple):
    """One replicate of a series."""

    series: Series
    point: str
    replicate: int


class Repeats:
    """Computes replicates on the cluster, all of one request at the same time."""

    def __init__(self, connect: Callable[[], "Cluster"], progress: Progress) -> None:
        self._connect = connect
        self._progress = progress
        self._known: dict[Address, Block] = {}

    def once(self, addresses: Sequence[Address], *, new_process: bool = False) -> list[Block]:
        """Each replicate's measurements or failure. None is computed twice in a run."""
        new = [address for address in dict.fromkeys(addresses) if address not in self._known]
        for address, (block,) in zip(new, self._compute(new, 1, new_process), strict=True):
            self._known[address] = block
        return [self._known[address] for address in addresses]

    def is_reproducible(
        self, addresses: Sequence[Address], agree: Callable[[Block, Block], bool]
    ) -> bool:
        """Whether the replicates come out alike in another process, and again in that one."""
        firsts = self.once(addresses)
        repeated = self._compute(addresses, times=2, new_process=True)
        return all(
            agree(first, block)
            for first, blocks in zip(firsts, repeated, strict=True)
            for block in blocks
        )

    def _compute(
        self, addresses: Sequence[Address], times: int, new_process: bool
    ) -> list[list[Block]]:
        if not addresses:
            return []
        cluster = self._connect()
        process = uuid.uuid4().hex
        tasks: dict[Task, Address] = {}
        for address in addresses:
            unit, method, measure = address.series.shipments
            if new_process:  # Foreign code with a new fingerprint gets a new child process.
                measure = replace(
                    measure, fingerprint=measure.fingerprint + process, has_user_code=True
                )
            arguments = address.series.seed, address.point, address.replicate, times
            tasks[cluster.submit(repeat_replicate, (unit, method, measure), *arguments)] = address

        results: dict[Task, list[Block]] = {}
        while len(results) < len(tasks):
            self._progress.waiting(not cluster.threads)
            for task, result in cluster.finished(timeout=0.2):
                if task not in tasks:  # A guess of the schedule's, which was left to run on.
                    continue
                series, point, replicate = tasks[task]
                if isinstance(result, Fault):
                    results[task] = [failed_block(result, series, point, replicate)]
                else:
                    results[task] = [Block(point, replicate, values) for values in result]
        return [results[task] for task in tasks]
