"""Exact theory of the histogram classifier (Nedel'ko 2013), and bounds on the risk.

x falls in cell j with probability a_j, and p_j = P(y=1|j). The rule is each cell's majority, with
a fair coin on ties and in empty cells. F is its mean risk and F~ its mean empirical risk.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq, linprog, minimize
from scipy.optimize.elementwise import find_root
from scipy.special import betainc, i0e, i1e, rel_entr
from scipy.stats import binom

from polygon.errors import InputError

Floats = NDArray[np.float64]

# t = (1 - 2T) sqrt(3), where T = (1 - (I0(1) + I1(1))/e) / 2 is F~ on pure noise at M = 1.
_T = float((i0e(1) + i1e(1)) * np.sqrt(3))
_ROUNDING = 1e-9  # Probabilities that differ by less are taken as equal.


@dataclass(frozen=True)
class Histogram:
    """A distribution over cells, with the classifier's exact F and F~ on samples of n points."""

    n: int
    a: tuple[float, ...] = field(repr=False)
    p: tuple[float, ...] = field(repr=False)
    risk: float
    empirical_risk: float

    @property
    def bias(self) -> float:
        return self.risk - self.empirical_risk


@dataclass(frozen=True)
class BiasSearch:
    """The largest bias at one F~ lies between `best.bias`, which is attained, and `upper`."""

    best: Histogram
    upper: float


def histogram(a: ArrayLike, p: ArrayLike, *, n: int) -> Histogram:
    """Exact F and F~ for cell probabilities `a` and class probabilities `p` (one, or one each)."""
    _check_count("n", n, least=1)
    a = _checked_array("a", a, 0, 1)
    p = _checked_array("p", p, 0, 1)
    if a.ndim != 1 or p.shape not in ((), a.shape):
        raise InputError(f"a has shape {a.shape} and p {p.shape}; give one number for each cell")
    if abs(a.sum() - 1) > _ROUNDING:
        raise InputError(f"the cell probabilities sum to {a.sum():.10g}; divide a by its sum")
    return _mixture(n, np.ones(a.size, int), a, np.broadcast_to(p, a.shape))


def extremal(position: float, *, n: int, k: int) -> Histogram:
    """A member of the extremal family: k-1 equal cells (a', p'), and one that holds the rest.

    From position 0 to 1, a' = 1/n and p' rises to 1/2. From 1 to 2, a' rises to 1/k. The paper's
    family ends there. From 2 to 3 the last cell, noiseless so far, also becomes pure noise.
    """
    _check_count("k", k, least=2)
    _check_count("n", n, least=k)
    first, second, third = np.clip(_checked_array("position", position, 0, 3) - np.arange(3), 0, 1)
    a = 1 / n + second * (1 / k - 1 / n)
    return _mixture(n, [k - 1, 1], np.array([a, 1 - (k - 1) * a]), np.array([first, third]) / 2)


def extremal_at(empirical_risk: float, *, n: int, k: int) -> Histogram:
    """The member of the extremal family with this F~."""
    target = _attainable(empirical_risk, n, k)

    def excess(position: float) -> float:
        return extremal(position, n=n, k=k).empirical_risk - target

    # F~ is flat where the family's stretches meet. There Brent's method may need up to the square
    # of the 41 steps of bisection, which is more than its default limit.
    position = brentq(excess, 0, 3, maxiter=41**2)
    return extremal(position, n=n, k=k)


def largest_bias(empirical_risk: float, *, n: int, k: int) -> float:
    """The extremal family's bias at this F~, which the paper puts within 1/k of the largest.

    That holds up to a few hundred cells. The shortfall does not vanish as k grows (it is 0.003 at
    n = k), since noisy and noiseless small cells together do better: see `search_bias`.
    """
    return extremal_at(empirical_risk, n=n, k=k).bias


def search_bias(empirical_risk: float, *, n: int, k: int) -> BiasSearch:
    """Bracket the largest bias at this F~ over all distributions, without the extremal family.

    F and F~ are sums over cells. So if a kind of cell (a, p) may occur a fractional number of
    times, the largest F is a linear programme, and no real distribution exceeds it. The kinds lie
    on a grid, refined around those chosen. Rounding their counts leads to a real distribution.
    """
    target = _attainable(empirical_risk, n, k)
    log_a, step = np.linspace(np.log(0.1 / n), 0, 120, retstep=True)
    grid = np.array(list(product(np.exp(log_a), np.linspace(0, 0.5, 21))))
    a, p = np.vstack([grid, [1 / k, 0.5]]).T  # pure noise keeps the highest F~ feasible
    risk, empirical = _cell_risks(n, a, p)
    stencil = np.array(list(product(range(-2, 3), repeat=2)))
    for zoom in 0.5 ** np.arange(1, 10):
        # Rows are scaled by n because the solver's tolerances are absolute.
        rows = [np.ones(a.size), n * a, n * empirical]
        plan = linprog(-n * risk, A_eq=rows, b_eq=[k, n, n * target], options={"presolve": False})
        used = np.flatnonzero(plan.x > _ROUNDING)
        near_a = np.minimum(a[used, None] * np.exp(zoom * step * stencil[:, 0]), 1).ravel()
        near_p = np.clip(p[used, None] + zoom * 0.025 * stencil[:, 1], 0, 0.5).ravel()
        near = [near_a, near_p, *_cell_risks(n, near_a, near_p)]
        a, p, risk, empirical = np.hstack([[a, p, risk, empirical], near])

    weights = plan.x[used]
    roundings = product(*({int(w), int(w) + 1} for w in weights))
    feasible = []
    for counts in roundings:
        if sum(counts) == k:
            found = _polish(n, np.array(counts), a[used], p[used], target)
            if abs(found.empirical_risk - target) <= _ROUNDING:
                feasible.append(found)
    best = max(feasible, key=lambda found: found.bias)
    return BiasSearch(best, upper=-plan.fun / n - target)


