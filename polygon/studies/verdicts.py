"""The Polygon principle: a method earns its place by being best somewhere or good everywhere.

A board is one unit at one size, loss, base level and set of pinned parameters. A unit counts once
however many boards it has, and methods are compared on the boards that they share.
"""

from collections.abc import Collection, Sequence
from math import inf
from typing import TypeAlias

from ..errors import InputError
from ..results_store.queries import BOARD, grouped, is_ranked
from ..results_store.store import Row

DEFAULT_TOLERANCE = 0.05
_TRIVIAL = ("majority", "mean")  # The built-in methods that ignore the inputs.

Board: TypeAlias = dict[str, Row]  # By method.
Boards: TypeAlias = dict[str, Board]  # By the name of their column in the table.


def verdicts(scores: Sequence[Row], tolerance: float = DEFAULT_TOLERANCE) -> list[Row]:
    """A row for each method, against the others of its kind, with the best method first."""
    if not 0 <= tolerance < inf:
        raise InputError(f"the tolerance must be 0 or more, not {tolerance}")
    rows = []
    for kind, of_kind in grouped(without_stand_ins(scores), "kind").items():
        boards = _boards(of_kind)
        main = _main_boards(boards)
        serious = _serious_rivals(boards, tolerance)
        methods = grouped(of_kind, "method")
        judged = [_judge(method, boards, main, serious, tolerance) for method in methods]
        rows += [{"kind": kind, **row} for row in _in_order(judged, main)]
    return rows


def without_stand_ins(scores: Sequence[Row]) -> list[Row]:
    """A stand-in speaks of one table only, so it counts only where there is no other unit."""
    return [row for row in scores if not row["unit_name"].endswith(" stand-in")] or list(scores)


def shared_scores(scores: Sequence[Row]) -> list[Row]:
    """The scores on the main boards that all methods have been run on.

    If there is no such board, the methods run on the fewest are left out until there is.
    """
    main = list(_main_boards(_boards(scores)).values())
    methods = sorted(grouped(scores, "method"), key=lambda m: -sum(m in board for board in main))
    while not (shared := [board for board in main if board.keys() >= set(methods)]):
        methods.pop()
    return [row for board in shared for method, row in board.items() if method in methods]


def _boards(scores: Sequence[Row]) -> Boards:
    return {
        _column(board[0]): {row["method"]: row for row in board}
        for board in grouped(scores, *BOARD).values()
    }


def _column(row: Row) -> str:
    return f"{row['unit']} vs {row['base_level']}".removesuffix(" vs bayes")


def _unit_of(board: Board) -> str:
    return str(next(iter(board.values()))["unit_name"])


def _main_boards(boards: Boards) -> Boards:
    """The boards that stand for each unit: those on which the most methods have been run."""
    most: dict[str, int] = {}
    for board in boards.values():
        most[_unit_of(board)] = max(most.get(_unit_of(board), 0), len(board))
    return {name: board for name, board in boards.items() if len(board) == most[_unit_of(board)]}


def _serious_rivals(boards: Boards, tolerance: float) -> set[str]:
    """The methods that are near the best on some board, and clearly beat any trivial one there."""
    serious = set()
    for board in boards.values():
        scored = [row for row in board.values() if is_ranked(row)]
        if len(scored) < 2:
            continue
        trivial = [row for row in scored if row["method_name"] in _TRIVIAL]
        for row in scored:
            learns = all(row["upper"] < other["lower"] for other in trivial)
            if learns and row not in trivial and _cell(row, board)["gap"] <= tolerance:
                serious.add(row["method"])
    return serious


def _has_rival(row: Row, board: Board, serious: Collection[str]) -> bool:
    """Whether a serious rival has a score here. Other settings or versions of itself are none."""
    return any(
        name in serious and is_ranked(other) and other["method_name"] != row["method_name"]
        for name, other in board.items()
    )


def _judge(
    method: str, boards: Boards, main: Boards, serious: Collection[str], tolerance: float
) -> Row:
    cells = {name: _cell(board[method], board) for name, board in boards.items() if method in board}
    scored = {name: cell for name, cell in cells.items() if cell["gap"] is not None}
    counted = {name: cell for name, cell in scored.items() if name in main}
    missing = [*dict.fromkeys(_unit_of(main[name]) for name in main if name not in counted)]
    findings = []
    if best := [name for name, cell in scored.items() if cell["best"]]:
        findings.append(f"best on {', '.join(best)}")
    # A gap or a failure on any board, main or not, shows that a method is not good everywhere.
    close = all(name in scored and cells[name]["gap_upper"] <= tolerance for name in cells)
    if close and not missing and all(_has_rival(b[method], b, serious) for b in main.values()):
        findings.append("universal")
    if masters := _masters(method, [boards[name] for name in scored]):
        findings.append(f"dominated by {', '.join(masters)}")
    worst = max(counted, key=lambda name: counted[name]["gap"], default=None)
    return {
        "method": method,
        "verdict": "; ".join(findings) or "undecided",
        "worst_gap": counted[worst]["gap"] if worst else None,
        "gap_lower": max((cell["gap_lower"] for cell in counted.values()), default=None),
        # Where a method has no score, its gap could be anything.
        "gap_upper": inf if missing else max(cell["gap_upper"] for cell in counted.values()),
        "worst_unit": worst,
        "missing": missing,
        "tolerance": tolerance,
        "units": {name: cells.get(name) for name in boards},
    }


def _masters(method: str, boards: list[Board]) -> list[str]:
    """The methods whose interval lies wholly below this one's on each of the boards."""
    beaten_by = [
        {n for n, row in board.items() if is_ranked(row) and row["upper"] < board[method]["lower"]}
        for board in boards
    ]
    return sorted(set.intersection(*beaten_by)) if beaten_by else []


def _in_order(judged: list[Row], main: Boards) -> list[Row]:
    """By how many others have a smaller worst gap on the main boards that the two share."""
    gaps = {
        row["method"]: {
            name: inf if cell["gap"] is None else cell["gap"]
            for name, cell in row["units"].items()
            if name in main and cell and cell["status"] != "incomplete"
        }
        for row in judged
    }

    def beats(one: dict[str, float], other: dict[str, float]) -> bool:
        shared = one.keys() & other.keys()
        return bool(shared) and max(one[k] for k in shared) < max(other[k] for k in shared)

    def place(row: Row) -> tuple[bool, int, int, float, str]:
        defeats = sum(beats(other, gaps[row["method"]]) for other in gaps.values())
        unscored = row["worst_gap"] is None
        return unscored, defeats, len(row["missing"]), row["worst_gap"] or 0, row["method"]

    return sorted(judged, key=place)


def _cell(row: Row, board: Board) -> Row:
    """A score, and its gap to the best of the others, as a fraction of the unit's scale."""
    cell = {name: row[name] for name in ("score", "lower", "upper", "status", "home", "unit_name")}
    if not is_ranked(row):
        return cell | {"gap": None, "gap_lower": None, "gap_upper": None, "best": False}
    rivals = [other for other in board.values() if other is not row and is_ranked(other)]

    def gap(own: str, theirs: str) -> float:
        least = min((other[theirs] for other in rivals), default=inf)
        return float(max(row[own] - least, 0) / row["scale"])

    settled = all(other["status"] != "incomplete" for other in board.values())
    return cell | {
        "gap": gap("score", "score"),
        "gap_lower": gap("lower", "upper"),
        "gap_upper": gap("upper", "lower"),
        "best": settled and bool(rivals) and all(row["upper"] < other["lower"] for other in rivals),
    }
