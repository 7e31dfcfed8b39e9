"""The sentences that open the page: which method is safest, and why."""

from collections.abc import Sequence
from math import inf

from markupsafe import Markup

from ...records import Verdict
from ..results.overall import format_worst_gaps
from .links import Links, counted, listed
from .views import Line

_MOST_WINNERS = 4


def conclusions(standing: Sequence[Verdict | None], links: Links) -> list[Markup]:
    """Sentences on the methods of one kind, which come best first. None is one that is hidden."""
    shown = [verdict for verdict in standing if verdict]
    if len(standing) == 1:
        only = Markup("Only {} has been run, so it has no rival to be measured against.")
        return [only.format(links.method(shown[0].method))]
    sentences = [_safest(shown, len(standing), links), _clear_wins(shown, links)]
    if universal := [one.method for one in shown if "universal" in one.verdict.split("; ")]:
        sentences.append(
            Markup("Universal, with a gap of at most {:g} on every unit: {}.").format(
                shown[0].tolerance, listed(list(map(links.method, universal)))
            )
        )
    return [sentence for sentence in sentences if sentence]


def _safest(shown: list[Verdict], methods: int, links: Links) -> Markup:
    """The method with the least worst gap, and those that the intervals do not part from it."""
    complete = [one for one in shown if one.worst_gap is not None and one.gap_upper < inf]
    if not complete:
        return Markup("No method here has a bounded score on every unit, so none is called safest.")
    first = min(complete, key=lambda one: one.worst_gap or 0)
    close = [one for one in shown if one is not first and (one.gap_lower or 0) <= first.gap_upper]
    tied = [one for one in close if one.gap_upper < inf]

    among = f"of the {methods} methods"
    if len(shown) < methods:
        among = f"of the {len(shown)} shown, whose gaps are to the best of all {methods} methods"
    name = links.method(first.method)
    if len(shown) == 1:
        claim = Markup("{} is set against {}.").format(name, counted(methods - 1, "other method"))
    elif tied:
        names = listed([links.method(one.method) for one in (first, *tied)])
        claim = Markup("<b>{} tie as the safest</b> {}.").format(names, among)
    elif len(complete) == 1:
        claim = Markup("Only {} has a bounded score on every unit.").format(name)
    else:
        claim = Markup("<b>{} is the safest</b> {}.").format(name, among)

    subject = name if tied else Markup("It")
    sentences = [claim, _reason(first, subject, links), _runner_up(complete, first, tied, links)]
    return Markup(" ").join(filter(None, [*sentences, _open(close, links)]))


def _reason(verdict: Verdict, subject: Markup, links: Links) -> Markup:
    units = counted(len({gap.unit_name for gap in verdict.units.values() if gap}), "unit")
    gap, interval = format_worst_gaps([verdict])[0]
    if verdict.gap_upper == 0:
        return Markup("{} trails no method on any of {}.").format(subject, units)
    words = Markup("{} trails the best on any of {} by at most {} {} of the unit's scale{}.")
    where = Markup(", on {}").format(links.unit(verdict.worst_unit or ""))
    return words.format(subject, units, gap, interval, where if verdict.worst_gap else "")


def _runner_up(
    complete: list[Verdict], first: Verdict, tied: list[Verdict], links: Links
) -> Markup:
    others = [one for one in complete if one is not first and one not in tied]
    if not others:
        return Markup()
    second = min(others, key=lambda one: one.worst_gap or 0)
    return Markup("Next is {}, which trails by {} {} on {}.").format(
        links.method(second.method),
        *format_worst_gaps([second])[0],
        links.unit(second.worst_unit or ""),
    )


def _open(close: list[Verdict], links: Links) -> Markup:
    """The methods that might be as safe once they have been run everywhere."""

    def is_pending(verdict: Verdict) -> bool:
        gaps = verdict.units.values()
        return all(gap is None or gap.gap is not None or gap.status == "incomplete" for gap in gaps)

    names = [one.method for one in close if one.gap_upper == inf and is_pending(one)]
    if not names:
        return Markup()
    return Markup("Not yet scored on every unit, and so possibly as safe: {}.").format(
        listed(list(map(links.method, names)))
    )


def _clear_wins(shown: list[Verdict], links: Links) -> Markup:
    wins = {
        one.method: [name for name, gap in one.units.items() if gap and gap.best] for one in shown
    }
    winners = sorted(filter(wins.__getitem__, wins), key=lambda name: -len(wins[name]))
    if not winners:
        return Markup("None of them is clearly the best on any unit.")
    parts = [
        Markup("{} on {}").format(links.method(name), listed(list(map(links.unit, wins[name])), 3))
        for name in winners[:_MOST_WINNERS]
    ]
    if others := winners[_MOST_WINNERS:]:
        parts.append(Markup("{} elsewhere").format(listed(list(map(links.method, others)))))
    return Markup("Clearly the best: {}.").format(Markup("; ").join(parts))


def unit_conclusion(lines: Sequence[Line], links: Links) -> Markup:
    """Which of the methods that are shown comes first on one board."""
    ranked = [line for line in lines if line.score.rank]
    if not ranked:
        return Markup("No method has a bounded score here." if lines else "")
    first = ranked[0]
    name = links.method(first.score.method)
    score = Markup("{} {}").format(first.value, first.interval)
    if first.rank == "1" and first.gap and first.gap.best:
        return Markup("{} is clearly the best, with a score of {}.").format(name, score)
    tied = [links.method(line.score.method) for line in ranked if line.rank == "1="]
    if len(tied) > 1:
        return Markup("{} tie for first place; {} scores {}.").format(listed(tied), name, score)
    words = Markup("{} has rank {} of {}, with a score of {}.")
    return words.format(name, first.rank, first.entrants, score)
