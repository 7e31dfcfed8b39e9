"""What one child has worked out, kept for the other children of its run on the same worker."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_folder: Path | None = None  # Outside a child, nothing is kept.


def share_through(folder: Path) -> None:
    """Keep this process's findings in a folder that is removed when the run ends."""
    global _folder
    _folder = folder


def find_once(question: str, find: Callable[[], str]) -> str:
    """`find()`, or what it gave in another child. Within a run, the question must decide it."""
    if _folder is None:
        return find()
    path = _folder / f"finding-{hashlib.sha256(question.encode()).hexdigest()}"
    with suppress(OSError):
        return path.read_text()
    answer = find()
    with suppress(OSError):  # A full disk only costs the others time.
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_text(answer)
        unfinished.replace(path)
    return answer
