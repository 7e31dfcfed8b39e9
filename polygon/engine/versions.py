"""Versions: what a row of the leaderboard is about.

What is built in has a declared revision, such as `r1`. A user's code has a digest of that code
alone, so no upgrade changes it. A tag after a `+` tells apart the ways in which the same code has
behaved, as before and after an edit of its data file.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..methods.method import Method
from ..records import Json, RunRecord
from ..specs import Configured, is_literal
from ..tasks.own_losses import OwnLoss
from ..tasks.unit import Unit
from ..workers.fingerprint import code_digest
from .packing import refusing_unshippable

DIGITS = 12


@dataclass(eq=False)
class Code:
    """A unit, method, base level or risk estimator as registered, and how it behaves now."""

    what: str
    name: str
    digest: str
    is_users: bool
    # What runs have recorded of each of its tags, the latest first. A unit's law is recorded.
    stored: dict[str, Json] = field(default_factory=dict)
    tag: str = ""
    law: Json = field(default_factory=dict)
    reproducible: bool = True

    @property
    def title(self) -> str:
        return f"{self.what} {self.name}"

    @property
    def key(self) -> str:
        return f"{self.title} {self.digest}"

    @property
    def version(self) -> "Version":
        return Version(self, self.digest)


@dataclass(frozen=True)
class Version:
    """A digest with its code's tag. Its text is final only once behaviour has been checked."""

    code: Code
    digest: str

    def __str__(self) -> str:
        return f"{self.digest}+{self.code.tag}" if self.code.tag else self.digest


class Versions:
    """The versions of all that a run uses. `runs` are the store's, the latest last."""

    def __init__(self, runs: Sequence[RunRecord]) -> None:
        self._runs = runs
        self._codes: dict[str, Code] = {}
        self._digests: dict[int, tuple[Any, str]] = {}

    def of_unit(self, unit: Unit) -> Version:
        """The version of a registered unit, whichever settings a SPEC gives it."""
        if id(unit) not in self._digests:
            self._digests[id(unit)] = unit, unit_digest(unit)
        return self._version("unit", unit.name, self._digests[id(unit)][1], not unit.revision)

    def of_board(self, unit: Configured[Unit]) -> str:
        """The unit's version, and after a slash that of its loss if it is a user's."""
        version = str(self.of_unit(unit.registered))
        loss = unit.value.own_loss
        return f"{version}/{_loss_version(loss)}" if loss else version

    def of_method(self, method: Method) -> Version:
        """The version of a registered method, whichever settings a SPEC gives it."""
        if method.revision:
            return self._version("method", method.name, f"r{method.revision}", is_users=False)
        what = f"method {method.name}"
        return self._version("method", method.name, self._of_users_method(what, method), True)

    def _of_users_method(self, what: str, method: Method) -> str:
        parts: tuple[Any, ...] = (
            self._of_object(what, method.learner.given),
            method.kind,
            method.version,
        )
        if method.frame:
            parts += ("frame",)
        if fallback := method.fallback:
            code = fallback.revision or self._of_users_method(what, fallback)
            parts += (fallback.name, code, fallback.learner.settings())
        return _digest(what, parts)

    def of_configured(self, method: Configured[Method]) -> Version:
        """The version of a method with its settings, which may be objects from its grid."""
        version = self.of_method(method.registered)
        if not version.code.is_users:
            return version
        what = f"method {method.label}"
        defaults = method.registered.learner.settings()
        digests = {key: self._of_object(what, value) for key, value in method.changes.items()}
        changed = [
            (key, digest)
            for key, digest in sorted(digests.items())
            if digest != self._of_object(what, defaults.get(key))
        ]
        if not changed:
            return version
        return Version(version.code, _digest(what, (version.digest, changed)))

    def of_function(self, what: str, name: str, function: Any) -> Version:
        """The version of a user's base level or risk estimator."""
        return self._version(what, name, self._of_object(f"{what} {name}", function), True)

    def of_grid(self, method: Configured[Method]) -> tuple[list[str], list[str]]:
        """The digests of the objects in the method's grid, and of those that it is set to."""

        def digests(values: list[Any]) -> list[str]:
            objects = [value for value in values if not is_literal(value)]
            return [self._of_object(f"method {method.label}", value) for value in objects]

        offered = [value for values in method.registered.grid.values() for value in values]
        used = [method.changes[key] for key in method.spellings]
        return digests(offered), digests(used)

    def record(self) -> Json:
        """What later runs need in order to recognise these versions."""
        return {
            code.key: {"tag": code.tag, "law": code.law}
            for code in self._codes.values()
            if code.is_users or code.tag
        }

    def _of_object(self, what: str, value: Any) -> str:
        if id(value) not in self._digests:
            self._digests[id(value)] = value, _digest(what, value)
        return self._digests[id(value)][1]

    def _version(self, what: str, name: str, digest: str, is_users: bool) -> Version:
        code = Code(what, name, digest, is_users)
        if code.key not in self._codes:
            for run in reversed(self._runs):
                if recorded := run.behaviour.get(code.key):
                    law = code.stored.get(recorded["tag"], {})
                    code.stored[recorded["tag"]] = recorded["law"] | law
            code.tag = next(iter(code.stored), "")
            self._codes[code.key] = code
        return self._codes[code.key].version


def unit_digest(unit: Unit) -> str:
    """A registered unit's version, without the tag."""
    if unit.revision:
        return f"r{unit.revision}"
    law = unit.family, unit.kind, unit.space, unit.settings, unit.n, unit.loss, unit.literal
    return _digest(f"unit {unit.name}", (law, unit.version))


def _loss_version(loss: OwnLoss) -> str:
    """A digest of the loss's code, with a tag made of what a function gives for fixed rows."""
    code = loss.function, loss.matrix, loss.kind, loss.probabilities, loss.version
    digest = _digest(f"loss {loss.name}", code)
    if not loss.behaviour:
        return digest
    rounded = " ".join(f"{value:.6g}" for value in loss.behaviour)
    return f"{digest}+{hashlib.sha256(rounded.encode()).hexdigest()[:6]}"


def _digest(what: str, value: Any) -> str:
    with refusing_unshippable(what):
        return code_digest(value)[:DIGITS]
