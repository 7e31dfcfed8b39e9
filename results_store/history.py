"""The order of a store's runs, and which versions are current, whatever the clocks said.

Each run records the runs that it `follows`: the latest that the store held when it started.
Runs of merged stores may not follow one another at all, and then neither replaces the other.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime

from .grouping import group_by
from .records import RunStamp, Score

# Each field that holds a version, and what it is a version of.
_VERSIONED: dict[str, Callable[[Score], Hashable]] = {
    "law_version": lambda score: score.unit_name,
    "loss_version": lambda score: score.loss,
    "method_code": lambda score: score.method_name,
    "base_version": lambda score: (score.unit_name, score.base_level),
    "subject_version": lambda score: (score.study, score.subject),
}


def recency(record: RunStamp) -> tuple[int, str]:
    """A sort key that puts every run after those that it follows, and others by time."""
    return record.sequence, record.run


class History:
    """Which runs follow which, from their scores or their records."""

    def __init__(self, records: Iterable[RunStamp]) -> None:
        runs = {record.run: record for record in records}
        self._follows = {run: record.follows for run, record in runs.items()}
        self._sequence = max([0, *(record.sequence for record in runs.values())])

    def next_stamp(self, run: str, time: datetime) -> RunStamp:
        """The stamp that puts a run which starts at `time` after all of these."""
        sequence = max(self._sequence + 1, round(time.timestamp() * 1e6))
        follows = sorted(self._last_runs(self._follows))
        return RunStamp(run=run, time=time, sequence=sequence, follows=follows)

    def latest(self, scores: Sequence[Score]) -> list[Score]:
        """The scores whose run is not followed by the run of any other of them."""
        last = self._last_runs(score.run for score in scores)
        return [score for score in scores if score.run in last]

    def _last_runs(self, runs: Iterable[str]) -> set[str]:
        given = set(runs)
        earlier: set[str] = set()
        pending = list(given)
        while pending:
            for run in self._follows.get(pending.pop(), ()):
                if run not in earlier:
                    earlier.add(run)
                    pending.append(run)
        return given - earlier


def current(scores: Sequence[Score]) -> list[Score]:
    """The scores of the versions that were run last."""
    history = History(scores)
    outdated = _of_older_versions(scores, history)
    outdated += _of_older_grids(scores, history)
    outdated += _of_older_dependencies(scores, history)
    hidden = {id(score) for score in outdated}
    return [score for score in scores if id(score) not in hidden]


def _of_older_versions(scores: Sequence[Score], history: History) -> list[Score]:
    older = []
    for field, owner in _VERSIONED.items():
        for group in group_by(scores, owner).values():
            if len({getattr(score, field) for score in group}) > 1:
                older += _replaced(group, field, history)
    return older


def _replaced(scores: list[Score], field: str, history: History) -> list[Score]:
    """The scores of one unit, method, base level or subject that a later version replaces."""
    of_format_1 = [score for score in scores if field in score.format_1_versions]
    others = [score for score in scores if field not in score.format_1_versions]
    replaced = []
    for comparable in (of_format_1, others):
        versions = {getattr(score, field) for score in history.latest(comparable)}
        replaced += [score for score in comparable if getattr(score, field) not in versions]
    # Whether the code has changed since format 1 cannot be told, so only a rerun replaces a score.
    rerun = {_unversioned_entry(score) for score in others}
    return replaced + [score for score in of_format_1 if _unversioned_entry(score) in rerun]


def _unversioned_entry(score: Score) -> tuple[str, ...]:
    return score.study, score.subject, score.unit, score.base_level, score.method


def _of_older_dependencies(scores: Sequence[Score], history: History) -> list[Score]:
    """The scores whose base level or rival has since been run, anywhere, in another version."""
    older = []
    for title in {title for score in scores for title in score.depends_on}:
        versions = {}
        for score in scores:
            if title in score.depends_on:
                versions[id(score)] = score.depends_on[title]
            elif title == f"method {score.method_name}" and not score.format_1_versions:
                versions[id(score)] = score.method_code
        users = [score for score in scores if id(score) in versions]
        latest = {versions[id(score)] for score in history.latest(users)}
        older += [score for score in users if versions[id(score)] not in latest]
    return older


def _of_older_grids(scores: Sequence[Score], history: History) -> list[Score]:
    """The scores that used an object of a method's grid which has since been edited or removed."""
    older = []
    for group in group_by(scores, lambda score: score.method_name).values():
        with_objects = [score for score in group if score.grid_used]
        if with_objects:
            offered = {digest for score in history.latest(group) for digest in score.grid_offered}
            older += [score for score in with_objects if not offered.issuperset(score.grid_used)]
    return older
