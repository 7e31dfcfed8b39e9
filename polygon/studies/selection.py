"""From SPECs to the pairs of unit and method that a run covers."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any, TypeAlias

from ..errors import InputError, unknown
from ..methods.method import Method, Unavailable
from ..registry import METHODS, UNITS
from ..specs import Configured, Specs, as_list, parse, spell_options, spell_value
from ..tasks.unit import Unit

Pair: TypeAlias = tuple[Configured[Unit], Configured[Method]]
MAX_SETTINGS = 10_000  # Of one method's grid.
MAX_PAIRS = 100_000  # A unit counts once for each size, and a method once for each setting.
# Names that stand for several SPECs.
UNIT_SETS = {"quick": ("cells", "model-a", "model-b", "gaussians", "fried", "hyperplane")}
METHOD_SETS = {
    "quick": ("histogram", "tree", "fisher", "quadratic", "majority", "knn", "ols", "pca", "mean")
}


def pick_units(specs: Specs, sizes: Iterable[int] = ()) -> list[Configured[Unit]]:
    """The units that the SPECs name, each at every one of the sizes if there are any."""
    picks = [UNITS.pick(spec) for spec in _expand(specs, UNIT_SETS, UNITS.all())]
    if sizes := as_list(sizes):
        check_run_size(len(picks) * len(sizes), 1)
        picks = [pick.changed(n=n) for pick in picks for n in sizes]
    return list({pick.label: pick for pick in picks}.values())


def pick_methods(specs: Specs) -> list[Configured[Method]]:
    """A method registered with a grid stands for each setting that its SPEC leaves open."""
    picks: dict[str, Configured[Method]] = {}
    named = as_list(specs) or _available_methods()
    for pick in map(_pick_method, _expand(named, METHOD_SETS, METHODS.all())):
        for home in pick.value.home:
            if home not in UNITS.all():
                problem = unknown("unit", home, UNITS.all())
                raise InputError(f"the home of {pick.value.name}: {problem}")
        grid = _named_grid(pick.value)
        open_keys = [key for key in grid if key not in pick.changes]
        count = prod(len(grid[key]) for key in open_keys)
        if count > MAX_SETTINGS:
            raise InputError(
                f"the grid of method {pick.value.name} has {count:,} settings; the limit is "
                f"{MAX_SETTINGS:,}, so pin some in its SPEC, or tune them within the method"
            )
        check_run_size(1, len(picks) + count)
        for names in product(*(grid[key] for key in open_keys)):
            chosen = dict(zip(open_keys, names, strict=True))
            values = {key: grid[key][name] for key, name in chosen.items()}
            variant = replace(pick, spellings=pick.spellings | chosen).changed(**values)
            picks[variant.label] = variant
    return list(picks.values())


def _available_methods() -> list[str]:
    """The names of all methods, with a warning in place of each that cannot be used here."""
    names = []
    for name in METHODS.all():
        try:
            METHODS.pick(name)
        except Unavailable as error:
            warnings.warn(f"{error}. It is left out.", stacklevel=1)
        else:
            names.append(name)
    return names


def _pick_method(spec: str) -> Configured[Method]:
    """A SPEC can name an object in the method's grid by how it is spelt."""
    name, changes = parse(spec)
    pick = METHODS.pick(name)
    grid = _named_grid(pick.value)
    spellings = {
        key: spell_value(value)
        for key, value in changes.items()
        if spell_value(value) in grid.get(key, ())
    }
    values = {key: grid[key][text] for key, text in spellings.items()}
    return replace(pick, spellings=spellings).changed(**changes | values)


def _named_grid(method: Method) -> dict[str, dict[str, Any]]:
    """For each setting of the grid, its values by their names in a SPEC."""
    return {
        key: dict(zip(spell_options(values), values, strict=True))
        for key, values in method.grid.items()
    }


def one_method(spec: str) -> Configured[Method]:
    """The method of a SPEC that must leave no grid open."""
    picks = pick_methods(spec)
    if len(picks) != 1:
        raise InputError(f"{spec!r} stands for several methods; name one, as in {picks[0].label!r}")
    return picks[0]


def misfit(unit: Unit, method: Method) -> str | None:
    """Why a method cannot run on a unit, if it cannot."""
    if unit.kind != method.kind:
        return f"method {method.name} is for {method.kind}, but unit {unit.name} is {unit.kind}"
    if unit.needs_probabilities and not method.gives_probabilities:
        return f"method {method.name} gives no probabilities, which the {unit.loss} loss needs"
    if method.too_many_classes(unit.known_classes):
        return (
            f"method {method.name} handles two classes only, "
            f"but unit {unit.name} has {unit.known_classes}"
        )
    return None


def pairs(units: Specs, methods: Specs, sizes: Iterable[int] = ()) -> list[Pair]:
    """Each method with the units that suit it. Whatever was named must have a partner."""
    unit_specs = _not_empty(units)
    method_specs = _not_empty(methods)
    picked_units = pick_units(unit_specs, sizes)
    picked_methods = pick_methods(method_specs)
    check_run_size(len(picked_units), len(picked_methods))
    every = list(product(picked_units, picked_methods))
    suitable = [(unit, method) for unit, method in every if not misfit(unit.value, method.value)]
    partnered = {member for pair in suitable for member in pair}
    named = {parse(spec)[0] for spec in unit_specs + method_specs}
    for unit, method in every:
        for member in (method, unit):
            if member not in partnered and (member.value.name in named or not suitable):
                raise InputError(f"{misfit(unit.value, method.value)}; see `polygon list`")
    return suitable


def check_run_size(units: int, methods: int) -> None:
    """Refuse a request that would take the client minutes and gigabytes merely to plan."""
    if units * methods > MAX_PAIRS:
        raise InputError(
            f"this makes {units * methods:,} or more pairs of a unit and a method; the limit for "
            f"one run is {MAX_PAIRS:,}, so name fewer units, sizes or settings"
        )


def _not_empty(specs: Specs) -> list[str]:
    listed = as_list(specs)
    if specs is not None and not listed:
        raise InputError("an empty list selects nothing; leave it out to run all")
    return listed


def _expand(specs: Specs, sets: Mapping[str, tuple[str, ...]], names: Collection[str]) -> list[str]:
    """The SPECs, or all names if there are none, with each set replaced by its members."""
    expanded: list[str] = []
    for spec in as_list(specs) or names:
        if isinstance(spec, str) and spec in sets and spec not in names:
            expanded += sets[spec]
        else:
            expanded.append(spec)
    return expanded
