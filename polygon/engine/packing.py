"""Packing units, methods and measures for workers.

A shipment's fingerprint says when its replicates may be reused. It is no part of a version.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..methods.method import Method
from ..tasks.unit import Unit
from ..workers.errors import ShippingError
from ..workers.shipping import Shipment, pack

# What a replicate depends on, besides its own unit, method and measure.
_CORE = ("numpy", "scipy", "polygon.tasks", "polygon.methods", "polygon.measures")
_SHARING_BYTES = 1_000_000


class Packer:
    """Packs each value once, without the fields that have no bearing on its results."""

    def __init__(self) -> None:
        self._packed: dict[Any, tuple[Any, Shipment]] = {}
        self.sources: dict[str, str] = {}

    @property
    def shipments(self) -> list[Shipment]:
        return [shipment for _, shipment in self._packed.values()]

    def law(self, unit: Unit) -> Shipment:
        """The unit as replicates know it: no range of a parameter or scale changes one."""
        blanks = {"base": "bayes", "space": {}, "domains": {}, "scale": 1.0}
        blanks |= {"exposes": "", "meanings": {}}
        what = f"unit {unit.name}"
        return _in_family(self.pack(what, unit, (), **blanks), what)

    def method(self, method: Method) -> Shipment:
        blanks = {"domains": {}, "grid": {}, "home": (), "summary": ""}
        what = f"method {method.name}"
        shipment = _in_family(self.pack(what, method, method.uses, **blanks), what)
        if source := method.foreign_source:
            self.sources[what] = source
            return replace(shipment, has_user_code=True)
        return shipment

    def pack(self, what: str, value: Any, uses: Sequence[str] = (), **blanks: Any) -> Shipment:
        key = id(value), *blanks
        if key not in self._packed:
            with refusing_unshippable(what):
                shipment = pack(replace(value, **blanks) if blanks else value, [*_CORE, *uses])
            self._packed[key] = value, shipment
            if shipment.source:
                self.sources[what] = shipment.source
        return self._packed[key][1]


def _in_family(shipment: Shipment, family: str) -> Shipment:
    """Let the settings of a unit or method share a child, unless their copies would fill it."""
    if len(shipment.payload) > _SHARING_BYTES:
        return shipment
    return replace(shipment, family=family)


@contextmanager
def refusing_unshippable(what: str) -> Iterator[None]:
    """Report something that cannot be pickled as bad input."""
    try:
        yield
    except ShippingError as error:
        raise InputError(
            f"{what} cannot be sent to workers ({error}); "
            "open files, locks and connections inside the function that uses them"
        ) from error
