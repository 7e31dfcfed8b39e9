"""What `discover` found, as it is shown."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...records import Discovered, Failure, Json, Score
from ..numbers import cell, format_scores
from ..remarks import describe_irreproducible
from ..text_table import TextTable
from .base import BaseResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Discoveries(BaseResults[Score]):
    """The distributions whose margin is confirmed, the best first. It is empty if none is."""

    COLUMNS = (
        "method", "against", "unit", "margin", "lower", "upper", "loses", "sentence", "best_rival",
        "risk", "rival_risks", "replicates", "n", "loss", "seed", "method_version",
    )  # fmt: skip

    def __init__(self, found: Discovered) -> None:
        super().__init__([score for score in found.finalists if score.is_above_zero], found.notes)
        self.found = found

    def full_rows(self) -> list[Json]:
        return [
            score.to_dict()
            | score.details
            | {"margin": score.score, "best_rival": _best_rival(score)}
            for score in self.records
        ]

    def failure_records(self) -> list[Failure]:
        """The failure that ended the search, or else each method's first."""
        if self.found.search.failure:
            return [self.found.search.failure]
        return list({failure.method: failure for failure in self.found.failures[::-1]}.values())

    @property
    def failed(self) -> bool:
        """Whether the search could not be finished. Failures at some distributions allow that."""
        return self.found.search.status == "failed"

    def text_tables(self) -> list[TextTable]:
        return discovery_tables(self.records)

    def caveats(self) -> list[str]:
        search = self.found.search
        if self.failed:
            return [_ended_in(search.failure)]
        remarks = [] if self.records else [nothing_found(search, self.found.finalists[0])]
        for method, count in search.details["failed"].items():
            remarks.append(
                f"{method} failed at {count:,} of the {search.details['distributions']:,} "
                "distributions tried. They count as neither won nor lost, and are left out; "
                "register it with a fallback to search them too."
            )
        for score in self.records or self.found.finalists[:1]:
            if methods := score.details["open_tails"]:
                remarks.append(
                    f"On {score.unit}, the mean risk of {', '.join(methods)} may not exist, as "
                    "rare huge losses are not ruled out. The interval allows for that."
                )
        return remarks + describe_irreproducible([search.irreproducible])

    def figure(self) -> "Figure":
        """A sample of each distribution, with its truth and with each method's rule."""
        from ..figures import portraits

        units = [self.found.units[score.unit] for score in self.records]
        return portraits(self.records, units, self.found.methods)


def discovery_tables(scores: Sequence[Score]) -> list[TextTable]:
    """The margins that one search has confirmed, and a sentence on each distribution."""
    first = scores[0]
    verb = "trails" if first.study == "trails" else "leads"
    rivals = first.subject if len(first.details["against"]) == 1 else f"the best of {first.subject}"
    title = f"Where {first.method} {verb} {rivals} ({first.loss_title})"
    header = ["#", "margin", "95% interval", "its risk", "best rival", "rival's risk", "unit"]
    cells = []
    for number, (score, estimate) in enumerate(zip(scores, format_scores(scores), strict=True), 1):
        rival = _best_rival(score)
        risks = [
            f"{risk:.3g}" for risk in (score.details["risk"], score.details["rival_risks"][rival])
        ]
        cells.append([str(number), *estimate, risks[0], rival, risks[1], score.unit])
    sizes = " or ".join(f"{n:,}" for n in sorted({score.n for score in scores}))
    caption = (
        f"Each margin is from {first.replicates:,} fresh samples of {sizes} rows. The "
        f"intervals hold together, and allow for the choice of the best rival. "
        f"Seed {first.seed}."
    )
    sentences = [
        [line[0], one.details["sentence"]] for line, one in zip(cells, scores, strict=True)
    ]
    return [
        TextTable(title, header, cells, caption),
        TextTable("", ["#", "what marks it out"], sentences),
    ]


def _ended_in(failure: Failure | None) -> str:
    remark = "The search ended in a failure, so nothing was found."
    if failure and failure.is_final:
        remark += (
            " A margin needs hundreds of fits without one, so if failures are only occasional, "
            f"register {failure.method} with a fallback."
        )
    return remark


def _best_rival(score: Score) -> str:
    risks: dict[str, float] = score.details["rival_risks"]
    return min(risks, key=risks.__getitem__)


def nothing_found(search: Score, nearest: Score) -> str:
    ((margin, interval),) = format_scores([nearest])
    verb = "trail the best of" if search.details["loses"] else "lead all of"
    return (
        f"Nothing found: in {cell(search.details['fits'])} fits, no distribution was shown to make "
        f"{search.method} {verb} {search.subject}. One may exist all the same; try a larger "
        f"--budget, or another --family, --n or --dim. The nearest was {nearest.unit}, with a "
        f"margin of {margin} {interval}."
    )
