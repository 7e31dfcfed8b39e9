"""The commands."""

import sys
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import polygon

from .. import defaults
from ..errors import InputError
from . import options as shared
from .running import taking

app = Typer(
    help="Find where a learning method fails, and how badly.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
Unit = Annotated[str, Option("--unit", metavar="SPEC", help="The unit.")]
Replicate = Annotated[int, Option(metavar="R", help="The replicate's number.")]
Output = Annotated[str, Option(metavar="FILE", help="Where to write it.")]
_TARGET = Option(
    metavar="COLUMN", help="The column to predict: a name, a number from 1, or `last`."
)


def _version(asked: bool) -> None:
    if asked:
        print(f"polygon {polygon.__version__}")
        raise Exit


@app.callback()
def _top(
    version: Annotated[bool, Option("--version", callback=_version, help="Show it.")] = False,
) -> None:
    pass


@app.command()
@taking(
    shared.UNITS,
    shared.METHODS,
    shared.MEASURED,
    shared.BASE,
    shared.SIZES,
    shared.SEARCH,
    shared.RUNNING,
    shared.OUTPUT,
)
def run(**options: Any) -> Any:
    """Score methods on units; by default, all of them."""
    return polygon.run(**options)


@app.command()
@taking(shared.UNITS, shared.FILTERS, shared.OUTPUT)
def leaderboard(**options: Any) -> Any:
    """Show the stored scores, ranked within each unit."""
    return polygon.leaderboard(**options)


@app.command()
@taking(shared.FILTERS, shared.OUTPUT)
def profile(
    unit: Annotated[list[str], Option(metavar="SPEC", help="Repeatable.")], **options: Any
) -> Any:
    """Show F, b and F - b over a unit's distributions."""
    return polygon.profile(unit=unit, **options)


@app.command()
@taking(shared.UNITS, shared.FILTERS, shared.OUTPUT)
def summary(
    metric: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="risk (the default), excess or one measured. Repeatable."),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="METHOD", help="Show paired differences from this method.")
    ] = None,
    **options: Any,
) -> Any:
    """Show a metric's mean and Monte Carlo SE, for each method at each distribution."""
    return polygon.summary(metric=metric or "risk", against=against, **options)


@app.command()
@taking(shared.TOLERANCE, shared.UNITS, shared.FILTERS, shared.OUTPUT)
def overall(**options: Any) -> Any:
    """Show every method on every unit, with a verdict."""
    return polygon.overall(**options)


@app.command()
@taking(shared.UNITS, shared.FILTERS, shared.OUTPUT)
def curves(**options: Any) -> Any:
    """Show scores against sample size, and where methods cross."""
    return polygon.curves(**options)


@app.command("list")
@taking(shared.LOAD, shared.FORMAT)
def listing(
    what: Annotated[
        str | None, Argument(help="units, methods, metrics, estimators, bases or losses.")
    ] = None,
) -> Any:
    """List the units, methods, metrics, estimators and base levels."""
    return polygon.registered(what)


@app.command(epilog=f"The default timeout here is {defaults.CHECK_TIMEOUT:g}.")
@taking(shared.LIMITS, shared.FORMAT)
def check(file: Annotated[str, Argument(help="A Python file.")], **options: Any) -> Any:
    """Try a file's methods and units, in seconds."""
    return polygon.check(file, **options)


@app.command()
@taking(shared.STORE, shared.FORMAT)
def status(**options: Any) -> Any:
    """Show a store's runs, their progress and their failures."""
    return polygon.status(**options)


@app.command()
@taking(shared.LOAD, shared.SEED, shared.FORMAT)
def replay(
    unit: Unit,
    method: Annotated[str, Option(metavar="SPEC", help="The method.")],
    replicate: Replicate = 0,
    estimator: Annotated[str | None, Option(metavar="SPEC", help="An estimator of risk.")] = None,
    script: Annotated[
        str | None, Option(metavar="'FILE ARGS'", help="The program that registers the code.")
    ] = None,
    pdb: Annotated[bool, Option("--pdb", help="Open the debugger where it raises.")] = False,
    **options: Any,
) -> Any:
    """Repeat one replicate in this process, for a debugger."""
    from ..workers.child import describe

    try:
        return polygon.replay(
            unit, method, replicate=replicate, estimator=estimator, script=script, **options
        )
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        print(describe(error).traceback, end="", file=sys.stderr)
        if pdb:
            from pdb import post_mortem

            post_mortem(error.__traceback__)
        raise Exit(1) from None


@app.command()
@taking(shared.LOAD, shared.SEED)
def sample(unit: Unit, output: Output, replicate: Replicate = 0, **options: Any) -> None:
    """Save one distribution's sample as Parquet."""
    polygon.sample(unit, replicate=replicate, output=output, **options)


@app.command()
@taking(shared.UNITS, shared.BASE, shared.SIZES, shared.SEARCH, shared.RUNNING, shared.OUTPUT)
def compare(
    a: Annotated[str, Argument(help="A method.")],
    b: Annotated[str, Argument(help="Another.")],
    **options: Any,
) -> Any:
    """Compare two methods on the same samples."""
    return polygon.compare(a, b, **options)


@app.command()
@taking(shared.UNITS, shared.METHODS, shared.SIZES, shared.SEARCH, shared.RUNNING, shared.OUTPUT)
def estimators(
    estimator: Annotated[list[str] | None, Option(metavar="SPEC", help="Default: all.")] = None,
    **options: Any,
) -> Any:
    """Hold estimates of risk against the true risk."""
    return polygon.estimators(estimators=estimator, **options)


@app.command()
@taking(shared.METHODS, shared.RUNNING, shared.READING, shared.OUTPUT)
def reproduce(
    paper: Annotated[str, Argument(help="nedelko or taskin.")],
    data: Annotated[list[str] | None, Option(help="taskin: hyperplane, fried or shuttle.")] = None,
    table: Annotated[str | None, Option(metavar="FILE", help="taskin: your own table.")] = None,
    target: Annotated[str | None, _TARGET] = None,
    **options: Any,
) -> Any:
    """Repeat the study of one of the two papers."""
    return polygon.reproduce(paper, data=data or None, table=table, target=target, **options)


@app.command(epilog=f"The precision is for stand-ins. Default here: {defaults.STAND_IN_PRECISION}.")
@taking(shared.METHODS, shared.SIZES, shared.SEARCH, shared.RUNNING, shared.READING, shared.OUTPUT)
def assess(
    file: Annotated[str, Argument(help="CSV, TSV, Parquet, xlsx or ARFF.")],
    target: Annotated[str, _TARGET],
    stand_in: Annotated[
        bool, Option("--stand-in", help="Also score on a unit made from it.")
    ] = False,
    loss: Annotated[str, Option(help="One of `polygon list losses`.")] = "",
    **options: Any,
) -> Any:
    """Find which method suits your own table."""
    return polygon.assess(file, target, stand_in=stand_in, loss=loss, **options)


@app.command()
@taking(shared.STORE, shared.FORMAT)
def sql(query: Annotated[str, Argument(help="One SELECT.")], **options: Any) -> Any:
    """Query a store with SQL.

    The views are leaderboard, profiles, studies, scores, replicates and runs.
    """
    return polygon.sql(query, **options)


@app.command()
@taking(shared.LOAD, shared.TOLERANCE, shared.UNITS, shared.FILTERS)
def report(output: Output = defaults.REPORT, **options: Any) -> None:
    """Write a store's results as one HTML page."""
    print(polygon.report(output=output, **options))
