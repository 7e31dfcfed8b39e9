"""The filters that queries share: by unit, method, kind, run and version."""

from collections.abc import Callable, Sequence

from ..errors import InputError, unknown
from ..records import Findings, Json, Score
from ..results_store.history import current
from ..specs import Specs, as_list, parse

_KINDS = ("classification", "regression")


def select(
    stored: Sequence[Score],
    study: str,
    *,
    units: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Findings[Score]:
    """The scores of a study that pass the filters, and a note on any versions left out.

    `stored` must be all of a store's scores, since any study may have run a later version.
    """
    scores = of_units([score for score in stored if score.study == study], units)
    if kind is not None:
        if kind not in _KINDS:
            raise unknown("kind", str(kind), _KINDS)
        scores = [score for score in scores if score.kind == kind]
    if run:
        scores = _of_run(scores, run)
    if version and version != "all":
        scores = _of_version(scores, version)
    if run or version:
        return Findings(scores)
    return _of_current_versions(scores, stored)


def _of_run(scores: list[Score], run: str) -> list[Score]:
    kept = [score for score in scores if run in score.run]
    if not kept:
        raise InputError(f"the store has no scores of run {run!r}; see `polygon status`")
    return kept


def _of_version(scores: list[Score], version: str) -> list[Score]:
    kept = [
        score
        for score in scores
        if score.method_version.startswith(version) or score.unit_version.startswith(version)
    ]
    if not kept:
        raise InputError(f"the store has no scores of version {version!r}; see --version all")
    return kept


def _of_current_versions(scores: list[Score], stored: Sequence[Score]) -> Findings[Score]:
    current_ids = {id(score) for score in current(stored)}
    shown = [score for score in scores if id(score) in current_ids]
    outdated = sorted({score.method for score in scores if id(score) not in current_ids})
    if not outdated:
        return Findings(shown)
    note = (
        f"Not shown: results for {', '.join(outdated)} from another version of the method, unit, "
        "loss or base level than the one run last. --version all shows them."
    )
    return Findings(shown, [note])


def of_units(scores: Sequence[Score], specs: Specs) -> list[Score]:
    """The scores whose unit has the name and settings of some SPEC; all, if none is given."""
    return _matching(scores, specs, "unit", lambda s: (s.unit, s.unit_name, s.unit_settings))


def of_methods(scores: Sequence[Score], specs: Specs) -> list[Score]:
    """As `of_units`, for methods."""
    return _matching(
        scores, specs, "method", lambda s: (s.method, s.method_name, s.method_settings)
    )


def _matching(
    scores: Sequence[Score],
    specs: Specs,
    what: str,
    describe: Callable[[Score], tuple[str, str, Json]],
) -> list[Score]:
    """`describe` gives the SPEC, name and settings of a score's unit or method."""

    def matches(score: Score, name: str, changes: Json) -> bool:
        own_spec, own_name, settings = describe(score)
        if own_name != name:
            return False
        if not changes:
            return True
        settings = settings | parse(own_spec)[1] | {"base": score.base_level}
        return changes.items() <= settings.items()

    wanted = as_list(specs)
    if not wanted:
        return list(scores)
    chosen: set[int] = set()
    for spec in wanted:
        name, changes = parse(spec)
        found = {index for index, score in enumerate(scores) if matches(score, name, changes)}
        if not found:
            raise unknown(f"stored {what}", spec, {describe(score)[0] for score in scores})
        chosen |= found
    return [scores[index] for index in sorted(chosen)]