def closed_form(risk: ArrayLike, m: ArrayLike) -> Floats:
    """F~ = F (1 - t / sqrt(1 + 4FM)) along the extremal family, clamped at 0. M is n/k, or M*."""
    return _closed_form(_checked_array("risk", risk, 0, 1), _checked_array("m", m, 0, np.inf))


def worst_case_risk(empirical_risk: ArrayLike, m: ArrayLike) -> Floats:
    """The F in [0, 1/2] at which the closed form gives this F~, or NaN unless there is just one.

    Every F up to (t^2 - 1) / 4M gives F~ = 0, and none gives more than the F~ of pure noise.
    """
    error = _checked_array("empirical_risk", empirical_risk, 0, 1)
    m = _checked_array("m", m, 0, np.inf)
    risk = _invert(_closed_form, m, error, low=0.0, high=0.5)
    unique = (error > 0) | np.isinf(m)
    exists = error <= _closed_form(np.array(0.5), m) + _ROUNDING
    return np.where(unique & exists, risk, np.nan)[()]


def effective_m(noise_error: ArrayLike) -> Floats:
    """M* of a method, from its mean training error on pure noise. Infinite from 1/2 upward."""
    fitted = np.maximum(1 - 2 * _checked_array("noise_error", noise_error, 0, 1), 0)
    with np.errstate(divide="ignore"):
        return ((_T / fitted) ** 2 - 1) / 2


def vc_bias(empirical_risk: ArrayLike, m: ArrayLike) -> Floats:
    """The Vapnik-Chervonenkis bound on the bias for 2^k rules: KL(F~, F) = ln(2) / M, M = n/k."""
    error = _checked_array("empirical_risk", empirical_risk, 0, 1)
    with np.errstate(divide="ignore"):
        return _chernoff(error, np.log(2) / _checked_array("m", m, 0, np.inf)) - error


def vc_upper(error: ArrayLike, *, n: int, log_rules: ArrayLike, level: float = 0.95) -> Floats:
    """An upper confidence bound on the risk of any of exp(log_rules) rules fixed in advance.

    Chernoff's bound with a union over rules: n KL(error, risk) <= log_rules - ln(1 - level).
    """
    budget = (_checked_array("log_rules", log_rules, 0, np.inf) + _confidence_term(level, n)) / n
    return _chernoff(_checked_array("error", error, 0, 1), budget)


def vc_upper_growth(
    error: ArrayLike, *, n: int, log_growth: ArrayLike, level: float = 0.95
) -> Floats:
    """The same for an infinite class, which labels 2n points in at most exp(log_growth) ways.

    Vapnik's relative bound: (risk - error)^2 / risk <= 4 (log_growth + ln(4 / (1 - level))) / n.
    """
    error = _checked_array("error", error, 0, 1)
    half = (
        2
        * (
            _checked_array("log_growth", log_growth, 0, np.inf)
            + np.log(4)
            + _confidence_term(level, n)
        )
        / n
    )
    upper: Floats = np.minimum(error + half + np.sqrt(half * (half + 2 * error)), 1)
    return upper


def _cell_risks(n: int, a: Floats, p: Floats) -> tuple[Floats, Floats]:
    """Each cell's share of F and of F~, summed over its binomial count."""
    # Bernstein's inequality leaves less than 1e-15 of the count's law outside this window.
    reach = 25 + 9 * np.sqrt(n * a * (1 - a))
    low, high = np.clip([n * a - reach, n * a + reach + 1], 0, n).astype(int)
    sizes = high - low + 1
    starts = np.cumsum(sizes) - sizes
    count = np.arange(sizes.sum()) + np.repeat(low - starts, sizes)
    a = np.repeat(a, sizes)
    p = np.repeat(np.minimum(p, 1 - p), sizes)
    weight = np.exp(binom.logpmf(count, n, a))
    weight /= np.repeat(np.add.reduceat(weight, starts), sizes)  # cancels logpmf's rounding

    # With 2h points the rarer class wins with probability I_p(h, h), half of the ties included.
    # One more point, be it an odd one or the point being scored, matters only by breaking a tie.
    h = count // 2
    tie = np.exp(binom.logpmf(h, 2 * h, p))
    even = np.where(h > 0, p + (1 - 2 * p) * betainc(h, h, p), 0.5)
    gain_if_odd = (1 - 2 * p) ** 2 * tie / 2
    risk = a * np.where(count % 2 == 1, even - gain_if_odd, even)
    empirical = count / n * (even - tie / 2)
    return np.add.reduceat(weight * risk, starts), np.add.reduceat(weight * empirical, starts)


