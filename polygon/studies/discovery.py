"""The distributions on which a method leads, or trails, the best of its rivals by most."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import sqrt

from .. import defaults
from ..engine.job import Job, ReplicateFailed
from ..engine.options import Options
from ..engine.question import Question, unit_label
from ..engine.run import Run
from ..engine.series import Series
from ..errors import InputError
from ..measures.excess import excess_risk
from ..measures.measure import Columns
from ..methods.method import Method
from ..records import Discovered, Estimate, Outcome
from ..search.evolution import FEWEST_REPLICATES, evolve
from ..search.margins import Risks, lead
from ..search.rounds import Peak, Rounds
from ..search.simplify import distinct, simplify
from ..search.source import Steps, point_key
from ..search.supremum import ALPHA
from ..specs import Configured, Specs
from ..tasks.space import Choice, Space
from ..tasks.unit import Unit
from .families import describe, pick_families, pick_rivals, pinned
from .leads import FAMILY, Fits, Leads, Measured
from .selection import one_method

# Shares of the budget. All that is left, a quarter or more, confirms the finalists.
_SEARCH = 0.55
_TELL_APART = 0.03
_SIMPLIFY = 0.17
_CONFIRM = 1 - _SEARCH - _TELL_APART - _SIMPLIFY


def discover_distributions(
    method: str,
    against: Specs,
    loses: bool,
    families: Specs,
    n: int | None,
    dim: int | None,
    options: Options,
) -> Discovered:
    """Search the families, and store each finalist with the margin that fresh samples give it."""
    run = Run("discover", options)
    own = one_method(method)
    rivals = pick_rivals(own, against)
    units = pick_families([own, *rivals], families, n, dim)
    search = Search(run, units, [own, *rivals], loses)

    labels = [rival.label for rival in rivals]
    question = Question(
        "discover",
        units[0],
        own,
        subject=", ".join(labels),
        rivals=tuple(map(run.plan.versions.of_configured, rivals)),
        details={"against": labels, "loses": loses, "families": [unit.label for unit in units]},
    )
    job = Job(question, search.steps(), lambda: search.budget // len(search.methods))
    (searched,) = run.execute([job])
    study = "trails" if loses else "leads"
    finalists = run.record(
        searched,
        [(replace(question, study=study, unit=unit), found) for unit, found in search.finalists],
    )
    return Discovered(
        search=searched,
        finalists=finalists,
        failures=list(search.fits.failures.values()),
        units={unit_label(unit): unit.value for unit, _ in search.finalists},
        methods=search.methods,
        notes=run.notes,
    )


@dataclass
class Search:
    """The job of one discovery. `methods` are the method and then its rivals."""

    run: Run
    families: list[Configured[Unit]]
    methods: list[Configured[Method]]
    loses: bool
    finalists: list[tuple[Configured[Unit], Outcome]] = field(default_factory=list)  # Best first.
    fits: Fits = field(default_factory=Fits)
    rounds: Rounds = field(default_factory=Rounds)

    def __post_init__(self) -> None:
        self.budget = self.run.options.budget or defaults.DISCOVER_BUDGET
        fewest = round(FEWEST_REPLICATES / _SEARCH) * len(self.methods)
        if self.budget < fewest:
            raise InputError(
                f"{len(self.methods)} methods share the budget; give one of {fewest:,} fits or more"
            )
        plan = self.run.plan
        self.scale = max(unit.value.loss_scale for unit in self.families)
        self.spaces: list[Space] = [
            {**unit.value.space, FAMILY: Choice((number,))}
            for number, unit in enumerate(self.families)
        ]
        quick = [
            [plan.add(unit, method, excess_risk, "risk above bayes") for method in self.methods]
            for unit in self.families
        ]
        self.leads = Leads(quick, -1 if self.loses else 1, self.scale, self.fits)
        self._risks: list[dict[int, Series]] = [
            {number: plan.add(unit, method) for number, method in enumerate(self.methods)}
            for unit in self.families
        ]

    def steps(self) -> Steps[Outcome]:
        samples = self.budget // len(self.methods)
        peaks = yield from evolve(
            self.leads,
            self.spaces,
            int(_SEARCH * samples),
            self.run.options.seed,
            self.rounds,
            shortcut=self.leads.shortcut(),
        )
        peaks = yield from distinct(self.leads, peaks, int(_TELL_APART * samples), self.rounds)
        peaks = self._worth_confirming(peaks, int(_CONFIRM * samples))
        simple = []
        for peak in peaks:
            share = int(_SIMPLIFY * samples) // len(peaks)
            simple.append((yield from simplify(self.leads, peak, share, self.rounds)))
        yield from self._confirm(self._told_apart(simple))

        if not self.finalists:
            raise ReplicateFailed(list(self.fits.failures.values())[-1])
        failed = [failure.method for failure in self.fits.failures.values()]
        details = {
            "fits": self.fits.spent,
            "distributions": len(self.fits.tried),
            "failed": {label: failed.count(label) for label in failed},
        }
        replicates = self.fits.spent // len(self.methods)
        return Outcome(status="ok", replicates=replicates, details=details)

    def _worth_confirming(self, peaks: Sequence[Peak], samples: int) -> list[Peak]:
        """The best peak, and as many others as an equal share of the samples would confirm."""
        chosen = list(peaks[:1])
        for peak in sorted(peaks[1:], key=lambda peak: -peak.values.mean):
            share = samples // (len(chosen) + 1)
            if all(self._would_show(one, share) for one in (*chosen, peak)):
                chosen.append(peak)
        return chosen

    def _would_show(self, peak: Peak, samples: int) -> bool:
        """Roughly: a bound allows for three standard errors, and for five samples gone wrong."""
        values = peak.values
        return values.mean > 3 * values.se * sqrt(len(values) / samples) + 5 * self.scale / samples

    def _told_apart(self, peaks: Sequence[Peak]) -> list[Peak]:
        """The peaks without those that have come to be described like another of their family."""
        kept: dict[tuple[int, str], Peak] = {}
        for peak in peaks:
            sentence = describe(self._unit_at(peak), peak.space)
            kept.setdefault((peak.point[FAMILY], sentence), peak)
        return list(kept.values())

    def _confirm(self, peaks: Sequence[Peak]) -> Steps[None]:
        """Spend the rest on samples that no point has seen, and look at them once."""
        if not peaks:
            return
        count = (self.budget - self.fits.spent) // (len(self.methods) * len(peaks))
        points = {point_key(peak.point): peak for peak in peaks}
        measured = yield from self.fits.measure(
            dict.fromkeys(points, self.rounds.fresh(count)),
            {key: self._risks[peak.point[FAMILY]] for key, peak in points.items()},
        )
        for key, columns in measured.items():
            unit = self._unit_at(points[key])
            outcome = self._outcome(columns, len(peaks), describe(unit, points[key].space))
            self.finalists.append((unit, outcome))
        self.finalists.sort(key=lambda finalist: -finalist[1].estimate.value)

    def _outcome(self, measured: Measured, finalists: int, sentence: str) -> Outcome:
        own, *others = (self._risks_of(columns) for columns in measured.values())
        rivals = {rival.label: risks for rival, risks in zip(self.methods[1:], others, strict=True)}
        margin = lead(own, rivals, ALPHA / finalists)
        if self.loses:
            margin = Estimate(0.0 - margin.value, 0.0 - margin.upper, 0.0 - margin.lower)
        means = {label: float(risks.x.mean()) for label, risks in rivals.items()}
        labelled = {self.methods[0].label: own} | rivals
        details = {
            "sentence": sentence,
            "risk": float(own.x.mean()),
            "rival_risks": dict(sorted(means.items(), key=lambda item: item[1])),
            "open_tails": [label for label, risks in labelled.items() if not risks.has_mean],
            "finalists": finalists,
        }
        return Outcome(
            status="ok",
            score=margin.value,
            lower=margin.lower,
            upper=margin.upper,
            replicates=len(own.x),
            details=details,
        )

    def _risks_of(self, columns: Columns) -> Risks:
        least = columns["least_risk" if "least_risk" in columns else "bayes_risk"][0]
        span = float(columns["worst_risk"][0] - least)
        return Risks(columns["risk"], columns.get("bayes_risk", least), span, self.scale)

    def _unit_at(self, peak: Peak) -> Configured[Unit]:
        return pinned(self.families[peak.point[FAMILY]], peak.point)
