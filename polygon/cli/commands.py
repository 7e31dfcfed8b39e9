"""The commands."""

import sys
from typing import Any

import click
from click import argument, option

import polygon

from .. import defaults
from ..errors import InputError
from . import options as shared
from .running import taking

_TARGET = "The column to predict: a name, a number from 1, or `last`."
_RIVALS = f"Default: {'; or '.join(', '.join(names) for names in defaults.RIVALS.values())}."
_FAMILY = "A unit to search. Repeatable. Default: those in `polygon list families`."
_FITS = f"The most fits, of all the methods together. Default: {defaults.DISCOVER_BUDGET}."
_unit = option("--unit", metavar="SPEC", required=True, help="The unit.")
_replicate = option(
    "--replicate", type=int, metavar="R", help="The replicate's number. Default: 0."
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of this file, which is that of the work."""
        return list(self.commands)


@click.group(
    cls=_Commands,
    no_args_is_help=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="polygon-bench", message="polygon %(version)s", help="Show it.")
def app() -> None:
    """Find where a learning method fails, and how badly."""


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
@option("--unit", metavar="SPEC", multiple=True, required=True, help="Repeatable.")
@taking(shared.FILTERS, shared.OUTPUT)
def profile(**options: Any) -> Any:
    """Show F, b and F - b over a unit's distributions."""
    return polygon.profile(**options)


@app.command()
@option(
    "--metric",
    metavar="NAME",
    multiple=True,
    help="risk (the default), excess or one measured. Repeatable.",
)
@option("--against", metavar="METHOD", help="Show paired differences from this method.")
@taking(shared.UNITS, shared.FILTERS, shared.OUTPUT)
def summary(metric: list[str] | None = None, **options: Any) -> Any:
    """Show a metric's mean and Monte Carlo SE, for each method at each distribution."""
    return polygon.summary(metric=metric or "risk", **options)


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
@argument(
    "what", required=False, help="units, families, methods, metrics, estimators, bases or losses."
)
@taking(shared.LOAD, shared.FORMAT)
def listing(what: str | None = None, **options: Any) -> Any:
    """List the units, methods, metrics, estimators and base levels."""
    return polygon.registered(what)


@app.command(epilog=f"The default timeout here is {defaults.CHECK_TIMEOUT:g}.")
@argument("file", help="A Python file.")
@taking(shared.LIMITS, shared.FORMAT)
def check(file: str, **options: Any) -> Any:
    """Try a file's methods and units, in seconds."""
    return polygon.check(file, **options)


@app.command()
@taking(shared.STORE, shared.FORMAT)
def status(**options: Any) -> Any:
    """Show a store's runs, their progress and their failures."""
    return polygon.status(**options)


@app.command()
@_unit
@option("--method", metavar="SPEC", required=True, help="The method.")
@_replicate
@option("--estimator", metavar="SPEC", help="An estimator of risk.")
@option("--script", metavar="'FILE ARGS'", help="The program that registers the code.")
@option("--pdb", is_flag=True, help="Open the debugger where it raises.")
@taking(shared.LOAD, shared.SEED, shared.FORMAT)
def replay(unit: str, method: str, pdb: bool, **options: Any) -> Any:
    """Repeat one replicate in this process, for a debugger."""
    from ..workers.child import describe

    try:
        return polygon.replay(unit, method, **options)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        print(describe(error).traceback, end="", file=sys.stderr)
        if pdb:
            from pdb import post_mortem

            post_mortem(error.__traceback__)
        raise click.exceptions.Exit(1) from None


@app.command()
@_unit
@option("--output", metavar="FILE", required=True, help="Where to write it.")
@_replicate
@taking(shared.LOAD, shared.SEED)
def sample(unit: str, **options: Any) -> None:
    """Save one distribution's sample as Parquet."""
    polygon.sample(unit, **options)


@app.command()
@argument("a", help="A method.")
@argument("b", help="Another.")
@taking(shared.UNITS, shared.BASE, shared.SIZES, shared.SEARCH, shared.RUNNING, shared.OUTPUT)
def compare(a: str, b: str, **options: Any) -> Any:
    """Compare two methods on the same samples."""
    return polygon.compare(a, b, **options)


@app.command()
@argument("method", help="The method.")
@option("--against", metavar="METHOD", multiple=True, help=f"A rival. Repeatable. {_RIVALS}")
@option("--loses", is_flag=True, help="Find where it trails the best rival by most.")
@option("--family", metavar="SPEC", multiple=True, help=_FAMILY)
@option("--n", type=int, metavar="N", help="The rows in a sample. Default: the family's own.")
@option("--dim", type=int, metavar="D", help="The number of inputs. Default: the family's own.")
@option("--budget", type=int, metavar="FITS", help=_FITS)
@taking(shared.LOAD, shared.SEED, shared.STORE, shared.LIMITS, shared.FORCE, shared.OUTPUT)
def discover(method: str, **options: Any) -> Any:
    """Find distributions on which a method beats all its rivals."""
    return polygon.discover(method, **options)


@app.command()
@option("--estimator", "estimators", metavar="SPEC", multiple=True, help="Default: all.")
@taking(shared.UNITS, shared.METHODS, shared.SIZES, shared.SEARCH, shared.RUNNING, shared.OUTPUT)
def estimators(**options: Any) -> Any:
    """Hold estimates of risk against the true risk."""
    return polygon.estimators(**options)


@app.command()
@argument("paper", help="nedelko or taskin.")
@option("--data", metavar="NAME", multiple=True, help="taskin: hyperplane, fried or shuttle.")
@option("--table", metavar="FILE", help="taskin: your own table.")
@option("--target", metavar="COLUMN", help=_TARGET)
@option("--independent", is_flag=True, help="Draw its rows at random, whatever they look like.")
@taking(shared.METHODS, shared.RUNNING, shared.READING, shared.OUTPUT)
def reproduce(paper: str, **options: Any) -> Any:
    """Repeat the study of one of the two papers."""
    return polygon.reproduce(paper, **options)


@app.command(epilog=f"The precision is for stand-ins. Default here: {defaults.STAND_IN_PRECISION}.")
@argument("file", help="CSV, TSV, Parquet, xlsx or ARFF.")
@option("--target", metavar="COLUMN", required=True, help=_TARGET)
@option("--stand-in", is_flag=True, help="Also score on a unit made from it.")
@option("--loss", metavar="NAME", help="One of `polygon list losses`.")
@option("--group", metavar="COLUMN", help="Validate on new values of this column.")
@option("--time", metavar="COLUMN", help="Validate forward in the order of this column.")
@option("--independent", is_flag=True, help="Split the rows at random, whatever they look like.")
@taking(shared.METHODS, shared.SIZES, shared.SEARCH, shared.RUNNING, shared.READING, shared.OUTPUT)
def assess(file: str, target: str, **options: Any) -> Any:
    """Find which method suits your own table."""
    return polygon.assess(file, target, **options)


@app.command()
@argument("query", help="One SELECT.")
@taking(shared.STORE, shared.FORMAT)
def sql(query: str, **options: Any) -> Any:
    """Query a store with SQL.

    The views are leaderboard, profiles, studies, scores, replicates and runs.
    """
    return polygon.sql(query, **options)


@app.command()
@option("--output", metavar="FILE", help=f"Where to write it. Default: {defaults.REPORT}.")
@taking(shared.LOAD, shared.TOLERANCE, shared.UNITS, shared.FILTERS)
def report(**options: Any) -> None:
    """Write a store's results as one HTML page."""
    print(polygon.report(**options))
