"""The measures behind `polygon check`. They run in child processes."""

import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from ..methods.encoding import Encoded
from ..methods.method import Method
from ..methods.one_by_one import OneByOne
from ..methods.predictions import TwoClassesOnly
from ..tasks.arrays import Array
from ..tasks.distribution import Classification, Regression
from ..tasks.samples import Draw
from ..tasks.unit import Unit
from .risk import true_risk


def probe_method(draw: Draw, method: Method) -> dict[str, Array | float]:
    """Whatever a run would refuse, such as a dependence on other rows, is raised here too."""
    try:
        return _probe_method(draw, replace(method, fallback=None)) | {"binary": False}
    except TwoClassesOnly:
        return {"risk": 0.0, "cost": 0.0, "random": False, "mutates": False, "binary": True}


def _probe_method(draw: Draw, method: Method) -> dict[str, Array | float]:
    rule = method.fit(draw.samples)
    inputs = next(draw.test_batches("probe", 512)).X
    if isinstance(rule, Encoded):
        inputs = rule.encode(inputs)
        rule = rule.rule
    assert isinstance(rule, OneByOne)
    changed: list[bool] = []

    def fit(X: Array, y: Array, seed: int) -> Callable[[Array], Any]:
        predict = _watching(rule.fit, changed)(X, y, seed)
        return _watching(predict, changed)

    first = replace(rule, fit=fit).predict(inputs)
    risks = true_risk(draw, method)
    cost = risks["fit_seconds"] + risks["predict_seconds"]
    random = not np.array_equal(first, rule.predict(inputs))
    return {"risk": risks["risk"], "cost": cost, "random": random, "mutates": any(changed)}


def probe_unit(unit: Unit, draw: Draw, method: Method) -> dict[str, Array | float]:
    distribution = draw.distribution
    changed: list[bool] = []
    risks = true_risk(draw, method)
    started = time.perf_counter()
    again = true_risk(replace(draw, distribution=unit.distribution(draw.parameters)), method)
    cost = (time.perf_counter() - started) / draw.stream.count
    X = distribution.draw(draw.stream, draw.n)[0][0].copy()
    if isinstance(distribution, Classification):
        _watching(distribution.posterior, changed)(X)
    elif isinstance(distribution, Regression):
        _watching(distribution.mean, changed)(X)
    same = all(np.array_equal(risks[name], again[name]) for name in risks if "seconds" not in name)
    return {"risk": risks["risk"]} | {
        "cost": cost,
        "random": not same,
        "mutates": any(changed),
        "binary": False,
    }


def _watching(function: Callable[..., Any], changed: list[bool]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        before = deepcopy(arguments)
        result = function(*arguments)
        changed.append(not all(map(_same, before, arguments)))
        return result

    return call


def _same(before: Any, after: Any) -> bool:
    """Whether two arrays or data frames are equal, with their gaps in the same places."""
    if hasattr(before, "equals"):
        return bool(before.equals(after))
    return np.array_equal(before, after, equal_nan=True)
