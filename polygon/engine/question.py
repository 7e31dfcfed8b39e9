"""What a job sets out to find, and the record that says so in the store."""

from dataclasses import dataclass, field
from typing import Any

from ..methods.method import Method
from ..records import Json, RunStamp, Score
from ..specs import Configured, spell, spell_value
from ..tasks.unit import Unit
from .options import Options
from .plan import Plan
from .series import short_hash
from .versions import Code, Version


@dataclass(frozen=True)
class Question:
    """A study of a method on a unit. A `subject` is the rival or estimator that it is about."""

    study: str
    unit: Configured[Unit]
    method: Configured[Method]
    base_level: str = ""
    base_version: Version | str = ""
    subject: str = ""
    subject_version: Version | str = ""
    details: Json = field(default_factory=dict)  # What is known before any replicate.
    rivals: tuple[Version, ...] = ()  # Their versions, if the subject is several methods.

    def unanswered(self, stamp: RunStamp, plan: Plan, options: Options) -> Score:
        """Its record until its job ends. Behaviour must have been checked, as that sets tags."""
        unit = self.unit.value
        method = self.method.value
        shipments = plan.packer.law(unit), plan.packer.method(method)
        offered, used = plan.versions.of_grid(self.method)
        return Score(
            **vars(stamp),
            study=self.study,
            subject=self.subject,
            subject_version=str(self.subject_version),
            unit=unit_label(self.unit),
            unit_name=unit.name,
            unit_settings=_storable(unit.describe(), self.unit.changes),
            unit_version=plan.versions.of_board(self.unit),
            kind=unit.kind,
            loss=unit.loss,
            n=unit.n,
            scale=unit.loss_scale,
            base_level=self.base_level,
            base_version=str(self.base_version),
            method=self.method.label,
            method_name=method.name,
            method_settings=_storable(method.learner.settings(), self.method.spelt_changes),
            method_version=str(plan.versions.of_configured(self.method)),
            method_code=str(plan.versions.of_method(self.method.registered)),
            depends_on=self._depends_on(),
            grid_offered=offered,
            grid_used=used,
            build=short_hash([shipment.fingerprint for shipment in shipments]),
            home=unit.name in method.home,
            seed=options.seed,
            precision=options.search_precision,
            irreproducible=self.irreproducible(plan),
            details=self.details,
        )

    def methods(self, plan: Plan) -> list[Code]:
        """The methods that it is about: its own and any rival, but not a base level."""
        codes = [plan.versions.of_method(self.method.registered).code]
        if isinstance(self.subject_version, Version) and self.subject_version.code.what == "method":
            codes.append(self.subject_version.code)
        return codes + [version.code for version in self.rivals]

    def _depends_on(self) -> dict[str, str]:
        """The versions of the registered methods and functions that are its base level or rival."""
        versions = self.base_version, self.subject_version, *self.rivals
        codes = [version.code for version in versions if isinstance(version, Version)]
        return {c.title: str(c.version) for c in codes if c.what in ("method", "base level")}

    def irreproducible(self, plan: Plan) -> str | None:
        """The first of its unit, method, base level and subject that is not reproducible."""
        versions = (
            plan.versions.of_unit(self.unit.registered),
            plan.versions.of_method(self.method.registered),
            self.base_version,
            self.subject_version,
            *self.rivals,
        )
        for version in versions:
            if isinstance(version, Version) and not version.code.reproducible:
                return version.code.title
        return None


def unit_label(unit: Configured[Unit]) -> str:
    """The unit's SPEC without its base level, which has a column of its own."""
    changes = {key: value for key, value in unit.changes.items() if key != "base"}
    return spell(unit.value.name, changes)


def _storable(settings: Json, changes: Json) -> Json:
    """The settings that JSON can hold, and as text any others that a SPEC has changed."""
    as_text = {key: spell_value(value) for key, value in changes.items() if key in settings}
    return as_text | {key: value for key, value in settings.items() if _is_scalar(value)}


def _is_scalar(value: Any) -> bool:
    is_nan = isinstance(value, float) and value != value
    return isinstance(value, int | float | str | None) and not is_nan
