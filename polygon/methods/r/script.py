"""How users add a method that is written in R."""

import inspect
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from ...errors import InputError
from .program import Program, read_program

_Path: TypeAlias = str | os.PathLike[str]


class RScript:
    """A script in R as a method, for `polygon.register`.

    It defines `fit(X, y, ...)`, which returns a function of new X. Classes are 0..K-1, and the
    further parameters of `fit` are the method's settings. R is not needed until it is used.

    Args:
        path: The script. A relative path is looked for beside the Python file that gives it, and
            then in the working folder.
        files: Data files that the script reads, relative to it. They travel with it to workers.
    """

    def __init__(self, path: _Path, *, files: _Path | Iterable[_Path] = ()) -> None:
        given = [files] if isinstance(files, str | os.PathLike) else list(files)
        for one in (path, *given):
            if not isinstance(one, str | os.PathLike):
                raise InputError(f"RScript takes the paths of files, not {type(one).__name__}")
        self.path = Path(path).expanduser()
        self.files = [Path(file).expanduser() for file in given]
        self._folders = [Path.cwd()]
        frame = inspect.currentframe()
        if frame and frame.f_back and (caller := frame.f_back.f_globals.get("__file__")):
            self._folders.insert(0, Path(caller).absolute().parent)

    def __repr__(self) -> str:
        return f"RScript({str(self.path)!r})"

    def read(self) -> Program:
        """The script as it now stands, with all that it needs."""
        script = _find(self.path, self._folders)
        return read_program(script, [_find(file, [script.parent]) for file in self.files])


def _find(path: Path, folders: list[Path]) -> Path:
    places = dict.fromkeys(folder / path for folder in folders)
    for place in places:
        if place.is_file():
            return Path(os.path.normpath(place.parent.resolve() / place.name))
    raise InputError(f"there is no file {' or '.join(map(str, places))}")
