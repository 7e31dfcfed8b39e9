"""A summary as a text table: scenarios as rows and methods as columns, with a caption."""

from collections.abc import Sequence

from ..records import Json, MeanCell, SummaryRow, SummaryTable
from .labels import OPEN_TAIL, failure_rate, params_text, provenance, repetitions
from .numbers import cell, format_means
from .text_table import TextTable

_OFF_GRID = "+"
_AVERAGE = "average"
# A count of replicates that follows a mean: its mark, its field and what it counts.
_COUNTS = (
    ("†", "undefined", "in which the metric is undefined, and which the mean leaves out"),
    ("‡", "fallbacks", "in which a fallback stood in"),
    ("§", "warnings", "in which a method gave a warning"),
)


def summary_text_table(table: SummaryTable) -> TextTable:
    names = varied_names(table)
    header = list(names or ["scenario"])
    lines = [_row_names(row, names) for row in table.rows]
    keys = len(header)
    bold = set()
    with_shares = any(one.tied is not None for one in _cells([table]))
    texts = _mean_texts(table)
    for method in table.methods:
        for index, row in enumerate(table.rows):
            one = row.cells.get(method)
            if one and one.best:
                bold.add((index, len(header)))
            lines[index].append(texts.get((index, method), "-"))
            if with_shares:
                lines[index].append(_shares_text(one))
        header.append(method)
        if with_shares:
            header.append("tied %" if table.better is None else "won / tied %")
    return TextTable(
        title=f"{quantity(table)} on {unit_title(table)}: mean (Monte Carlo SE)",
        header=header,
        cells=lines,
        caption=_caption(table),
        keys=keys,
        bold=frozenset(bold),
        totals=frozenset(index for index, row in enumerate(table.rows) if row.params is None),
        span=2 if with_shares else 1,
    )


def coordinates(row: SummaryRow) -> Json:
    """The settings and parameters that name a row's scenario."""
    return row.settings | (row.params or {})


def varied_names(table: SummaryTable) -> list[str]:
    """The settings, and then the parameters, in which a table's scenarios differ."""
    scenarios = [coordinates(row) for row in table.rows if row.params is not None]
    names = dict.fromkeys(name for scenario in scenarios for name in scenario)
    return [name for name in names if len({repr(one.get(name)) for one in scenarios}) > 1]


def quantity(table: SummaryTable) -> str:
    return f"{table.metric} difference from {table.against}" if table.against else table.metric


def unit_title(table: SummaryTable) -> str:
    """The unit with what all rows share, of its n, loss and base level."""
    first = table.shown[0]
    several = len({row.unit for row in table.rows}) > 1
    facts = [] if "n" in varied_names(table) else [f"n = {first.n:,}"]
    if table.metric in ("risk", "excess", "training-error") or table.column == "risk":
        facts.append(first.loss_title)
    if table.metric == "excess":
        facts.append(f"base {first.base_level}")
    name = first.unit_name if several else table.rows[0].unit
    return f"{name} ({', '.join(facts)})" if facts else name


def _row_names(row: SummaryRow, names: list[str]) -> list[str]:
    if not names:
        return [params_text(row.params or {}, row.settings) or row.unit]
    values = coordinates(row)
    texts = [cell(values.get(name)) for name in names]
    if row.params is None:
        texts[texts.index("") if "" in texts else -1] = _AVERAGE
    elif row.on_grid is False:
        texts[-1] = f"{_OFF_GRID}{texts[-1]}"
    return texts


def _mean_texts(table: SummaryTable) -> dict[tuple[int, str], str]:
    """The texts by row and method. Averages are more precise, so they are rounded apart."""
    texts = {}
    for averages in (False, True):
        cells = {
            (index, method): one
            for index, row in enumerate(table.rows)
            if averages == (row.params is None)
            for method, one in row.cells.items()
        }
        means = {place: (one.mean, one.se) for place, one in cells.items() if one.mean is not None}
        for place, text in zip(means, format_means(means.values()), strict=True):
            texts[place] = with_marks(text, cells[place])
        if not averages:
            texts |= {place: missing_text(cells[place]) for place in cells.keys() - means.keys()}
    return texts


def missing_text(one: MeanCell) -> str:
    """Why a cell has no mean."""
    if one.stopped:
        return "failed"
    return failure_rate(one.failed, one.replicates) if one.failed else "undefined"


