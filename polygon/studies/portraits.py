"""What a figure of one distribution shows: a sample, the truth and some rules, on a slice.

The methods are fitted in this process, as in `replay`.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ..catalogue.wide.common import Described
from ..engine.packing import Packer
from ..measures.blocks import build_distribution
from ..measures.excess import excess_risk
from ..methods.method import Method
from ..search.source import point_key
from ..tasks.arrays import Array, decide
from ..tasks.distribution import NARROW, Distribution
from ..tasks.samples import Draw
from ..tasks.simulators.simulator import Simulator
from ..tasks.space import grid
from ..tasks.unit import Unit
from ..workers.shipping import unpacked

_PIXELS = 120
_SAMPLES = 7  # Of which the one with the middle margin is shown.
_MOST_ROWS = 400


@dataclass(frozen=True)
class Slice:
    """The line or plane through `origin` along orthonormal `directions`."""

    origin: Array
    directions: Array
    names: list[str]
    ticks: list[Array]  # Along each direction.

    @property
    def inputs(self) -> Array:
        places = np.stack(np.meshgrid(*self.ticks), -1).reshape(-1, len(self.ticks))
        return np.asarray(self.origin + places @ self.directions)

    def shaped(self, values: Array) -> Array:
        return values.reshape([len(ticks) for ticks in reversed(self.ticks)])


@dataclass(frozen=True)
class Portrait:
    """`truth` is P(y = 1), the likeliest of more classes, or the mean of y; None if unknown."""

    slice: Slice
    places: Array  # The sample's rows, projected on the slice.
    y: Array
    classes: int
    truth: Array | None
    rules: dict[str, Array]  # Their labels or numbers. A method that fails has none.


def portrait_of(unit: Unit, methods: Mapping[str, Method], seed: int) -> Portrait:
    """A typical sample of a pinned unit, and what each method makes of it.

    The first two methods are the one in question and its best rival. No symmetry is applied, so
    that the sample lies on the picture.
    """
    (point,) = grid(unit.space)
    packer = Packer()
    shipments = [packer.law(replace(unit, literal=True)), *map(packer.method, methods.values())]
    with unpacked(*shipments) as (law, *learners), threadpool_limits(1):
        distribution = build_distribution(law, point_key(point))
        draws = [law.draw(distribution, point, seed, range(r, r + 1)) for r in range(_SAMPLES)]
        draw = _typical(draws, *learners[:2])
        predictors = {}
        for label, learner in zip(methods, learners, strict=True):
            with suppress(Exception):  # It has passed many other samples; its panel says so.
                predictors[label] = partial(_predicted, learner.fit(draw.samples).predict)

        X = draw.samples.X[0, :_MOST_ROWS]
        truth = None if isinstance(distribution, Simulator) else partial(_truth, distribution)
        cut = _slice(distribution, draw, X, [truth] if truth else list(predictors.values()))
        rules = {label: _on(cut, predict) for label, predict in predictors.items()}
        return Portrait(
            slice=cut,
            places=np.nan_to_num(X) @ cut.directions.T,
            y=draw.samples.y[0, :_MOST_ROWS],
            classes=distribution.classes,
            truth=_on(cut, truth) if truth else None,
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


def _on(cut: Slice, function: Callable[[Array], Array]) -> Array | None:
    """A user's law or rule need not be defined between its inputs."""
    try:
        return cut.shaped(function(cut.inputs))
    except Exception:
        return None


def _slice(
    distribution: Distribution, draw: Draw, X: Array, functions: Sequence[Callable[[Array], Array]]
) -> Slice:
    """Along the family's own plane, or the two inputs that matter most; the rest at the middle."""
    middle = np.nanquantile(X, 0.5, axis=0, method="lower")
    layout = draw.samples.layout
    plane = distribution.plane if isinstance(distribution, Described) else None
    is_discrete = np.all(np.isnan(X) | (X % 1 == 0), axis=0)
    if plane is not None and np.count_nonzero(plane) > 2:
        directions = plane
        names = ["along the odd inputs", "along the even inputs"]
        middle = np.full(distribution.dim, distribution.centre)
        is_discrete = np.zeros(2, bool)
    else:
        axes = _weightiest(X, functions)
        directions = np.array([np.arange(distribution.dim) == axis for axis in axes], float)
        names = [str(layout.inputs[axis].name) if layout else f"x{axis + 1}" for axis in axes]
        is_discrete = is_discrete[axes]

    ticks = []
    for places, discrete in zip(directions @ np.nan_to_num(X).T, is_discrete, strict=True):
        even = np.linspace(places.min(), places.max(), _PIXELS)
        ticks.append(np.unique(places) if discrete else even)
    return Slice(middle - middle @ directions.T @ directions, directions, names, ticks)


def _weightiest(X: Array, functions: Sequence[Callable[[Array], Array]]) -> list[int]:
    """The two inputs, of the first ones, whose reversal changes the functions most."""
    dim = X.shape[1]
    if dim <= 2:
        return list(range(dim))
    before = [function(X) for function in functions]
    changes = []
    for axis in range(min(dim, NARROW)):
        moved = X.copy()
        moved[:, axis] = X[::-1, axis]
        pairs = zip(functions, before, strict=True)
        changes.append(sum(np.abs(function(moved) - old).sum() for function, old in pairs))
    return sorted(np.argsort(-np.array(changes), kind="stable")[:2].tolist())
