"""Reading and writing `scores/` and `runs/` as records."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .format_1 import upgrade_runs, upgrade_scores
from .history import recency
from .records import Failure, Json, ProfilePoint, RunRecord, Score
from .store import Store

# The studies whose `profile` column holds F - b. Any other stores figures of its own there.
_STUDIES_OF_EXCESS = ("score", "loses")
COMPARISONS = ("loses", "difference")  # The studies whose subject is a rival method.
_as_text = json.JSONEncoder(sort_keys=True).encode


def read_scores(store: Store, *, profiles: bool = True) -> list[Score]:
    """Every stored score, in today's format and with equal SPECs spelt alike.

    Reading is quicker without `profiles`, which leaves each score's profile empty.
    """
    return spelt_alike(read_scores_as_spelt(store, profiles=profiles))


def read_scores_as_spelt(store: Store, *, profiles: bool = True) -> list[Score]:
    """As `read_scores`, with each SPEC as its own run spelt it."""
    rows = store.rows("scores", without=() if profiles else ("profile",))
    upgrade_scores(rows)
    return [_from_row(row) for row in rows]


def read_runs(store: Store, *, without: Sequence[str] = ()) -> list[RunRecord]:
    """Every stored run, the latest last. The fields named in `without` are left empty."""
    rows = store.rows("runs", without=without)
    upgrade_runs(rows)
    return sorted(map(RunRecord.from_dict, rows), key=recency)


def write_scores(store: Store, scores: Sequence[Score]) -> None:
    """Store some scores of one run, as one file."""
    if scores:
        store.append("scores", scores[0].run, [to_row(score) for score in scores])


def write_run(store: Store, record: RunRecord) -> None:
    store.append("runs", record.run, [record.to_dict()])


def to_row(score: Score) -> Json:
    """A score's values for the columns of `scores/`."""
    row = score.to_dict()
    row["details"] = score.details or None
    row["profile"] = row["profile"] or score.study_profile or None
    if score.failure:
        row["failure"].pop("arguments", None)  # They may hold secrets.
    return row


def _from_row(row: Json) -> Score:
    if row["failure"]:
        row["failure"] = Failure.from_dict(row["failure"])
    points = row.pop("profile", None) or []
    if row["study"] in _STUDIES_OF_EXCESS:
        row["profile"] = [ProfilePoint.from_dict(point) for point in points]
    else:
        row["study_profile"] = points
    return Score.from_dict(row)


def board_key(score: Score) -> tuple[str, ...]:
    """The score's board: one version of a unit under one base level. Ranks hold within a board."""
    return score.unit, score.unit_version, score.base_level, score.base_version


def entry_of(score: Score) -> tuple[str, ...]:
    """The score's entry: one study of one version of a method on one board.

    Each run of an entry stores scores for it, and a query shows one of them.
    """
    study = score.study, score.subject, score.subject_version
    return *board_key(score), *study, score.method, score.method_version


def spelt_alike(scores: Iterable[Score]) -> list[Score]:
    """The scores in their order, with SPECs of equal settings all spelt as in the latest run."""
    given = list(scores)
    unit_specs: dict[tuple[str, ...], str] = {}
    method_specs: dict[tuple[str, ...], str] = {}
    renamed: dict[tuple[str, str], str] = {}  # By the run and its own spelling.
    respelt = {}
    for score in sorted(given, key=recency, reverse=True):
        same_unit = score.unit_name, score.unit_version, _as_text(score.unit_settings)
        same_method = score.method_name, score.method_version, _as_text(score.method_settings)
        unit = unit_specs.setdefault(same_unit, score.unit)
        method = method_specs.setdefault(same_method, score.method)
        if method != score.method:
            renamed[score.run, score.method] = method
        if unit != score.unit or method != score.method:
            respelt[id(score)] = replace(score, unit=unit, method=method)
    alike = [respelt.get(id(score), score) for score in given]
    return [_with_rival_renamed(score, renamed) for score in alike] if renamed else alike


def _with_rival_renamed(score: Score, renamed: dict[tuple[str, str], str]) -> Score:
    """A comparison's rival is the method of another of its run's scores, and is spelt as there."""
    if score.study not in COMPARISONS:
        return score
    return replace(score, subject=renamed.get((score.run, score.subject), score.subject))


def unmended(scores: Iterable[Score]) -> list[Score]:
    """One entry's scores, the latest first, without the failures that have since passed a retry."""
    kept = []
    mended = False
    for score in sorted(scores, key=recency, reverse=True):
        if not (mended and score.failure and score.failure.is_final):
            kept.append(score)
        mended = mended or score.mended
    return kept
