"""The Polygon principle: a method earns its place by being best somewhere or good everywhere.

A board is one unit at one size, loss, base level and set of pinned parameters. A unit counts once
however many boards it has, and methods are compared on the boards that they share.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import inf

from .. import defaults
from ..errors import InputError
from ..records import Estimate, Findings, Gap, Score, Verdict
from ..results_store.grouping import group_by
from ..results_store.scores import board_key, read_scores
from ..results_store.store import Location, Store
from ..specs import Specs
from .discoveries import Listing, confirmed_leads, is_of_same_method, justification
from .filters import of_methods
from .scores import leaderboard_of
from .version_labels import label_all_versions

_TRIVIAL = ("majority", "mean")  # The built-in methods that ignore the inputs.


def overall(
    store: Location,
    *,
    tolerance: float = defaults.TOLERANCE,
    units: Specs = None,
    methods: Specs = None,
    kind: str | None = None,
    run: str | None = None,
    version: str | None = None,
) -> Findings[Verdict]:
    """Each method's gaps to the best on every unit of its kind, and a verdict.

    A method is universal if it is within `tolerance` of each unit's scale from the best on it,
    and has a serious rival on each (docs/leaderboard.md). Methods that are not shown still count
    as rivals.
    """
    stored = read_scores(Store(store), profiles=False)
    board = leaderboard_of(stored, units=units, kind=kind, run=run, version=version)
    scores = label_all_versions(board.records)
    leads = [lead for lead in confirmed_leads(stored) if kind in (None, lead.kind)]
    if units or run or version:  # These choose scores, so a method needs one to be shown.
        leads = [lead for lead in leads if any(is_of_same_method(lead, one) for one in scores)]
    shown = {score.method for score in of_methods([*scores, *leads], methods)}
    judged = [one for one in verdicts(scores, tolerance, leads) if one.method in shown]
    notes = list(board.notes)
    if any(score.details.get("lower_bound") for score in scores):
        notes.append("Units of more than six parameters are left out, as their scores are bounds.")
    if len(without_stand_ins(scores)) < len(scores):
        notes.append("Stand-ins for tables are left out. Name one alone with --unit to judge it.")
    return Findings(judged, notes)


def verdicts(
    scores: Sequence[Score],
    tolerance: float = defaults.TOLERANCE,
    leads: Sequence[Score] = (),
    listed: Listing = ", ".join,
) -> list[Verdict]:
    """A verdict on each method, against the others of its kind, with the best method first.

    `leads` are confirmed discoveries. A method that has one needs no score to get a verdict.
    `listed` puts the names of other methods into words.
    """
    if not 0 <= tolerance < inf:
        raise InputError(f"the tolerance must be 0 or more, not {tolerance}")
    found = []
    counted = [score for score in without_stand_ins(scores) if not score.details.get("lower_bound")]
    unscored = [lead for lead in leads if not any(is_of_same_method(lead, one) for one in counted)]
    for kind, of_kind in group_by([*counted, *unscored], lambda score: score.kind).items():
        boards = _boards([score for score in of_kind if score.study != "leads"])
        serious = _serious_rivals(boards, tolerance)
        methods = group_by(of_kind, lambda score: score.method)
        judged = []
        for method, (own, *_) in methods.items():
            others = [one.method for one in of_kind if one.method_name != own.method_name]
            own_leads = [one for one in leads if is_of_same_method(one, own)]
            cited = justification(own_leads, others, listed)
            judged.append(_judge(kind, method, boards, serious, tolerance, cited, listed))
        found += _best_first(judged, boards)
    return found


def board_name(score: Score) -> str:
    """The score's unit, with its base level if it has another than the Bayes risk."""
    return (
        score.unit if score.base_level in ("", "bayes") else f"{score.unit} vs {score.base_level}"
    )


def without_stand_ins(scores: Sequence[Score]) -> list[Score]:
    """A stand-in speaks of one table only, so it counts only where there is no other unit."""
    return [score for score in scores if not score.unit_name.endswith(" stand-in")] or list(scores)


def shared_scores(scores: Sequence[Score]) -> list[Score]:
    """The scores on the main boards that all methods have been run on.

    If there is no such board, the methods run on the fewest are left out until there is.
    """
    main = [board.scores for board in _boards(scores) if board.is_main]
    methods = list(dict.fromkeys(score.method for score in scores))
    methods.sort(key=lambda method: sum(method in board for board in main), reverse=True)
    while not (shared := [board for board in main if board.keys() >= set(methods)]):
        methods.pop()
    return [score for board in shared for score in board.values() if score.method in methods]


@dataclass(frozen=True)
class _Board:
    """A board's scores. The dictionaries are by method."""

    name: str
    unit_name: str
    is_main: bool  # A unit counts through the boards on which the most methods have been run.
    scores: dict[str, Score]
    bounded: dict[str, Estimate]  # Of the scores that can be ranked.

    def gap(self, method: str) -> Estimate:
        """By how much a bounded score exceeds the best of the others, in the unit's scale."""
        own = self.bounded[method]
        rivals = [estimate for name, estimate in self.bounded.items() if name != method]
        if not rivals:
            return Estimate(0.0, 0.0, 0.0)
        scale = self.scores[method].scale
        return Estimate(
            max(own.value - min(rival.value for rival in rivals), 0) / scale,
            max(own.lower - min(rival.upper for rival in rivals), 0) / scale,
            max(own.upper - min(rival.lower for rival in rivals), 0) / scale,
        )

    def is_best(self, method: str) -> bool:
        """Whether all have finished, and a bounded score lies wholly below every other."""
        if any(score.status == "incomplete" for score in self.scores.values()):
            return False
        lowers = [estimate.lower for name, estimate in self.bounded.items() if name != method]
        return bool(lowers) and self.bounded[method].upper < min(lowers)

    def clearly_better_than(self, method: str) -> set[str]:
        lower = self.bounded[method].lower
        return {name for name, estimate in self.bounded.items() if estimate.upper < lower}

    def has_rival(self, method: str, serious: Collection[str]) -> bool:
        """Whether a serious rival has a score here. Another setting of the method is no rival."""
        own_name = self.scores[method].method_name
        return any(
            name in serious and self.scores[name].method_name != own_name for name in self.bounded
        )


