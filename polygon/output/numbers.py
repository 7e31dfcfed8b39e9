"""Values as text, rounded to what is known of them."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from math import ceil, floor, isfinite, log10
from statistics import median_low
from typing import Any, TypeAlias, TypeGuard

from ..records import Outcome

# A value and the ends of its interval. A result without a score has None for them.
MaybeEstimate: TypeAlias = tuple[float | None, float | None, float | None]

_PLAIN = 9  # Beyond this many digits on either side of the point, a number takes an exponent.
_ROUNDING = 1e-12  # A standard error below this share of its mean is a float's.


def cell(value: Any) -> str:
    """Any value as the text of one cell, with a float to four significant digits."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() if 1e4 <= abs(value) < 10**_PLAIN:
            return f"{value:,.0f}"
        case float():
            text = f"{value + 0.0:.4g}"
            return f"{Decimal(text):f}" if 1e-6 <= abs(value) < 1e4 else text
        case dict():
            return ", ".join(f"{key}={cell(item)}" for key, item in value.items())
        case list() | tuple():
            return ", ".join(map(cell, value))
    return str(value)


def is_finite(value: float | None) -> TypeGuard[float]:
    return value is not None and isfinite(value)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{two_digits(seconds)} s"
    if seconds >= 1e-3:
        return f"{two_digits(seconds * 1e3)} ms"
    return f"{two_digits(seconds * 1e6)} µs"


def two_digits(value: float) -> str:
    return cell(float(f"{value:.2g}"))


def column_formatter(column: Iterable[float | None], significant: int = 3) -> Callable[[Any], str]:
    """A formatter with the decimals that show `significant` digits of the column's median."""
    sizes = [abs(value) for value in column if value and isfinite(value)]
    decimals = max(significant - 1 - floor(log10(median_low(sizes or [1]))), 0)

    def show(value: float | None) -> str:
        if value is None or decimals > _PLAIN or not abs(value) < 10**_PLAIN:
            return cell(value)
        return f"{value:z.{decimals}f}"

    return show


def format_scores(scores: Iterable[Outcome]) -> list[tuple[str, str]]:
    return format_estimates((score.score, score.lower, score.upper) for score in scores)


def format_estimates(column: Iterable[MaybeEstimate]) -> list[tuple[str, str]]:
    """Each value and its interval, to the digits that the interval supports, rounded outwards.

    Estimates of about the same precision get the same decimals, so that a column lines up.
    """
    estimates = list(column)
    supported = [_supported_decimals(estimate) for estimate in estimates]
    known = [decimals for decimals in supported if decimals is not None] or [3]
    usual = median_low(known)
    shared = max(decimals for decimals in known if decimals <= usual + 1)
    fewest_to_share = min(usual, shared - 1)
    texts = []
    for estimate, decimals in zip(estimates, supported, strict=True):
        if decimals is None or fewest_to_share <= decimals < shared:
            texts.append(_format_estimate(estimate, shared))
        else:
            texts.append(_format_estimate(estimate, decimals))
    return texts


def format_means(column: Iterable[tuple[float, float | None]]) -> list[str]:
    """Each mean with its standard error in brackets, to the digits that the error supports.

    An error shows two digits if it starts below 3.3, and else one. Errors of about the same size
    get the same decimals, so that a column lines up, and none is ever rounded to 0.
    """
    means = list(column)
    supported = [_decimals_of_error(mean, se) for mean, se in means]
    usual = median_low([decimals for decimals in supported if decimals is not None] or [4])
    texts = []
    for (mean, se), decimals in zip(means, supported, strict=True):
        if decimals is None:
            exact = is_finite(se) and isfinite(mean)
            texts.append(f"{cell(float(mean))} ({0 if exact else '?'})")
            continue
        assert se is not None
        if abs(decimals - usual) <= 1 and se * 10.0**usual > 0.6:
            decimals = usual
        shown = [_format_rounded(number, decimals, round) for number in (mean, se)]
        texts.append("{} ({})".format(*shown))
    return texts


def _decimals_of_error(mean: float, se: float | None) -> int | None:
    """None if the error is unknown, or is nothing but the rounding of equal values."""
    if not is_finite(se) or se <= max(_ROUNDING * abs(mean), 1e-300):
        return None
    return 1 - floor(log10(se * 3))


def _supported_decimals(estimate: MaybeEstimate) -> int | None:
    """The decimals that show two digits of a half-width that starts below 3.3, or else one."""
    value, lower, upper = estimate
    if not is_finite(value):
        return None
    sides = [abs(end - value) for end in (lower, upper) if is_finite(end)]
    half_width = sum(sides) / len(sides) if sides else abs(value)
    return 1 - floor(log10(half_width * 3)) if half_width > 1e-300 else None


def _format_estimate(estimate: MaybeEstimate, decimals: int) -> tuple[str, str]:
    value, lower, upper = estimate
    if value is None or lower is None or upper is None:
        return cell(value), ""
    # The slack keeps an end that is already round from moving outwards by a float's error.
    low = _format_rounded(lower, decimals, lambda scaled: floor(scaled + 1e-9))
    high = _format_rounded(upper, decimals, lambda scaled: ceil(scaled - 1e-9))
    return _format_rounded(value, decimals, round), f"[{low}, {high}]"


def _format_rounded(number: float, decimals: int, to_whole: Callable[[float], int]) -> str:
    if not isfinite(number):
        return cell(number)
    rounded = Decimal(to_whole(number * 10.0**decimals)).scaleb(-decimals)
    if abs(rounded) < 10**_PLAIN and decimals <= _PLAIN:
        return f"{rounded:f}"
    return f"{rounded:e}" if rounded else "0"
