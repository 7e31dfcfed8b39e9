"""The errors that Polygon raises, and the wording that their messages share."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import wraps
from typing import ParamSpec, TypeVar

from .results_store import errors as store_errors
from .workers import errors as worker_errors

P = ParamSpec("P")
T = TypeVar("T")


class PolygonError(Exception):
    """The base of all Polygon's errors. A method's failure is a result, and raises none."""


class InputError(PolygonError, ValueError):
    """A request that cannot be carried out. The message names the cause and the remedy."""


class StoreError(PolygonError, store_errors.StoreError):
    """A store is missing, damaged, too new or cannot be written."""


class ClusterError(PolygonError, worker_errors.ClusterError):
    """The cluster cannot do the work: it is unreachable, lost, or has other packages."""


@contextmanager
def as_polygon_errors() -> Iterator[None]:
    """Turn the errors of `tasks`, `workers` and `results_store` into ours.

    Those packages import nothing from Polygon, so their own errors are outside this family.
    """
    try:
        yield
    except PolygonError:
        raise
    except store_errors.StoreError as error:
        raise StoreError(str(error)) from error.__cause__
    except worker_errors.ClusterError as error:
        raise ClusterError(str(error)) from error.__cause__
    except ValueError as error:
        from .tasks.errors import UnitError  # Late, as it loads NumPy and `--help` needs none.

        if isinstance(error, UnitError):
            raise InputError(str(error)) from None
        raise


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function raise only Polygon's errors, and answer a mistyped keyword with a hint."""
    keywords = inspect.signature(function).parameters

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        for name in options:
            if name not in keywords:
                raise unknown("option", name, keywords)
        with as_polygon_errors():
            return function(*arguments, **options)

    return call


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a mistyped name: suggest the nearest, or list the valid ones."""
    names = sorted(known)
    if nearest := get_close_matches(name, names, n=1):
        return InputError(f"unknown {what} {name!r}; did you mean {nearest[0]!r}?")
    return InputError(f"unknown {what} {name!r}; choose from: {', '.join(names) or 'none'}")


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Report a file that cannot be written as bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror or error}") from error
