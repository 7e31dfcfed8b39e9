"""The leaderboard."""

from collections.abc import Iterable, Sequence

from ..records import Findings, Score
from ..results_store.scores import read_scores, spelt_alike
from ..results_store.store import Location, Store
from ..specs import Specs
from .filters import of_methods, select
from .ranking import one_per_entry, ranked


def leaderboard(
    store: Location,
    *,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Findings[Score]:
    """Each method's most recently run version, at its most precise score.

    `run` shows what one run found. `version` is "all", or the start of a method's or unit's
    version. Ranks are among all methods, whichever of them are shown.
    """
    stored = read_scores(Store(store), profiles=False)
    board = leaderboard_of(stored, units=units, kind=kind, run=run, version=version)
    return Findings(of_methods(board.records, methods), board.notes)


def leaderboard_of(
    stored: Sequence[Score], *, units: Specs, kind: str | None, run: str | None, version: str | None
) -> Findings[Score]:
    """The leaderboard of all methods, from all of a store's scores."""
    selected = select(stored, "score", units=units, kind=kind, run=run, version=version)
    return Findings(ranked(one_per_entry(selected.records)), selected.notes)


def board_of(scores: Iterable[Score]) -> list[Score]:
    """The leaderboard of just these scores, such as those of one run."""
    return ranked(one_per_entry(spelt_alike(scores)))
