"""The user's modules that functions import when they are called. These travel as source."""

from collections.abc import Callable
from contextlib import suppress
from importlib.util import resolve_name
from types import CodeType

from . import libraries, syntax


class LateImports:
    """Reads such modules from disk, without running them.

    `record` is told of each module that is found, and says whether it is the user's.
    """

    def __init__(self, record: Callable[[str], bool]) -> None:
        self.sources: dict[str, tuple[str, bytes]] = {}  # Each module's file and its content.
        self._record = record

    def follow(self, code: CodeType, package: str | None) -> None:
        """Read the modules that this code imports, and those that they import in turn."""
        for name in _imported_names(code):
            with suppress(ImportError):
                parts = resolve_name(name, package).split(".")
                for depth in range(len(parts)):
                    self._read(".".join(parts[: depth + 1]))

    def syntax(self) -> list[tuple[str, str]]:
        """Each module's name and normal form."""
        return [(name, syntax.of_module(text)) for name, (_, text) in sorted(self.sources.items())]

    def texts(self) -> list[str]:
        """The modules as the user wrote them."""
        return [source.decode(errors="replace") for _, source in self.sources.values()]

    def _read(self, module: str) -> None:
        if module in self.sources or module == "__main__":
            return
        path = libraries.location(module)
        if not path or not self._record(module):
            return
        file = path / "__init__.py" if path.is_dir() else path
        source = file.read_bytes() if file.exists() else b""
        self.sources[module] = str(file), source
        package = module if path.is_dir() else module.rpartition(".")[0]
        with suppress(SyntaxError):
            self.follow(syntax.compile_quietly(source), package)


def _imported_names(code: CodeType) -> list[str]:
    """Every name that might be a module which this code imports."""
    steps = list(syntax.instructions(code))
    names = set()
    for at, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            level = steps[at - 2].argval
            members = steps[at - 1].argval or ()
            module = "." * level + step.argval
            prefix = f"{module}." if step.argval else module
            names.add(module)
            names.update(prefix + member for member in members)
        elif step.argval in ("import_module", "__import__"):
            constants = (s.argval for s in steps[at : at + 3] if s.opname == "LOAD_CONST")
            names.update(name for name in constants if isinstance(name, str) and name)
    return sorted(names)
