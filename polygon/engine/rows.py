"""The columns of `scores/` that say what a result is about."""

from typing import Any

from ..methods.method import Method
from ..results_store.store import Row
from ..specs import Configured, spell, spell_value
from ..tasks.unit import Unit
from .plan import Plan
from .series import short_hash
from .versions import Version


def unit_label(unit: Configured[Unit]) -> str:
    """The unit's SPEC without its base level, which has a column of its own."""
    return spell(unit.value.name, {k: v for k, v in unit.changes.items() if k != "base"})


def describe(unit: Configured[Unit], method: Configured[Method], plan: Plan) -> Row:
    """The columns for a unit and a method. Versions stay objects until `settle` is called."""
    parcels = plan.packer.law(unit.value), plan.packer.method(method.value)
    return {
        "unit": unit_label(unit),
        "unit_name": unit.value.name,
        "unit_settings": _plain(unit.value.describe(), unit.changes),
        "unit_version": plan.versions.of_unit(unit.registered),
        "kind": unit.value.kind,
        "loss": unit.value.loss,
        "n": unit.value.n,
        "scale": unit.value.loss_scale,
        "method": method.label,
        "method_name": method.value.name,
        "method_settings": _plain(method.value.learner.settings(), method.spelt_changes),
        "method_version": plan.versions.of_configured(method),
        "method_code": plan.versions.of_method(method.registered),
        **plan.versions.grid_columns(method),
        "build": short_hash([parcel.fingerprint for parcel in parcels]),
        "home": unit.value.name in method.value.home,
    }


def settle(row: Row) -> Row:
    """The row with its versions as text, and naming any of its code that is not reproducible."""
    versions = {name: value for name, value in row.items() if isinstance(value, Version)}
    codes = [version.code for version in versions.values()]
    marked = next((f"{code.what} {code.name}" for code in codes if not code.reproducible), None)
    texts = {name: str(version) for name, version in versions.items()}
    return row | texts | {"irreproducible": marked}


def _plain(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """The settings that JSON can hold, and as text any others that a SPEC has changed."""
    plain = {
        key: value
        for key, value in settings.items()
        if value is None or (isinstance(value, int | float | str) and value == value)
    }
    return {k: spell_value(v) for k, v in changes.items() if k in settings} | plain
