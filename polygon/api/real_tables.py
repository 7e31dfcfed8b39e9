"""The functions that take a table of real data."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any

from .. import defaults
from ..errors import InputError, public, unknown
from ..output.results import Assessment, Nedelko, Taskin
from ..registry import UNITS
from ..specs import Specs
from ..studies.assessment import assess_table
from ..studies.taskin import reproduce_taskin
from ..tables.cells import Columns
from ..tables.design import independent_rows, settle
from ..tables.table import read_table
from .parameters import Location, documented, reading_options, running_options

PAPERS = ("nedelko", "taskin")


@public
@documented
def assess(
    source: Any,
    target: Any,
    methods: Specs = None,
    *,
    stand_in: bool = False,
    sizes: Iterable[int] = (),
    loss: str = "",
    group: Any = None,
    time: Any = None,
    independent: bool = False,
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
    kind: str | None = None,
    drop: Columns = (),
    keep: Columns = (),
    categorical: Columns = (),
    drop_missing_target: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    sheet: str | int | None = None,
    missing: Sequence[str] = (),
    encoding: str | None = None,
) -> Assessment:
    """Find which method suits a table, by its training and cross-validated errors.

    Args:
        source: A file, a pandas, Polars or Arrow table, or a 2-D array.
        target: The column to predict (a name, a number from 1, or 'last'), or its values.
        stand_in: Also score the methods on a unit that is made from the table.
        sizes: Score them on that unit at these sample sizes.
        loss: '0-1', 'brier', 'log', 'log:clip=1e-15', 'squared', 'absolute' or one of your own.
            Default: the first that suits.
        group: The column that names subjects, or its values. The errors are then those on new
            subjects.
        time: The column of dates or numbers that orders the rows, or its values. The errors are
            then those on later rows.
        independent: Split the rows at random, whatever the table suggests. Without one of these
            three, the table decides, and an error names the columns that leave it unclear.
        precision: For stand-ins, the half-width wanted of each interval. It is coarser by default
            than for `run`.
    """
    options = running_options(locals())
    reading = reading_options(locals())
    if (group is not None) + (time is not None) + bool(independent) > 1:
        raise InputError("give only one of --group, --time and --independent")
    table = read_table(source, target, group=group, time=time, **reading)
    table, design = settle(table, independent)
    return Assessment(assess_table(table, design, methods, stand_in, sizes, loss, options))


@public
@documented
def reproduce(
    paper: str,
    methods: Specs = None,
    *,
    data: Specs = None,
    table: Any = None,
    target: Any = None,
    independent: bool = False,
    replicates: int | None = None,
    seed: int = defaults.SEED,
    store: Location = defaults.STORE,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    timeout: float = defaults.TIMEOUT,
    memory: int | str = defaults.MEMORY,
    force: bool = False,
    progress: bool = True,
    kind: str | None = None,
    drop: Columns = (),
    keep: Columns = (),
    categorical: Columns = (),
    drop_missing_target: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    sheet: str | int | None = None,
    missing: Sequence[str] = (),
    encoding: str | None = None,
) -> Nedelko | Taskin:
    """Repeat the study of one of the two papers that Polygon follows.

    Args:
        paper: 'nedelko' or 'taskin'. The data and the options for reading are Taskin's alone.
        methods: A method's SPEC, or a list of them. Default: the paper's own.
        data: Any of 'hyperplane', 'fried' and 'shuttle'. Default: all.
        table: Your own table, in their place: a file, a data frame or an array.
        target: Its column to predict.
        independent: Draw its rows at random even if they look like subjects, copies or a series.
        replicates: The samples for each point or cell.
    """
    arguments = dict(locals())
    if paper not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    options = running_options(arguments)
    reading = reading_options(arguments)
    of_table = ["independent", *reading]
    if paper == "nedelko":
        from ..studies.nedelko import reproduce_nedelko  # Late, as it loads SciPy's solvers.

        _refuse(arguments, ["data", "table", "target", *of_table], "of `reproduce taskin` only")
        points = reproduce_nedelko(methods, options)
        return Nedelko(points.records, points.notes)

    if (table is None) != (target is None):
        raise InputError("--table and --target go together")
    own = None
    if table is None:
        _refuse(arguments, of_table, "for reading a --table, and there is none")
    else:
        if not (methods or kind):  # As the paper does with Shuttle, a class code is a number.
            reading["kind"] = "regression"
        own = independent_rows(read_table(table, target, **reading), independent)
    cells = reproduce_taskin(methods, data, own, options)
    return Taskin(cells.records, cells.notes)


def _refuse(arguments: dict[str, Any], names: Iterable[str], reason: str) -> None:
    """Refuse any of these options of `reproduce` that was given, as it would be ignored."""
    parameters = inspect.signature(reproduce).parameters
    for name in names:
        if arguments[name] is not parameters[name].default:
            raise InputError(f"{name} is an option {reason}")


@public
@documented
def table_unit(
    name: str,
    source: Any,
    target: Any,
    *,
    replace: bool = False,
    independent: bool = False,
    kind: str | None = None,
    drop: Columns = (),
    keep: Columns = (),
    categorical: Columns = (),
    drop_missing_target: bool = False,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip: int = 0,
    sheet: str | int | None = None,
    missing: Sequence[str] = (),
    encoding: str | None = None,
) -> None:
    """Register the stand-ins for a table as a unit, for use with any other function.

    Args:
        name: What SPECs call it.
        source: A file, a pandas, Polars or Arrow table, or a 2-D array.
        target: The column to predict (a name, a number from 1, or 'last'), or its values.
        replace: Allow a name that is already registered.
        independent: Use all the rows even if they look like subjects, copies or a series.
    """
    from ..tables.stand_ins import stand_in_unit  # Late, as it loads scikit-learn.

    table = read_table(source, target, **reading_options(locals()))
    UNITS.add(stand_in_unit(name, independent_rows(table, independent)), replace=replace)
