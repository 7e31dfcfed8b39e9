"""What an R script is made of and what it needs, found by running it once in the client."""

import hashlib
import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError
from .process import FOLDER, REnded, RError, RProcess, as_texts
from .values import from_default


@dataclass(frozen=True, eq=False)
class Program:
    """All that a worker needs in order to run a script. Paths are within one folder."""

    files: dict[str, bytes]  # The script first. Code is without its comments.
    aliases: dict[str, str]  # The file for each sourced path that is not relative to the script.
    code: str  # A digest of the code's syntax and of the data files.
    source: str  # The code as text, for the record of a run.
    defaults: dict[str, Any]  # Of `fit`.
    versions: dict[str, str]  # Of R, and then of each package; empty for one that is absent.
    driver: str  # A digest of Polygon's own R code.


# For each script with its data files: its program, and the state of the files that it came from.
_read: dict[tuple[Path, ...], tuple[Program, dict[Path, str]]] = {}


def read_program(script: Path, data: list[Path]) -> Program:
    """The script as it now stands. R is started only if it, or anything it uses, has changed."""
    key = script, *data
    if key in _read:
        program, states = _read[key]
        if all(_state(path) == state for path, state in states.items()):
            return program
    program, watched = _assemble(_inspect(script), data)
    _read[key] = program, {path: _state(path) for path in watched}
    return program


def _inspect(script: Path) -> list[list[str]]:
    """The lists that `inspect.R` sends."""
    try:
        process = RProcess("inspect")
    except FileNotFoundError:
        raise InputError("R is not installed, or Rscript is not on the PATH") from None
    with closing(process):
        try:
            process.send(as_texts([str(script), os.getcwd()]))
            process.outcome()
            return [process.texts() for _ in range(8)]
        except RError as error:
            raise InputError(f"cannot load {script.name}: {' '.join(str(error).split())}") from None
        except REnded as ended:
            raise InputError(
                f"{script.name} ended R as it loaded, with code {ended.code}"
            ) from None


def _assemble(answer: list[list[str]], data: list[Path]) -> tuple[Program, list[Path]]:
    """The program, and the files whose change would make it another."""
    paths, texts, syntaxes, aliases, settings, packages, versions, descriptions = answer
    code_files = [Path(os.path.normpath(path)) for path in paths]
    root = os.path.commonpath([path.parent for path in (*code_files, *data)])

    def within(path: str | Path) -> str:
        return os.path.relpath(path, root)

    code = dict(zip(map(within, code_files), texts, strict=True))
    contents = {within(path): path.read_bytes() for path in data if path not in code_files}
    digested = [*(syntax.encode() for syntax in syntaxes), *contents.values()]
    named_versions = dict(zip(["R", *packages], versions, strict=True))
    used = ", ".join(f"{name} {version}" for name, version in named_versions.items() if version)
    program = Program(
        files={name: text.encode() for name, text in code.items()} | contents,
        aliases=dict(zip(aliases[::2], map(within, aliases[1::2]), strict=True)),
        code=_digest(digested),
        source="\n".join([f"# {used}", *(f"# {name}\n{text}" for name, text in code.items())]),
        defaults={
            name: from_default(kind, text)
            for name, kind, text in zip(settings[::3], settings[1::3], settings[2::3], strict=True)
        },
        versions=named_versions,
        driver=_digest([path.read_bytes() for path in sorted(FOLDER.glob("*.R"))]),
    )
    return program, [*code_files, *data, *(Path(path) for path in descriptions if path)]


def _state(path: Path) -> str:
    return _digest([path.read_bytes()]) if path.is_file() else ""


def _digest(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
