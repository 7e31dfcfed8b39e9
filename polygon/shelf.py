"""Registries of named things, and the SPECs that pick from them: `name` or `name:key=value,...`."""

import ast
import json
import pkgutil
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module, metadata
from typing import Any, Generic, Protocol, Self, TypeAlias, TypeVar

from .errors import InputError, unknown
from .tasks.errors import UnitError
from .tasks.space import plain

Specs: TypeAlias = str | Iterable[str] | None
importing: list[str] = []  # The files and plugins that are being loaded.
_WORDS = {"true": True, "false": False, "none": None, "null": None}
# What Python shows of a function or an object that has no `repr` of its own, and the name in it.
_DEFAULT_REPR = re.compile(r"<(?:function )?(?:[\w<>]+\.)*([\w<>]+)(?: object)? at 0x[0-9a-f]+>")
_AT_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def parse(spec: str) -> tuple[str, dict[str, Any]]:
    if not isinstance(spec, str):
        raise InputError(f"expected a name, not {type(spec).__name__}; register it, then name it")
    name, _, rest = spec.partition(":")
    changes = {}
    for part in _split_settings(rest):
        key, _, text = map(str.strip, part.partition("="))
        if not key or not text:
            raise InputError(f"cannot read {spec!r}; write name:key=value,key=value")
        if key in changes:
            raise InputError(f"{spec!r} sets {key} twice")
        changes[key] = _read_value(text)
    return name.strip(), changes


def _split_settings(text: str) -> list[str]:
    """Split at the commas that come before a `key=`, unless they are inside brackets."""
    parts: list[str] = []
    for piece in re.split(r",(?=\s*[\w-]+\s*=|\s*$)", text):
        if parts and _open_brackets(parts[-1]) > 0 and _open_brackets(text) == 0:
            parts[-1] += f",{piece}"
        elif piece.strip():
            parts.append(piece)
    return parts


def _open_brackets(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def _read_value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text


def spell(name: str, changes: Mapping[str, Any]) -> str:
    """The SPEC that `parse` reads back as these."""
    parts = [f"{key}={spell_value(value)}" for key, value in changes.items()]
    return f"{name}:{','.join(parts)}" if parts else name


def spell_value(value: Any) -> str:
    """A value as it stands in a SPEC, alike in every process."""
    if isinstance(value, float):
        return repr(float(value))
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, str):
        return value
    if isinstance(value, set | frozenset) and value:
        return "{" + ", ".join(sorted(map(repr, value))) + "}"
    if callable(value) and hasattr(value, "__name__"):
        return str(value.__name__)
    text = " ".join(repr(value).split())
    return _AT_ADDRESS.sub("", _DEFAULT_REPR.sub(r"\1", text))


def is_literal(value: Any) -> bool:
    """Whether a SPEC can spell the value out. Any other value is an object, and may hold code."""
    if type(value) in (tuple, list, set):
        return all(map(is_literal, value))
    if type(value) is dict:
        return all(map(is_literal, value.items()))
    return type(value) in (type(None), bool, int, float, str)


def spell_options(options: Sequence[Any]) -> list[str]:
    """A name for each value of a grid. Objects that are spelt alike are numbered by position."""
    texts = [spell_value(option) for option in options]
    counts = Counter(texts)
    return [
        text if counts[text] == 1 or is_literal(option) else f"{text}#{position}"
        for position, (text, option) in enumerate(zip(texts, options, strict=True), 1)
    ]


@contextmanager
def as_input_error() -> Iterator[None]:
    """`tasks` cannot import our error, so its own is turned into ours where users meet it."""
    try:
        yield
    except UnitError as error:
        raise InputError(error) from None


class Configurable(Protocol):
    @property
    def name(self) -> str: ...

    def configure(self, changes: Mapping[str, Any]) -> Self: ...


T = TypeVar("T", bound=Configurable)


@dataclass(frozen=True, eq=False)
class Pick(Generic[T]):
    """A registered thing with the changes that a SPEC asks for."""

    registered: T
    changes: dict[str, Any]
    value: T
    spellings: dict[str, str] = field(default_factory=dict)  # Of the changes taken from a grid.

    @property
    def spelt_changes(self) -> dict[str, Any]:
        return self.changes | self.spellings

    @property
    def label(self) -> str:
        return spell(self.registered.name, self.spelt_changes)

    def changed(self, **changes: Any) -> "Pick[T]":
        merged = self.changes | {key: plain(value) for key, value in changes.items()}
        with as_input_error():
            return Pick(self.registered, merged, self.registered.configure(merged), self.spellings)


class Shelf(Generic[T]):
    """Built-in entries come from every public module of `package`; others from users."""

    def __init__(self, what: str, package: str | None = None) -> None:
        self.what, self._package = what, package
        self.built_in: dict[str, T] = {}
        self.users: dict[str, T] = {}
        self.origins: dict[str, str] = {}  # Whether a loaded file registered it, or the program.

    def add(self, entry: T, *, replace: bool = False) -> None:
        name = entry.name
        self.check_name(name)
        self._stock()
        if name in self.built_in:
            raise InputError(f"{name!r} is a built-in {self.what}; choose another name")
        # Running a notebook's cell again is no mistake.
        if name in self.users and not (replace or hasattr(sys, "ps1")):
            raise InputError(
                f"a {self.what} named {name!r} is already registered; "
                "choose another name, or pass replace=True"
            )
        self.users[name] = entry
        self.origins[name] = "loaded" if importing else "program"

    def check_name(self, name: Any) -> None:
        if not isinstance(name, str) or not name or name != name.strip() or ":" in name:
            raise InputError(
                f"a {self.what} needs a name first: text without ':' or outer spaces, not {name!r}"
            )

    def all(self) -> dict[str, T]:
        self._stock()
        _load_plugins()
        return self.built_in | self.users

    def pick(self, spec: str) -> Pick[T]:
        name, changes = parse(spec)
        if name not in (entries := self.all()):
            raise unknown(self.what, name, entries)
        return Pick(entries[name], {}, entries[name]).changed(**changes)

    def _stock(self) -> None:
        if self._package:
            _import_all(self._package)


def as_list(given: Any) -> list[Any]:
    """None, one value or several, as a list. An ensemble can be iterated, but is one value."""
    if isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "fit"):
        return [plain(value) for value in given]
    return [] if given is None else [given]


@cache
def _import_all(package: str) -> None:
    for module in pkgutil.iter_modules(import_module(package).__path__):
        if not module.name.startswith("_"):
            import_module(f"{package}.{module.name}")


@cache
def _load_plugins() -> None:
    for plugin in metadata.entry_points(group="polygon"):
        importing.append(plugin.value)
        try:
            if callable(loaded := plugin.load()) and plugin.attr:
                loaded()
        except Exception as error:
            raise InputError(
                f"the plugin {plugin.name!r} ({plugin.value}) raised {error!r}; fix or uninstall it"
            ) from error
        finally:
            importing.pop()
