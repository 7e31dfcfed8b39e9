"""The stored discoveries by which a verdict may call a method justified."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

from ..records import Score
from ..results_store.history import current

Listing: TypeAlias = Callable[[Sequence[str]], str]  # Puts the names of methods into words.


def confirmed_leads(stored: Sequence[Score]) -> list[Score]:
    """The leads whose interval lies above 0, and whose method, rivals and unit are current."""
    if not any(score.study == "leads" for score in stored):
        return []
    return [score for score in current(stored) if score.study == "leads" and score.is_above_zero]


def is_of_same_method(lead: Score, score: Score) -> bool:
    """Whether two results are of one version of a method, with the same settings."""
    return (
        lead.method_name == score.method_name
        and lead.method_version == score.method_version
        and lead.method_settings == score.method_settings
    )


def justification(leads: Sequence[Score], others: Collection[str], listed: Listing) -> str | None:
    """Words for the lead that beats most of the `others`, and then by the widest margin.

    They name the rivals that were beaten, and say so if some of the others were not among them.
    """

    def untried(lead: Score) -> list[str]:
        return sorted(set(others) - set(lead.details["against"]))

    def weight(lead: Score) -> tuple[int, int, float]:
        return -len(untried(lead)), len(lead.details["against"]), lead.estimate.lower / lead.scale

    if not leads:
        return None
    best = max(leads, key=weight)
    text = f"justified on {best.unit} against {best.subject}"
    if untried(best):
        text += f" (not tried against {listed(untried(best))})"
    return text
