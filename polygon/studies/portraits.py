"""What a figure of one distribution shows: a sample, the truth and some rules, on a slice.

Users' code runs in this process, as in `replay`. No symmetry is applied, so that the sample lies
on the picture.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ..engine.packing import Packer
from ..engine.versions import unit_digest
from ..errors import InputError
from ..measures.blocks import build_distribution
from ..measures.excess import excess_risk
from ..methods.method import Method
from ..records import Json, Score
from ..registry import UNITS
from ..search.source import point_key
from ..tasks.arrays import Array, decide
from ..tasks.distribution import Distribution
from ..tasks.errors import UnitError
from ..tasks.samples import Draw
from ..tasks.simulators.simulator import Simulator
from ..tasks.space import grid
from ..tasks.unit import Unit
from ..workers.shipping import unpacked
from .slices import Function, Slice, slice_through

PIXELS = 120
_SAMPLES = 7  # Of which the one with the middle margin is shown.
_MOST_ROWS = 400


@dataclass(frozen=True)
class Portrait:
    """`truth` is P(y = 1), the likeliest of more classes, or the mean of y; None if unknown."""

    slice: Slice
    places: Array  # The sample's rows, projected on the slice.
    y: Array
    classes: int
    truth: Array | None
    rules: dict[str, Array]  # Their labels or numbers. A method that fails has none.


def registered_unit(score: Score) -> Unit | None:
    """The unit of a score, if the one registered under its name is that very version."""
    try:
        chosen = UNITS.pick(score.unit.removesuffix(f" ({score.unit_version})"))
    except (InputError, UnitError):
        return None
    is_same = unit_digest(chosen.registered) == score.law_version.partition("+")[0]
    return chosen.value if is_same else None


def portrait_at(unit: Unit, point: Json, seed: int, pixels: int = PIXELS) -> Portrait:
    """One distribution of a unit, with its first sample."""
    distribution = unit.distribution(point)
    draw = replace(unit, literal=True).draw(distribution, point, seed, range(1))
    return _portrait(distribution, draw, {}, pixels)


def portrait_of(unit: Unit, methods: Mapping[str, Method], seed: int) -> Portrait:
    """A typical sample of a pinned unit, and what each method makes of it.

    The first two methods are the one in question and its best rival.
    """
    (point,) = grid(unit.space)
    packer = Packer()
    shipments = [packer.law(replace(unit, literal=True)), *map(packer.method, methods.values())]
    with unpacked(*shipments) as (law, *learners), threadpool_limits(1):
        distribution = build_distribution(law, point_key(point))
        draws = [law.draw(distribution, point, seed, range(r, r + 1)) for r in range(_SAMPLES)]
        draw = _typical(draws, *learners[:2])
        predictors: dict[str, Function] = {}
        for label, learner in zip(methods, learners, strict=True):
            with suppress(Exception):  # It has passed many other samples; its panel says so.
                predictors[label] = partial(_predicted, learner.fit(draw.samples).predict)
        return _portrait(distribution, draw, predictors, PIXELS)


def _portrait(
    distribution: Distribution, draw: Draw, predictors: Mapping[str, Function], pixels: int
) -> Portrait:
    X = draw.samples.X[0, :_MOST_ROWS]
    y = draw.samples.y[0, :_MOST_ROWS]
    truth = None if isinstance(distribution, Simulator) else partial(_truth, distribution)
    functions = [truth] if truth else list(predictors.values())
    cut = slice_through(distribution, draw.samples.layout, X, y, functions, pixels)
    rules = {label: cut.values_of(predict) for label, predict in predictors.items()}
    return Portrait(
        slice=cut,
        places=np.nan_to_num(X) @ cut.directions.T,
        y=y,
        classes=distribution.classes,
        truth=cut.values_of(truth) if truth else None,
        rules={label: values for label, values in rules.items() if values is not None},
    )


def _typical(draws: Sequence[Draw], method: Method, rival: Method) -> Draw:
    margins = {}
    for index, draw in enumerate(draws):
        with suppress(Exception):
            own, theirs = (np.sum(excess_risk(draw, one)["excess"]) for one in (method, rival))
            margins[index] = theirs - own
    ranked = sorted(margins, key=margins.__getitem__) or [0]
    return draws[ranked[len(ranked) // 2]]


def _predicted(predict: Callable[[Array], Array], X: Array) -> Array:
    answers = predict(X[None])[0]
    return decide(answers) if answers.ndim == 2 else answers


def _truth(distribution: Distribution, X: Array) -> Array:
    truth = distribution.truth(X[None])
    if not distribution.classes:
        return np.asarray(truth.mean[0])
    return np.asarray(truth[0, :, 1] if distribution.classes == 2 else decide(truth[0]))