def _boards(scores: Sequence[Score]) -> list[_Board]:
    groups = group_by(scores, board_key).values()
    most_methods: dict[str, int] = {}
    for group in groups:
        unit_name = group[0].unit_name
        most_methods[unit_name] = max(most_methods.get(unit_name, 0), len(group))
    return [
        _Board(
            name=board_name(group[0]),
            unit_name=group[0].unit_name,
            is_main=len(group) == most_methods[group[0].unit_name],
            scores={score.method: score for score in group},
            bounded={score.method: score.estimate for score in group if score.is_rankable},
        )
        for group in groups
    ]


def _serious_rivals(boards: list[_Board], tolerance: float) -> set[str]:
    """The methods that are near the best on some board, and clearly beat any trivial one there."""
    serious = set()
    for board in boards:
        if len(board.bounded) < 2:
            continue
        trivial = [name for name in board.bounded if board.scores[name].method_name in _TRIVIAL]
        for method, estimate in board.bounded.items():
            learns = all(estimate.upper < board.bounded[name].lower for name in trivial)
            if learns and method not in trivial and board.gap(method).value <= tolerance:
                serious.add(method)
    return serious


def _judge(
    kind: str,
    method: str,
    boards: list[_Board],
    serious: Collection[str],
    tolerance: float,
    justified: str | None,
    listed: Listing,
) -> Verdict:
    scored = [board for board in boards if method in board.bounded]
    findings = []
    if best_on := [board.name for board in scored if board.is_best(method)]:
        findings.append(f"best on {', '.join(best_on)}")
    if boards and _is_universal(method, boards, serious, tolerance):
        findings.append("universal")
    if justified:
        findings.append(justified)
    if dominating := _dominating(method, scored):
        findings.append(f"dominated by {listed(dominating)}")

    gaps = {board.name: board.gap(method) for board in scored if board.is_main}
    missing = [board.unit_name for board in boards if board.is_main and board.name not in gaps]
    worst = max(gaps, key=lambda name: gaps[name].value, default=None)
    return Verdict(
        kind=kind,
        method=method,
        verdict="; ".join(findings) or "undecided",
        worst_gap=gaps[worst].value if worst else None,
        gap_lower=max((gap.lower for gap in gaps.values()), default=None),
        # Where a method has no score, its gap could be anything.
        gap_upper=inf if missing else max((gap.upper for gap in gaps.values()), default=inf),
        worst_unit=worst,
        missing=list(dict.fromkeys(missing)),
        tolerance=tolerance,
        units={board.name: _gap_record(method, board) for board in boards},
    )


def _is_universal(
    method: str, boards: list[_Board], serious: Collection[str], tolerance: float
) -> bool:
    for board in boards:
        # A gap or a failure on any board, main or not, shows that a method is not good everywhere.
        if not board.is_main and method not in board.scores:
            continue
        if method not in board.bounded or board.gap(method).upper > tolerance:
            return False
        if board.is_main and not board.has_rival(method, serious):
            return False
    return True


def _dominating(method: str, boards: list[_Board]) -> list[str]:
    """The methods whose interval lies wholly below this one's on each of the boards."""
    better = [board.clearly_better_than(method) for board in boards]
    return sorted(set.intersection(*better)) if better else []


def _gap_record(method: str, board: _Board) -> Gap | None:
    score = board.scores.get(method)
    if score is None:
        return None
    record = Gap(
        score=score.score,
        lower=score.lower,
        upper=score.upper,
        status=score.status,
        home=score.home,
        unit_name=score.unit_name,
    )
    if method not in board.bounded:
        return record
    gap, lower, upper = board.gap(method)
    return replace(record, gap=gap, gap_lower=lower, gap_upper=upper, best=board.is_best(method))


def _best_first(judged: list[Verdict], boards: list[_Board]) -> list[Verdict]:
    """Order methods by how many others have a smaller worst gap on the main boards they share."""
    main = {board.name for board in boards if board.is_main}
    gaps = {
        verdict.method: {
            name: inf if cell.gap is None else cell.gap
            for name, cell in verdict.units.items()
            if name in main and cell and cell.status != "incomplete"
        }
        for verdict in judged
    }

    def beats(one: dict[str, float], other: dict[str, float]) -> bool:
        shared = one.keys() & other.keys()
        return bool(shared) and max(one[k] for k in shared) < max(other[k] for k in shared)

    def place(verdict: Verdict) -> tuple[bool, int, int, float, str]:
        defeats = sum(beats(other, gaps[verdict.method]) for other in gaps.values())
        unscored = verdict.worst_gap is None
        return unscored, defeats, len(verdict.missing), verdict.worst_gap or 0, verdict.method

    return sorted(judged, key=place)
