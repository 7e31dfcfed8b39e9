"""The temporary files of a run's children. They are removed however the children end.

Each child has a folder, named by its pid, within that of the run.
"""

import fcntl
import os
import shutil
import socket
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

# A lock may hold on one machine only, so each leaves alone the folders of the others.
_PREFIX = f"polygon-{zlib.crc32(socket.gethostname().encode()):08x}-"
_LOCK = "lock"
_SHARED_MEMORY = Path("/dev/shm")
# What multiprocessing, joblib and LLVM's OpenMP leave there when their process is killed.
_SHARED_NAMES = ("sem.mp-{pid}-*", "sem.loky-{pid}-*", "__KMP_REGISTERED_LIB_{pid}_*")


class Scratch:
    """A new folder for a run. It stays locked while this process or any of its children lives."""

    def __init__(self) -> None:
        remove_abandoned()
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = (self.folder / "new").open("wb")
        with suppress(OSError):  # Where nobody can lock, nobody takes a folder for abandoned.
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        (self.folder / "new").rename(self.folder / _LOCK)

    def folder_of(self, pid: int) -> Path:
        return self.folder / str(pid)

    def remove_files_of(self, pid: int) -> None:
        """Remove what a child that has ended left behind."""
        shutil.rmtree(self.folder_of(pid), ignore_errors=True)
        _remove_shared_memory(pid)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self._lock.close()


def use(folder: Path) -> None:
    """Have this child, and all that it starts, keep temporary files where they will be removed."""
    import multiprocessing

    temporary = folder / "tmp"
    temporary.mkdir()
    tempfile.tempdir = str(temporary)
    os.environ["TMPDIR"] = str(temporary)
    os.environ.setdefault("JOBLIB_TEMP_FOLDER", str(temporary))  # Its default is /dev/shm.
    settings = multiprocessing.current_process()._config  # type: ignore[attr-defined]
    settings["semprefix"] = f"/mp-{os.getpid()}"


def remove_abandoned() -> None:
    """Remove the files of runs whose processes were all killed, so that none could tidy up."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, or has just been removed.
            if folder.is_symlink() or folder.stat().st_uid != os.getuid():
                continue
            with (folder / _LOCK).open("r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                pids = [int(name) for name in os.listdir(folder) if name.isdigit()]
                shutil.rmtree(folder, ignore_errors=True)
            for pid in filter(_has_ended, pids):
                _remove_shared_memory(pid)


def _has_ended(pid: int) -> bool:
    """Whether no live process has this number, which a new one may have been given."""
    import psutil

    try:
        return bool(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


def _remove_shared_memory(pid: int) -> None:
    for name in _SHARED_NAMES:
        for path in _SHARED_MEMORY.glob(name.format(pid=pid)):
            with suppress(OSError):
                path.unlink()
