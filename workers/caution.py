"""How a child goes about a call, when an earlier child has met a limit with the same code."""

import resource
import sys
from dataclasses import dataclass
from typing import Any

_WORN_SHARE = 0.8


@dataclass(frozen=True)
class Caution:
    """A function that does many steps in a call reads this in `current`."""

    # The heartbeat's note where the earlier child failed. If set, only that step is to be done.
    suspect: Any = None
    # The limit on memory, if the code leaks. Then steps go singly, until the child `is_worn`.
    leak_limit: int | None = None

    def is_worn(self) -> bool:
        """Whether this child has leaked so much memory or so many files that it should end."""
        if self.leak_limit is None:
            return False
        import psutil

        most_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        try:
            open_files = psutil.Process().num_fds()
        except OSError:  # There is no descriptor left with which to count them.
            return True
        if most_files != resource.RLIM_INFINITY and open_files > _WORN_SHARE * most_files:
            return True
        return peak_bytes() > _WORN_SHARE * self.leak_limit


current = Caution()  # That of the call which this child is making.


def peak_bytes() -> int:
    """The most resident memory that this process has had."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
