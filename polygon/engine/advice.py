"""The words in which a run's cost is told, and what would make it cheaper."""

from .. import defaults
from .forecast import Cost, Estimate
from .options import Options

_MINUTE = 60
_HOUR = 3600
_DAY = 86_400
_DOMINANT = 0.5  # The share of the work at which a method is named as its cause.


def cheaper(is_search: bool, options: Options) -> str:
    """The option that would cut the cost of a run; nothing if there is none."""
    if is_search:
        coarser = min(2 * (options.precision or defaults.PRECISION), 1)
        return f"--precision {coarser:g} would take half as long or less."
    if options.replicates and options.replicates >= 4:
        return f"--replicates {options.replicates // 2} would take half as long."
    return ""


def method_cost(name: str, cost: Cost, estimate: Estimate) -> str:
    """What is left to do for one method."""
    share = cost.seconds / estimate.work * estimate.seconds
    return (
        f"{name}: about {_rounded(cost.fits):,.0f} fits to go at "
        f"{duration(cost.seconds / cost.fits)} each, or {duration(share)} "
        f"on {_counted(estimate.threads, 'thread')}."
    )


def run_cost(estimate: Estimate, advice: str) -> str:
    """What is left of the whole run, with the ways to make it less."""
    sentences = [
        f"The run has about {duration(estimate.seconds)} left on "
        f"{_counted(estimate.threads, 'thread')} ({duration(estimate.work)} of fits)"
        f"{_besides(estimate)}."
    ]
    if advice:
        sentences.append(advice)
    name, cost = max(estimate.methods.items(), key=lambda item: item[1].seconds)
    share = cost.seconds / estimate.work
    if len(estimate.methods) > 1 and share > _DOMINANT and not estimate.untimed:
        sentences.append(f"Leaving out --method {name} would save {min(share, 0.99):.0%}.")
    return " ".join(sentences)


def time_left(estimate: Estimate) -> str:
    return f"about {duration(estimate.seconds)} left{_besides(estimate)}"


def duration(seconds: float) -> str:
    """A time to two digits, in the unit that suits it."""
    for unit, length in (("days", _DAY), ("h", _HOUR), ("min", _MINUTE)):
        if seconds >= 1.5 * length:
            return f"{_rounded(seconds / length):,g} {unit}"
    if seconds >= 0.1:
        return f"{_rounded(seconds):g} s"
    return f"{_rounded(1000 * seconds):g} ms"


def _besides(estimate: Estimate) -> str:
    if not estimate.untimed:
        return ""
    return f", besides {_counted(len(estimate.untimed), 'method')} not yet timed"


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
