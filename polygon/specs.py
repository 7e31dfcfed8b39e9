"""SPECs, such as `name` or `name:key=value,...`, and the configured things that they name."""

import ast
import json
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Generic, Protocol, Self, TypeAlias, TypeVar

from .errors import InputError, as_polygon_errors
from .tasks.space import python_scalar

Specs: TypeAlias = str | Iterable[str] | None
MAX_LIST = 10_000  # Of sizes, of SPECs, or of the values of one setting.
_WORDS = {"true": True, "false": False, "none": None, "null": None}
# What Python shows of a function or an object that has no `repr` of its own, and the name in it.
_DEFAULT_REPR = re.compile(r"<(?:function )?(?:[\w<>]+\.)*([\w<>]+)(?: object)? at 0x[0-9a-f]+>")
_AT_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def parse(spec: str) -> tuple[str, dict[str, Any]]:
    """The name in a SPEC, and its settings."""
    if not isinstance(spec, str):
        raise InputError(f"expected a name, not {type(spec).__name__}; register it, then name it")
    name, _, rest = spec.partition(":")
    changes = {}
    for part in _split_settings(rest):
        key, _, text = (word.strip() for word in part.partition("="))
        if not key or not text:
            raise InputError(f"cannot read {spec!r}; write name:key=value,key=value")
        if key in changes:
            raise InputError(f"{spec!r} sets {key} twice")
        changes[key] = _read_value(text)
    return name.strip(), changes


def _split_settings(text: str) -> list[str]:
    """Split at the commas that come before a `key=`, unless they are inside brackets."""
    parts: list[str] = []
    for piece in re.split(r",(?=\s*[\w.-]+\s*=|\s*$)", text):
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


class Configurable(Protocol):
    @property
    def name(self) -> str: ...

    def configure(self, changes: Mapping[str, Any]) -> Self: ...


T = TypeVar("T", bound=Configurable)


@dataclass(frozen=True, eq=False)
class Configured(Generic[T]):
    """A registered thing, the changes that a SPEC asks for, and the `value` that results."""

    registered: T
    changes: dict[str, Any]
    value: T
    spellings: dict[str, str] = field(default_factory=dict)  # Of the changes taken from a grid.

    @classmethod
    def unchanged(cls, registered: T) -> "Configured[T]":
        return cls(registered, {}, registered)

    @property
    def spelt_changes(self) -> dict[str, Any]:
        """The changes, with each object from a grid given by its name."""
        return self.changes | self.spellings

    @property
    def label(self) -> str:
        """Its SPEC."""
        return spell(self.registered.name, self.spelt_changes)

    def changed(self, **changes: Any) -> "Configured[T]":
        """The same thing with further changes."""
        merged = self.changes | {key: python_scalar(value) for key, value in changes.items()}
        with as_polygon_errors():
            value = self.registered.configure(merged)
        return Configured(self.registered, merged, value, self.spellings)


def as_list(given: Any) -> list[Any]:
    """None, one value or several, as a list. An ensemble can be iterated, but is one value."""
    if isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "fit"):
        values = list(islice(given, MAX_LIST + 1))  # A range or a generator may be endless.
        if len(values) > MAX_LIST:
            raise InputError(f"{reprlib.repr(given)} has over {MAX_LIST:,} values; give fewer")
        return [python_scalar(value) for value in values]
    if given is None:
        return []
    return [given]
