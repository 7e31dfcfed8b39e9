"""What a discovery is asked about: its rivals and families, and the units that it finds."""

from collections.abc import Sequence

from .. import defaults
from ..catalogue.wide.common import Described, counted, listed
from ..errors import InputError
from ..methods.method import Method
from ..registry import UNITS
from ..specs import Configured, Specs, as_list, spell_value
from ..tasks.lattice import settings_for
from ..tasks.space import Point, Space, free, grid, is_wide, plain_value, position_of
from ..tasks.unit import Unit
from .selection import misfit, pick_methods, pick_units

_MOST_MENTIONED = 8  # Parameters, in the sentence on a user's distribution.


def pick_rivals(method: Configured[Method], against: Specs) -> list[Configured[Method]]:
    """Those that are named, or else the usual ones of the method's kind, but for itself."""
    if against is None:
        usual = defaults.RIVALS[method.value.kind]
        return pick_methods([name for name in usual if name != method.label])
    if not (named := as_list(against)):
        raise InputError("an empty list names no rival; leave it out to take the usual ones")
    return pick_methods(named)


def pick_families(
    methods: Sequence[Configured[Method]], specs: Specs, n: int | None, dim: int | None
) -> list[Configured[Unit]]:
    """Those that are named, or else the wide families of the first method's kind."""
    kind = methods[0].value.kind
    UNITS.all()
    named = as_list(specs) or [name for name, unit in UNITS.unlisted.items() if unit.kind == kind]
    changes = {name: value for name, value in {"n": n, "dim": dim}.items() if value is not None}
    families = [unit.changed(**changes) for unit in pick_units(named)]
    for family in families:
        for method in methods:
            if problem := misfit(family.value, method.value):
                raise InputError(problem)
        if family.value.loss != families[0].value.loss:
            raise InputError(
                f"{families[0].label} and {family.label} have different losses, so their margins "
                "cannot be compared; search them one at a time"
            )
    return families


def pinned(family: Configured[Unit], point: Point) -> Configured[Unit]:
    """The unit that holds one distribution of a family, under a short SPEC."""
    space = family.registered.space
    replaced = {*space, "at"} - family.registered.domains.keys()
    settings = {name: value for name, value in family.changes.items() if name not in replaced}
    return Configured.unchanged(family.registered).changed(**settings, **settings_for(space, point))


def describe(unit: Configured[Unit], searched: Space) -> str:
    """A sentence on what marks out a pinned unit among those of the space that was `searched`."""
    (point,) = grid(unit.value.space)
    if unit.value.revision:  # A user's code runs in workers only.
        distribution = unit.value.distribution(point)
        if isinstance(distribution, Described):
            return distribution.sentence()
    axes = free(searched)
    if not is_wide(searched):
        values = listed([f"{name} = {spell_value(point[name])}" for name in axes])
        return f"Where {values}." if values else "The family's one distribution."

    def distance(name: str) -> float:
        axis = axes[name]
        return abs(position_of(axis, point[name]) - position_of(axis, plain_value(axis)))

    marked = sorted(filter(distance, axes), key=distance, reverse=True)
    if not marked:
        return f"All {len(axes)} parameters are plain."
    phrases = [f"{name} = {spell_value(point[name])}" for name in marked[:_MOST_MENTIONED]]
    if len(marked) > _MOST_MENTIONED:
        phrases.append(counted(len(marked) - _MOST_MENTIONED, "smaller change"))
    plain = len(axes) - len(marked)
    return f"Marked by {listed(phrases)}; plain in {plain} of {len(axes)} parameters."
