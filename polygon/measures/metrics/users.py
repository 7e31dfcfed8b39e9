"""How users add a metric."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np

from ...errors import InputError, public
from ...methods.fitted import Undefined
from ...records import Better
from ...registry import METRICS
from ...results_store.schema import VERSION_MARK
from ...signatures import summarise
from ...tasks.arrays import Array
from .definition import F, Metric, require_metric_name
from .evaluation import Evaluation
from .labelled import Labelled, drawn_labels, weighted_labels

_OFFERED = ("rule", "X", "y", "weights", "truth", "predicted", "probabilities")


@public
def metric(
    name: str,
    *,
    kind: str | None = None,
    better: Better = None,
    version: str = "",
    replace: bool = False,
) -> Callable[[F], F]:
    """Decorate a function that returns one number as a metric, for `run(metrics=...)`.

    It is passed whichever it names of `rule` (the fitted object) and, for the test rows, `X`,
    `y`, `weights`, `truth`, `predicted` and `probabilities`.

    Args:
        name: What `--metric` calls it.
        kind: 'classification' or 'regression', if it applies to one kind of unit only.
        better: 'higher', 'lower' or the ideal value, so that summaries can mark the best.
        version: Any text. Change it to recompute the metric.
        replace: Allow a name that is already registered.
    """
    METRICS.check_name(name)
    require_metric_name(name)
    if kind not in (None, "classification", "regression"):
        raise InputError(f"metric {name}: kind is 'classification' or 'regression', not {kind!r}")
    is_target = isinstance(better, int | float) and isfinite(better)
    if isinstance(better, bool) or not (is_target or better in (None, "higher", "lower")):
        raise InputError(f"metric {name}: better is 'higher', 'lower' or a number, not {better!r}")

    def add(function: F) -> F:
        asked = _parameters(name, function)
        entry = Metric(
            name=name,
            columns=(name + VERSION_MARK,),
            measure=UsersMetric(name, function, asked, str(version)),
            kind=kind,
            better=better,
            is_users=True,
            sees_rule="rule" in asked,
            summary=summarise(function),
        )
        METRICS.add(entry, replace=replace)
        return function

    return add


def _parameters(name: str, function: Any) -> tuple[str, ...]:
    """What the function asks for. It may have other parameters only if they have defaults."""
    offered = ", ".join(_OFFERED)
    if not callable(function):
        raise InputError(f"metric {name} must be a function of some of: {offered}")
    parameters = inspect.signature(function).parameters
    for parameter in parameters.values():
        is_variadic = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        is_optional = is_variadic or parameter.default is not parameter.empty
        if parameter.name not in _OFFERED and not is_optional:
            raise InputError(f"metric {name} asks for {parameter.name!r}; choose from: {offered}")
    asked = tuple(key for key in parameters if key in _OFFERED)
    if not asked:
        raise InputError(f"metric {name} asks for nothing; name some of: {offered}")
    return asked


@dataclass(frozen=True)
class UsersMetric:
    """A user's function. One that takes the `rule` sees the rows as that rule does."""

    name: str
    function: Callable[..., Any]
    asked: tuple[str, ...]
    version: str

    def __call__(self, evaluation: Evaluation) -> float:
        arguments = {}
        if "rule" in self.asked:
            arguments["rule"] = evaluation.fitted.rule
        if of_rows := [key for key in self.asked if key != "rule"]:
            labelled = self._labelled(evaluation)
            arguments |= {key: self._of_rows(key, evaluation, labelled) for key in of_rows}
        with evaluation.seeded(self.name):
            value = self.function(**arguments)
        if np.ndim(value) or not hasattr(value, "__float__"):
            raise TypeError(f"a metric must return one number, not {type(value).__name__}")
        return float(value)

    def _labelled(self, evaluation: Evaluation) -> Labelled:
        if "weights" not in self.asked:
            return drawn_labels(evaluation)
        if "y" in self.asked:
            return weighted_labels(evaluation)
        weights = evaluation.rows.weights
        return Labelled(np.arange(len(weights)), np.zeros(0), weights.copy())

    def _of_rows(self, key: str, evaluation: Evaluation, labelled: Labelled) -> Any:
        if key == "weights":
            return labelled.weights
        draw = evaluation.draw
        is_shown = "rule" in self.asked
        if key == "X":
            X = evaluation.rows.X[labelled.rows]
            if is_shown:
                return evaluation.fitted.inputs(draw.symmetry.show_inputs(X[None])[0])
            layout = draw.samples.layout
            return layout.frame(X) if layout and layout.named else X
        values = labelled.y if key == "y" else _at_every_row(key, evaluation)[labelled.rows]
        if not is_shown:
            return values
        cells = evaluation.rows.X[None, labelled.rows] if draw.distribution.cells else None
        if not evaluation.classes:
            return draw.symmetry.show_labels(values[None], cells)[0]
        order = evaluation.fitted.class_order(evaluation.classes)
        if values.ndim == 2:
            return draw.symmetry.show_truth(values[None], cells)[0][:, order]
        return order.argsort()[draw.symmetry.show_labels(values[None], cells)[0]]


def _at_every_row(key: str, evaluation: Evaluation) -> Array:
    rows = evaluation.rows
    if key == "predicted":
        return rows.predicted
    if key == "probabilities":
        if not evaluation.classes:
            raise Undefined("it asks for probabilities, which regression lacks")
        return rows.probabilities
    if not evaluation.draw.distribution.knows_truth:
        raise Undefined("it asks for the truth, which the simulator does not give")
    return np.asarray(rows.truth if evaluation.classes else rows.truth.mean)
