"""A child's heartbeat: a note of what it is doing, which its worker can read even after a crash.

The note is kept on a page of shared memory.
"""

import pickle
import struct
from mmap import mmap
from typing import Any

SIZE = 4096
_HEAD = struct.Struct("q?")  # The number of beats, and whether the latest is timed.
_MOST_HELPERS = 8
_HELPERS = struct.Struct(f"{_MOST_HELPERS}q")  # At the end of the page: their pids, then zeros.


class Heartbeat:
    """Writes and reads the heartbeat on one page."""

    def __init__(self, page: mmap | bytearray) -> None:
        self.page = page
        self.context: Any = None  # Recorded with every note.

    def beat(self, note: Any, *, timed: bool) -> None:
        """Restart the clock. The time limit applies to `timed` steps; others get more."""
        beats, _ = self.read()
        record = _HEAD.pack(beats + 1, timed) + pickle.dumps((self.context, note))
        self.page[: len(record)] = record

    def read(self) -> tuple[int, bool]:
        """How many beats there have been, and whether the last is timed."""
        return _HEAD.unpack_from(self.page)

    def note(self) -> Any:
        """The context and the note of the latest beat."""
        return pickle.loads(self.page[_HEAD.size :])

    def helpers(self) -> list[int]:
        """The processes that do the child's work, and whose memory counts as its own."""
        return [pid for pid in _HELPERS.unpack_from(self.page, SIZE - _HELPERS.size) if pid]

    def add_helper(self, pid: int) -> None:
        self._write_helpers([pid, *self.helpers()])

    def remove_helper(self, pid: int) -> None:
        self._write_helpers([other for other in self.helpers() if other != pid])

    def _write_helpers(self, pids: list[int]) -> None:
        padded = pids + [0] * _MOST_HELPERS
        _HELPERS.pack_into(self.page, SIZE - _HELPERS.size, *padded[:_MOST_HELPERS])


heartbeat = Heartbeat(
    bytearray(SIZE)
)  # A child replaces the page with one that its worker can see.
