"""Names such as `tree (r2)`, for results that hold several versions of one thing."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ..records import Score
from ..results_store.grouping import group_by


def label_method_versions(scores: Sequence[Score]) -> list[Score]:
    """The scores, with its version added to each method of which they hold several."""
    return _labelled(scores, "method", "method_version", attrgetter("method"))


def label_versions(scores: Sequence[Score]) -> list[Score]:
    """As `label_method_versions`, for both methods and units."""
    return _labelled(label_method_versions(scores), "unit", "unit_version", attrgetter("unit"))


def label_all_versions(scores: Sequence[Score]) -> list[Score]:
    """As `label_versions`, and for the base levels of each unit too."""
    owner = attrgetter("unit_name", "base_level")
    return _labelled(label_versions(scores), "base_level", "base_version", owner)


def _labelled(
    scores: Sequence[Score], name: str, version: str, owner: Callable[[Score], Hashable]
) -> list[Score]:
    """Add the field `version` to the field `name`, where one owner has several versions."""
    versions = {
        key: {getattr(score, version) for score in own}
        for key, own in group_by(scores, owner).items()
    }

    def label(score: Score) -> Score:
        if len(versions[owner(score)]) == 1:
            return score
        change: dict[str, Any] = {name: f"{getattr(score, name)} ({getattr(score, version)})"}
        return replace(score, **change)

    return [label(score) for score in scores]
