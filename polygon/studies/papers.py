"""The two papers that Polygon can reproduce."""

from importlib import import_module
from typing import Any

from ..engine.options import split_options
from ..errors import InputError, unknown
from ..output.results import Results
from ..specs import Specs

PAPERS = ("nedelko", "taskin")


def reproduce(paper: str, methods: Specs = None, **options: Any) -> Results:
    """Repeat a paper's study, with its own methods by default. docs/papers.md has the options."""
    if paper not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    for name in options.keys() & {"precision", "budget"}:
        raise InputError(f"a paper's study searches for nothing; give replicates, not {name}")
    if paper == "nedelko" and (extra := split_options(options)[1]):
        raise InputError(f"{min(extra)} is an option of `reproduce taskin` only")
    results: Results = getattr(import_module(f"{__package__}.{paper}"), paper)(methods, **options)
    return results
