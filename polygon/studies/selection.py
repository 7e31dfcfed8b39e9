"""From SPECs to the pairs of unit and method that a run covers."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from ..registry import UNITS
from ..errors import InputError, unknown
from ..methods.method import Method
from ..registry import METHODS
from ..specs import Configured, Specs, as_list, parse, spell_options, spell_value
from ..tasks.losses import LOSSES
from ..tasks.unit import Unit

# Names that stand for several SPECs.
UNIT_SETS = {"quick": ("cells", "model-a", "model-b", "gaussians", "fried", "hyperplane")}
METHOD_SETS = {
    "quick": ("histogram", "tree", "fisher", "quadratic", "majority", "knn", "ols", "pca", "mean")
}


def pick_units(specs: Specs, sizes: Iterable[int] = ()) -> list[Configured[Unit]]:
    picks = [UNITS.pick(spec) for spec in _expand(specs, UNIT_SETS, UNITS.all())]
    if sizes := as_list(sizes):
        picks = [pick.changed(n=n) for pick in picks for n in sizes]
    return list({pick.label: pick for pick in picks}.values())


def pick_methods(specs: Specs) -> list[Configured[Method]]:
    """A method registered with a grid stands for each setting that its SPEC leaves open."""
    picks = {}
    for pick in map(_pick_method, _expand(specs, METHOD_SETS, METHODS.all())):
        for home in set(pick.value.home) - UNITS.all().keys():
            raise InputError(f"the home of {pick.value.name}: {unknown('unit', home, UNITS.all())}")
        grid = _named_grid(pick.value)
        open_keys = [key for key in grid if key not in pick.changes]
        for names in product(*(grid[key] for key in open_keys)):
            chosen = dict(zip(open_keys, names, strict=True))
            values = {key: grid[key][name] for key, name in chosen.items()}
            variant = replace(pick, spellings=pick.spellings | chosen).changed(**values)
            picks[variant.label] = variant
    return list(picks.values())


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
    picks = pick_methods(spec)
    if len(picks) != 1:
        raise InputError(f"{spec!r} stands for several methods; name one, as in {picks[0].label!r}")
    return picks[0]


def misfit(unit: Unit, method: Method) -> str | None:
    """Why a method cannot run on a unit, if it cannot."""
    if unit.kind != method.kind:
        return f"method {method.name} is for {method.kind}, but unit {unit.name} is {unit.kind}"
    if LOSSES[unit.loss].probabilities and not method.gives_probabilities:
        return f"method {method.name} gives no probabilities, which the {unit.loss} loss needs"
    if method.too_many_classes(unit.known_classes):
        return (
            f"method {method.name} handles two classes only, "
            f"but unit {unit.name} has {unit.known_classes}"
        )
    return None


def pairs(
    units: Specs, methods: Specs, sizes: Iterable[int] = ()
) -> list[tuple[Configured[Unit], Configured[Method]]]:
    """Each method with the units that suit it. Whatever was named must have a partner."""
    given, units, methods = (units, methods), as_list(units), as_list(methods)
    if (given[0] is not None and not units) or (given[1] is not None and not methods):
        raise InputError("an empty list selects nothing; leave it out to run all")
    every = list(product(pick_units(units, sizes), pick_methods(methods)))
    fitting = [(unit, method) for unit, method in every if not misfit(unit.value, method.value)]
    partnered = {pick for pair in fitting for pick in pair}
    named = {parse(spec)[0] for spec in units + methods}
    for unit, method in every:
        for pick in (method, unit):
            if pick not in partnered and (pick.value.name in named or not fitting):
                raise InputError(f"{misfit(unit.value, method.value)}; see `polygon list`")
    return fitting


def _expand(specs: Specs, sets: Mapping[str, tuple[str, ...]], names: Iterable[str]) -> list[str]:
    listed, free = as_list(specs) or list(names), sets.keys() - names
    return [s for spec in listed for s in (sets[spec] if spec in [*free] else [spec])]
