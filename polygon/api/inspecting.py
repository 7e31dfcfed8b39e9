"""The functions that look at what is registered, or at one replicate, with no cluster or store."""

import os

from .. import defaults
from ..errors import InputError, public, writing
from ..output.results import Listing, Results
from ..studies.listing import list_registered
from ..studies.single import Sample, draw_sample, replay_replicate
from .parameters import Location, documented


@public
def registered(what: str | None = None) -> Listing:
    """List what is registered, with its settings.

    Args:
        what: 'units', 'methods', 'metrics', 'estimators', 'bases', 'losses', or 'families' for
            those that `discover` searches. Default: all but the families.
    """
    return Listing(list_registered(what))


@public
@documented
def sample(
    unit: str, *, replicate: int = 0, seed: int = defaults.SEED, output: Location | None = None
) -> Sample:
    """The X and y that methods see in one replicate. Named inputs come as a data frame.

    Args:
        unit: A SPEC that pins every parameter, such as 'model-b:g=0.2'.
        output: A Parquet file to save it in as well, with a column for each input, and y.
    """
    if output and not os.fspath(output).endswith((".parquet", ".pq")):
        raise InputError(f"a sample is saved as Parquet; end {os.fspath(output)} in .parquet")
    drawn = draw_sample(unit, replicate, seed)
    if output:
        _save(drawn, output)
    return drawn


def _save(drawn: Sample, path: Location) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if hasattr(drawn.X, "columns"):
        inputs = {str(name): pa.array(column) for name, column in drawn.X.items()}
    else:
        inputs = {f"x{number}": column for number, column in enumerate(drawn.X.T, 1)}
    target = "y"
    while target in inputs:
        target += "_"
    with writing(path), open(path, "wb") as file:
        pq.write_table(pa.table(inputs | {target: drawn.y}), file)


@public
@documented
def replay(
    unit: str,
    method: str,
    *,
    replicate: int = 0,
    seed: int = defaults.SEED,
    estimator: str | None = None,
    script: str | None = None,
) -> Results:
    """Repeat one replicate in this process, where a debugger reaches it. Nothing is caught.

    Args:
        unit: A SPEC that pins every parameter, such as 'model-b:g=0.2'.
        method: The method's SPEC.
        estimator: An estimator of risk, to repeat its fits in place of the usual one.
        script: A program, with its arguments, that registers the code. It is run up to the first
            run that knows the unit and the method.
    """
    return Results([replay_replicate(unit, method, replicate, seed, estimator, script)])