def with_marks(text: str, one: MeanCell) -> str:
    return (OPEN_TAIL + text if one.open_tail else text) + marked_counts(one)


def marked_counts(one: MeanCell) -> str:
    counts = {mark: getattr(one, field) for mark, field, _ in _COUNTS}
    return "".join(f" {mark}{count:,}" for mark, count in counts.items() if count)


def total_counts(table: SummaryTable) -> str:
    """What `marked_counts` counts, over a whole table, in the few words that a figure has."""
    cells = [one for one in _cells([table]) if one.mean is not None]
    totals = [(mark, field, sum(getattr(c, field) for c in cells)) for mark, field, _ in _COUNTS]
    parts = [f"{total:,} {field} ({mark})" for mark, field, total in totals if total]
    return f"Over all methods: {', '.join(parts)}." if parts else ""


def _shares_text(one: MeanCell | None) -> str:
    if one is None or one.tied is None:
        return "-"
    return " / ".join(_percentage(share) for share in (one.won, one.tied) if share is not None)


def _percentage(share: float) -> str:
    """Whole, but 0 and 100 only for none and all."""
    if 0 < share <= 0.005:
        return "<1"
    return ">99" if 0.995 <= share < 1 else f"{100 * share:.0f}"


def _cells(tables: Sequence[SummaryTable], *, averages: bool = False) -> list[MeanCell]:
    rows = (row for table in tables for row in table.rows if averages == (row.params is None))
    return [one for row in rows for one in row.cells.values()]


def _caption(table: SummaryTable) -> str:
    """All that a reader needs if the table stands alone in a paper."""
    sentences = [f"Each row is a scenario, with {repetitions(_cells([table]))}."]
    if table.against:
        sentences.append("Differences are paired: both methods are fitted to the same samples.")
        if table.better is not None:
            sentences.append(
                f"Won is the share of samples on which a method beats {table.against}."
            )
    if isinstance(table.better, str):
        sentences.append(f"{table.better.capitalize()} is better.")
    elif table.better is not None:
        sentences.append(f"Nearer to {cell(table.better)} is better.")
    if _cells([table], averages=True):
        sentences.append("The average gives equal weight to the scenarios of the grid.")
    sentences += explain_marks([table], bold="Bold")
    sentences.append(provenance(table.shown, without=varied_names(table), seeds=table.seeds))
    return " ".join(sentences)


def explain_marks(
    tables: Sequence[SummaryTable], bold: str = "Bold or *", line: str = "row"
) -> list[str]:
    """A sentence for each mark that the tables have, and for all else that they must tell."""
    cells = _cells(tables)
    rows = [row for table in tables for row in table.rows]
    sentences = []
    several_seeds = any(len(table.seeds) > 1 for table in tables)
    if any(one.best for one in cells):
        test = "a paired t test on the same samples"
        if several_seeds:
            test = "a t test (paired where two methods share samples)"
        sentences.append(
            f"{bold} marks the best mean in a {line}, and those that {test} does not tell from it "
            f"(5% level, Bonferroni's correction within the {line})."
        )
    if any(one.failed for one in cells):
        sentences.append("Where repetitions failed, their number stands in place of the mean.")
    if any(one.mean is None for one in _cells(tables, averages=True)):
        sentences.append("An average that would lack a scenario is withheld.")
    if any(one.open_tail and one.mean is not None for one in cells):
        sentences.append(
            f"{OPEN_TAIL} marks a mean that may not exist: the repetitions do not rule out rare, "
            "huge values, so its standard error may mislead."
        )
    for mark, field, meaning in _COUNTS:
        if any(getattr(one, field) for one in cells):
            sentences.append(f"{mark} counts the repetitions {meaning}.")
    if any(one.unpaired for one in cells):
        sentences.append("Methods that were run with different seeds are compared without pairing.")
    if several_seeds:
        sentences.append("If a method was run with several seeds, its repetitions are pooled.")
    if any(table.searched for table in tables):
        sentences.append("A search for the worst scenario chose the numbers of repetitions.")
    if any(row.on_grid is False for row in rows):
        sentences.append(f"{_OFF_GRID} marks a scenario off the grid, which no average includes.")
    if any(row.on_grid is None for row in rows) and any(table.searched for table in tables):
        sentences.append("That search did not store its grid, so there is no average.")
    return sentences
