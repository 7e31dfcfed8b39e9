"""The functions that run methods on units."""

from collections.abc import Iterable
from typing import Any

from .. import defaults
from ..analysis.scores import board_of
from ..errors import public
from ..output.results import Checks, Comparison, Discoveries, Estimators, Leaderboard
from ..specs import Specs
from ..studies.base_levels import Level
from ..studies.checks import check_users_code
from ..studies.comparison import compare_methods
from ..studies.discovery import discover_distributions
from ..studies.risk_estimates import judge_estimators
from ..studies.scores import score_methods
from .parameters import Location, documented, running_options


@public
@documented
def run(
    units: Specs = None,
    methods: Specs = None,
    *,
    metrics: Specs = None,
    base: Level | None = None,
    sizes: Iterable[int] = (),
    precision: float | None = None,
    replicates: int | None = None,
    budget: int | None = None,
    seed: int = defaults.SEED,
    store: Location = defaults.STORE,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    timeout: float = defaults.TIMEOUT,
    memory: int | str = defaults.MEMORY,
    force: bool = False,
    progress: bool = True,
) -> Leaderboard:
    """Score methods on units, and return this run's leaderboard.

    Only what the store lacks is computed. A method's failure raises nothing: it is in the
    result's `failures`.

    Args:
        metrics: What else to measure of each fitted rule, such as 'auc'. `summary` shows them.
    """
    found = score_methods(units, methods, base, sizes, running_options(locals()), metrics)
    return Leaderboard(board_of(found.records), found.notes)


@public
@documented
def compare(
    a: str,
    b: str,
    units: Specs = None,
    *,
    base: Level | None = None,
    sizes: Iterable[int] = (),
    precision: float | None = None,
    replicates: int | None = None,
    budget: int | None = None,
    seed: int = defaults.SEED,
    store: Location = defaults.STORE,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    timeout: float = defaults.TIMEOUT,
    memory: int | str = defaults.MEMORY,
    force: bool = False,
    progress: bool = True,
) -> Comparison:
    """Compare two methods on the same samples: where each loses most, and which scores better.

    Args:
        a: A method's SPEC.
        b: Another method's.
    """
    found = compare_methods(a, b, units, base, sizes, running_options(locals()))
    return Comparison(found.records, found.notes)


@public
@documented
def discover(
    method: str,
    against: Specs = None,
    *,
    loses: bool = False,
    family: Specs = None,
    n: int | None = None,
    dim: int | None = None,
    budget: int = defaults.DISCOVER_BUDGET,
    seed: int = defaults.SEED,
    store: Location = defaults.STORE,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    timeout: float = defaults.TIMEOUT,
    memory: int | str = defaults.MEMORY,
    force: bool = False,
    progress: bool = True,
) -> Discoveries:
    """Search for the distributions on which a method leads the best of its rivals by most.

    The result has a row for each margin that fresh samples confirm, the best first. It has none
    if nothing was found, which does not show that there is nothing to find.

    Args:
        method: The method's SPEC.
        against: A rival's SPEC, or a list of them. Default: tree, fisher, quadratic, histogram
            and knn, or ols, ridge, tree-regressor, knn-regressor and svm-regressor.
        loses: Search for where it trails the best of them by most.
        family: The SPEC of a unit or simulator of up to 200 parameters, or a list of them.
            Default: the three wide families of the method's kind.
        n: The rows in a sample. Default: the family's own, which is 100 for a wide one.
        dim: The number of inputs. Default: the family's own, which is 2 for a wide one.
        budget: The most fits, of the method and its rivals together.
    """
    options = running_options(locals())
    return Discoveries(discover_distributions(method, against, loses, family, n, dim, options))


@public
@documented
def estimators(
    units: Specs = None,
    methods: Specs = None,
    estimators: Specs = None,
    *,
    sizes: Iterable[int] = (),
    precision: float | None = None,
    replicates: int | None = None,
    budget: int | None = None,
    seed: int = defaults.SEED,
    store: Location = defaults.STORE,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    timeout: float = defaults.TIMEOUT,
    memory: int | str = defaults.MEMORY,
    force: bool = False,
    progress: bool = True,
) -> Estimators:
    """Hold estimators of risk, such as cross-validation, against each replicate's true risk.

    Args:
        units: A unit's SPEC, or a list of them.
        methods: A method's SPEC, or a list of them.
        estimators: A SPEC such as 'k-fold:folds=5', or a list of them. Default: all that apply.
    """
    found = judge_estimators(units, methods, estimators, sizes, running_options(locals()))
    return Estimators(found.records, found.notes)


@public
@documented
def check(
    file: Location | None = None,
    *,
    seed: int = defaults.SEED,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    timeout: float = defaults.CHECK_TIMEOUT,
    memory: int | str = defaults.MEMORY,
    progress: bool = False,
) -> Checks:
    """Try each of your registered methods and units, in seconds, and store nothing.

    Args:
        file: A Python file to load first.
    """
    return Checks(check_users_code(file, running_options(locals())))
