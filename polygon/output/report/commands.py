"""The commands that repeat the results on a page."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

from ... import defaults
from ...analysis.replicates import asked_metrics
from ...records import Description, RunRecord, Score
from ...results_store.grouping import group_by

# The options of a run that bear on its results, and the values that need not be spelled out.
_DEFAULTS = {
    "precision": None,
    "replicates": None,
    "budget": defaults.BUDGET,
    "seed": None,
    "timeout": defaults.TIMEOUT,
    "memory": defaults.MEMORY_BYTES,
}
# A comparison and a discovery store further scores, which the same command makes.
_COMMANDS = {
    "score": "run",
    "difference": "compare",
    "estimator": "estimators",
    "discover": "discover",
}


def commands_for(scores: Iterable[Score], runs: Mapping[str, RunRecord]) -> list[str]:
    """Commands that compute these scores again, and name no other method or unit."""
    known = [score for score in scores if score.study in _COMMANDS and score.run in runs]
    found = []
    for own in group_by(known, lambda score: _options(score, runs[score.run])).values():
        run = runs[own[0].run]
        # `assess` and `reproduce` score methods on units that exist only while they run.
        if run.request["command"] == _COMMANDS[own[0].study]:
            found += [_command(group, run) for group in _by_methods(own)]
    return list(dict.fromkeys(found))


def spec_of(name: str, version: str) -> str:
    """A name without the version that the page has added to it."""
    return name.removesuffix(f" ({version})")


def _by_methods(scores: list[Score]) -> list[list[Score]]:
    """Groups in which every method has a score on every unit."""
    units = group_by(scores, lambda score: score.unit).values()
    alike = group_by(units, lambda own: frozenset(score.method for score in own)).values()
    return [[score for own in group for score in own] for group in alike]


def _options(score: Score, run: RunRecord) -> tuple[str, ...]:
    """What scores must share to come from one command: the run, and all but units and methods."""
    words = []
    if score.study == "discover":
        words += _repeated("--against", score.details["against"])
        words += _repeated("--family", score.details["families"])
        if score.details["loses"]:
            words.append("--loses")
    unit = Description.from_dict(run.descriptions.get(f"unit {score.unit_name}", {}))
    level = spec_of(score.base_level, score.base_version)
    if level and level != unit.base_level:
        words += ["--base", level]
    words += _repeated("--metric", asked_metrics(score))
    if score.study == "discover":  # Its default is another, so it is always spelled out.
        return score.run, *words, *_recorded(run, _DEFAULTS | {"budget": None})
    return score.run, *words, *_recorded(run, _DEFAULTS)


def _recorded(run: RunRecord, usual: Mapping[str, float | None]) -> list[str]:
    words = []
    for name, default in usual.items():
        if run.request.get(name) not in (None, default):
            words += [f"--{name}", str(run.request[name])]
    return words


def _command(scores: Sequence[Score], run: RunRecord) -> str:
    first = scores[0]
    units = [spec_of(score.unit, score.unit_version) for score in scores]
    methods = [spec_of(score.method, score.method_version) for score in scores]
    words = ["polygon", _COMMANDS[first.study]]
    if first.study == "discover":
        words.append(methods[0])
    elif first.study == "difference":
        words += [methods[0], spec_of(first.subject, first.subject_version)]
    else:
        words += _repeated("--method", methods)
    if first.study != "discover":
        words += _repeated("--unit", units)
    if first.study == "estimator":
        words += _repeated("--estimator", (score.subject for score in scores))
    words += _options(first, run)[1:]
    return shlex.join([*words, *_repeated("--load", _files(scores, run))])


def _files(scores: Sequence[Score], run: RunRecord) -> list[str]:
    """The files that the run loaded, but for those that hold only other methods and units."""
    used = set()
    for score in scores:
        method = Description.from_dict(run.descriptions.get(f"method {score.method_name}", {}))
        used |= {f"unit {score.unit_name}", f"method {score.method_name}", *score.depends_on}
        used |= {f"unit {spec.partition(':')[0]}" for spec in score.details.get("families", ())}
        used.add(f"method {method.fallback}")

    def is_spare(title: str) -> bool:
        return title.startswith(("method ", "unit ")) and title not in used

    loaded: dict[str, list[str]] = run.request.get("load", {})
    return [file for file, titles in loaded.items() if not (titles and all(map(is_spare, titles)))]


def _repeated(option: str, values: Iterable[str]) -> list[str]:
    return [word for value in dict.fromkeys(values) for word in (option, value)]
