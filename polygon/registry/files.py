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
    texts = _texts.get(file, {})
    if any(not ran.exists() or ran.read_bytes() != text for ran, text in texts.items()):
        for name in [name for name, ran in _local_files().items() if ran in texts]:
            del sys.modules[name]
    modules = [*sys.modules.values()]
    if any(getattr(module, "__dict__", {}).get("__file__") == str(file) for module in modules):
        return
    before = _local_files()
    # It takes its own name, so that a sibling's `import` finds it and does not run it twice.
    name = file.stem.replace(".", "_")
    while name in sys.modules or name in sys.stdlib_module_names:
        name += "_"
    spec = spec_from_loader(name, SourceFileLoader(name, str(file)), is_package=False)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    sys.path.insert(0, str(file.parent))
    being_loaded.append(str(file))
    try:
        with redirect_stdout(sys.stderr), seeded_loading(file.stem):
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(file)
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"cannot load {where}: {type(error).__name__}: {error}") from error
    finally:
        being_loaded.pop()
        new = {file, *_local_files().values()} - {*before.values()}
        _texts[file] = {ran: ran.read_bytes() for ran in new}


def _local_files() -> dict[str, Path]:
    """The files of the user's own modules that have been imported."""
    tops = {
        top: is_users_module(top) for top in {name.partition(".")[0] for name in [*sys.modules]}
    }
    local = {name: m for name, m in [*sys.modules.items()] if tops.get(name.partition(".")[0])}
    files = {name: getattr(m, "__dict__", {}).get("__file__") for name, m in local.items()}
    return {name: Path(file) for name, file in files.items() if file and os.path.isfile(file)}