def _mixture(n: int, counts: ArrayLike, a: Floats, p: Floats) -> Histogram:
    """The distribution with counts[i] cells of the kind (a[i], p[i])."""
    counts = np.asarray(counts)
    risk, empirical = (float(counts @ share) for share in _cell_risks(n, a, p))
    every_a, every_p = (tuple(np.repeat(x, counts).tolist()) for x in (a, p))
    return Histogram(n, every_a, every_p, risk, empirical)


def _polish(n: int, counts: NDArray[np.int_], a: Floats, p: Floats, target: float) -> Histogram:
    """A local maximum of F at F~ = target, moving the kinds of cell but not their counts."""
    used = counts > 0
    counts = counts[used]
    a = a[used]
    p = p[used]
    start = counts * a
    start[a.argmax()] += 1 - start.sum()  # the largest cell takes up what rounding gained or lost

    def at(x: Floats) -> Histogram:
        mass, noise = x.reshape(2, -1)
        return _mixture(n, counts, mass / mass.sum() / counts, noise)

    result = minimize(
        lambda x: -at(x).risk,
        np.concatenate([np.maximum(start, _ROUNDING), p]),
        method="SLSQP",
        bounds=[(_ROUNDING, 1)] * a.size + [(0, 0.5)] * a.size,
        constraints={"type": "eq", "fun": lambda x: at(x).empirical_risk - target},
        options={"ftol": 1e-11, "maxiter": 200},
    )
    return at(result.x)


def _closed_form(risk: Floats, m: Floats) -> Floats:
    spread = np.sqrt(1 + 4 * risk * np.where(risk > 0, m, 0))  # avoids 0 * inf
    return risk * np.maximum(1 - _T / spread, 0)


def _chernoff(error: Floats, budget: Floats) -> Floats:
    """The largest risk with KL(error, risk) <= budget."""
    return _invert(_divergence, error, budget, low=error, high=1.0)


def _divergence(risk: Floats, error: Floats) -> Floats:
    """KL(error, risk) between two Bernoulli laws."""
    return np.asarray(rel_entr(error, risk) + rel_entr(1 - error, 1 - risk))


def _invert(
    rising: Callable[[Floats, Floats], Floats],
    parameter: Floats,
    value: Floats,
    *,
    low: Floats | float,
    high: float,
) -> Floats:
    """The x in [low, high] at which `rising(x, parameter)` is `value`, or `high` if it stays below.

    `rising` must be at most `value` at `low`, and may be infinite at `high`.
    """

    def excess(x: Floats, parameter: Floats, value: Floats) -> Floats:
        return rising(x, parameter) - value

    with np.errstate(invalid="ignore"):  # An infinite value leaves inf - inf; `high` answers it.
        root = find_root(excess, (low, high), args=(parameter, value)).x
    stays_below = rising(np.array(high), parameter) <= value
    return np.where(stays_below, high, root)[()]


def _attainable(empirical_risk: float, n: int, k: int) -> float:
    """Return F~, or raise if it exceeds that of pure noise on equal cells, where F is 1/2."""
    noise = extremal(3, n=n, k=k).empirical_risk
    target = float(_checked_array("empirical_risk", empirical_risk, 0, 1))
    if target > noise + _ROUNDING:
        raise InputError(
            f"empirical_risk is {target:g}, past that of pure noise, where the worst risk is "
            f"already 0.5; give a value from 0 to {noise:.10g}"
        )
    return min(target, noise)


def _confidence_term(level: float, n: int) -> float:
    """-ln(1 - level), after checking the level and n."""
    _check_count("n", n, least=1)
    if not 0 < level < 1:
        raise InputError(f"level is {level}; give a probability between 0 and 1, such as 0.95")
    return float(-np.log1p(-level))


def _check_count(name: str, value: int, *, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} is {value!r}; give a whole number of at least {least}")


def _checked_array(name: str, values: ArrayLike, low: float, high: float) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} is not numeric; give values from {low:g} to {high:g}") from None
    outside = array[~((array >= low) & (array <= high))]
    if outside.size:
        raise InputError(f"{name} holds {outside[0]:g}; give values from {low:g} to {high:g}")
    return array
