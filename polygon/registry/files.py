"""Loading a user's file for what it registers."""

import os
import sys
import traceback
from contextlib import redirect_stdout
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path

from ..errors import InputError, public
from ..workers.libraries import is_users_module
from ..workers.randomness import seeded_loading
from .registry import being_loaded

loaded: list[str] = []  # For the command that replays a failure.
_texts: dict[Path, dict[Path, bytes]] = {}  # Each loaded file and its siblings, as they were run.


@public
def load(path: str | os.PathLike[str]) -> None:
    """Run a Python file, with its folder on the import path, unless it ran as it now stands.

    Args:
        path: A file that registers methods, units or anything else.
    """
    file = Path(path).resolve()
    if not file.is_file():
        raise InputError(f"cannot load {path}: there is no such file")
    if os.fspath(path) not in loaded:
        loaded.append(os.fspath(path))
    _forget_if_edited(file)
    if file in _files_of(list(sys.modules)).values():
        return

    before = set(_users_files().values())
    being_loaded.append(str(file))
    try:
        _run(file)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"cannot load {where}: {type(error).__name__}: {error}") from error
    finally:
        being_loaded.pop()
        ran = {file, *_users_files().values()} - before
        _texts[file] = {one: one.read_bytes() for one in ran}


def _forget_if_edited(file: Path) -> None:
    """Drop the modules that loading the file ran, if any of them has changed since."""
    texts = _texts.get(file, {})
    if any(not ran.exists() or ran.read_bytes() != text for ran, text in texts.items()):
        for name, ran in _users_files().items():
            if ran in texts:
                del sys.modules[name]


def _run(file: Path) -> None:
    """Run the file under its own name, so that a sibling's `import` does not run it again."""
    name = file.stem.replace(".", "_")
    while name in sys.modules or name in sys.stdlib_module_names:
        name += "_"
    spec = spec_from_loader(name, SourceFileLoader(name, str(file)), is_package=False)
    assert spec
    module = module_from_spec(spec)
    sys.modules[name] = module
    sys.path.insert(0, str(file.parent))
    try:
        with redirect_stdout(sys.stderr), seeded_loading(file.stem):
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise


def _users_files() -> dict[str, Path]:
    """The files of the user's own modules that have been imported, by the module's name."""
    names = list(sys.modules)
    packages = {name.partition(".")[0] for name in names}
    own = set(filter(is_users_module, packages))
    files = _files_of([name for name in names if name.partition(".")[0] in own])
    return {name: file for name, file in files.items() if file.is_file()}


def _files_of(names: list[str]) -> dict[str, Path]:
    # A lazy module would import itself if it were asked for an attribute.
    paths = {name: getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in names}
    return {name: Path(path) for name, path in paths.items() if isinstance(path, str)}
