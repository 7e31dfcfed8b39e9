"""Typed results. Studies and analyses return these, and `output` shows them.

Those that a store holds are defined beside the store, which imports nothing from here.
"""

from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from .results_store.records import Description as Description
from .results_store.records import Estimate as Estimate
from .results_store.records import Failure as Failure
from .results_store.records import Json as Json
from .results_store.records import Outcome as Outcome
from .results_store.records import ProfilePoint as ProfilePoint
from .results_store.records import Record as Record
from .results_store.records import RunRecord as RunRecord
from .results_store.records import RunStamp as RunStamp
from .results_store.records import Score as Score
from .results_store.records import Status as Status

T = TypeVar("T")


@dataclass(frozen=True)
class Findings(Generic[T]):
    """The records that answer a question, and what else the reader must be told."""

    records: list[T]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TableFindings:
    """What `assess` found. Each of `errors` has the cross-validated error as its score."""

    table: Json  # What was read.
    errors: list[Score]
    stand_ins: list[Score]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Discovered:
    """What `discover` found. Each of the `finalists` has its margin as its score."""

    search: Score
    finalists: list[Score]  # The best first, whether or not their margins are above 0.
    failures: list[Failure]  # The first at each distribution that was left out.
    # What a figure is drawn from: the finalists' units by SPEC, and the method with its rivals.
    units: dict[str, Any]
    methods: list[Any]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Check(Record):
    """One trial of a user's method or unit."""

    what: str
    name: str
    tried: str
    status: Status
    seconds_per_fit: float | None = None
    problems: list[str] = field(default_factory=list)
    failure: Failure | None = None


@dataclass(frozen=True, kw_only=True)
class Registered(Record):
    """A registered unit, method, risk estimator or base level. What does not apply is None."""

    what: str
    name: str
    description: str
    kind: str | None = None
    parameters: dict[str, str] | None = None
    settings: Json | None = None
    scale: float | None = None
    home: list[str] | None = None


@dataclass(frozen=True, kw_only=True)
class BiasPoint(Record):
    """A point of Nedel'ko's figure, a check of one of the paper's claims, or a failed curve."""

    part: str
    curve: str
    m: float | None = None
    params: Json | None = None
    empirical_risk: float | None = None
    risk: float | None = None
    bias: float | None = None
    se: float | None = None
    search_bias: float | None = None
    within_1_over_k: bool | None = None
    vc_bias: float | None = None
    vc_factor: float | None = None
    failure: Failure | None = None


@dataclass(frozen=True, kw_only=True)
class RatioCell(Record):
    """A cell of Taskin's tables: leave-one-out error over training error, at one Q."""

    data: str
    inputs: int
    spread: float | None
    q: int
    method: str
    loss: str
    ratio: float | None = None
    se: float | None = None
    median: float | None = None
    heavy_tailed: bool | None = None
    published: float | None = None
    agrees: bool | None = None
    reason: str | None = None
    replicates: int | None = None
    failure: Failure | None = None


@dataclass(frozen=True)
class ProfileRow(Record):
    """A method's means at one distribution, with the score that the leaderboard shows for it."""

    score: Score
    point: ProfilePoint

    def to_dict(self) -> Json:
        score = self.score
        names = {"unit": score.unit, "method": score.method, "base_level": score.base_level}
        row = names | self.point.to_dict()
        if self.point.excess is not None:
            _, row["lower"], row["upper"] = self.point.estimate
        return row


@dataclass(frozen=True, kw_only=True)
class PairedDifference(Record):
    """One method's risk less another's at one distribution, on the same samples."""

    params: Json
    mean: float
    se: float
    replicates: int
    lost: int  # The samples on which the first has the higher risk.
    tied: int
    open_tail: bool
    # Whether the first is worse, allowing for the number of distributions looked at: in the mean,
    # or where the tail is open, in most samples.
    significant: bool


@dataclass(frozen=True, kw_only=True)
class Gap(Record):
    """A score, and how far it is above the best of the others, as a fraction of the unit's scale.

    A score that cannot be ranked has no gap.
    """

    score: float | None
    lower: float | None
    upper: float | None
    status: Status
    home: bool
    unit_name: str
    gap: float | None = None
    gap_lower: float | None = None
    gap_upper: float | None = None
    best: bool = False


@dataclass(frozen=True, kw_only=True)
class Verdict(Record):
    """How a method stands against the others of its kind, over all units."""

    kind: str
    method: str
    verdict: str
    worst_gap: float | None
    gap_lower: float | None
    gap_upper: float
    worst_unit: str | None
    missing: list[str]  # The units on which it has no score.
    tolerance: float
    units: dict[str, Gap | None]  # For each board; None where it has not been run.

    def to_dict(self) -> Json:
        units = {name: gap.to_dict() if gap else None for name, gap in self.units.items()}
        return super().to_dict() | {"units": units}


@dataclass(frozen=True, kw_only=True)
class Crossing(Record):
    """A method overtakes another near `n`: it is clearly worse at `after`, better at `before`.

    It is `guarded` if the scores' own intervals show both. If not, it rests on Monte Carlo
    standard errors, which do not allow for a collapse too rare to have been seen.
    """

    overtakes: str
    n: int
    after: int
    before: int
    guarded: bool


@dataclass(frozen=True, kw_only=True)
class Curve(Record):
    """One method's scores on one unit, at rising sample sizes."""

    unit: str
    base_level: str
    loss: str
    loss_title: str
    method: str
    n: list[int]
    score: list[float]
    lower: list[float]
    upper: list[float]
    crossings: list[Crossing]


@dataclass(frozen=True, kw_only=True)
class RunStatus(Record):
    """How far a run has got. `finished`, `total` and `failed` count its results."""

    run: str
    command: str
    started: str
    state: str
    finished: int
    total: int
    failed: int
    replicates: int
    units: list[str]
    methods: list[str]
    failures: list[Failure]


# Which values of a metric are better: the lower, the higher, those nearer a target, or none.
Better: TypeAlias = Literal["lower", "higher"] | float | None


@dataclass(frozen=True, kw_only=True)
class MeanCell(Record):
    """A metric's mean, or a difference of two, with its Monte Carlo standard error.

    It has no mean if a replicate failed, or if the metric is undefined in all of them.
    """

    mean: float | None = None
    se: float | None = None
    replicates: int  # All that were tried. The next four count some of them.
    failed: int = 0
    undefined: int = 0
    fallbacks: int = 0
    warnings: int = 0
    stopped: bool = False  # Whether the run stopped at its first failure, so that there is no rate.
    open_tail: bool = False  # Whether the mean may not exist.
    best: bool = False  # Whether it is the best in its row, or is tied with the best.
    # Of a difference: the shares of samples won and tied, and whether no sample was shared.
    won: float | None = None
    tied: float | None = None
    unpaired: bool = False


@dataclass(frozen=True, kw_only=True)
class SummaryRow:
    """The methods' means at one distribution. With no `params`, their averages over the grid."""

    unit: str
    settings: Json
    params: Json | None
    on_grid: bool | None  # None if the store cannot tell.
    cells: dict[str, MeanCell]  # For the methods that were evaluated there.


@dataclass(frozen=True, kw_only=True)
class SummaryTable:
    """One metric on one unit, or on variants of it that differ in settings such as n."""

    metric: str
    column: str  # Where the replicates hold it.
    against: str | None  # The method that is subtracted from each of the others.
    better: Better
    methods: list[str]  # In the order of the columns.
    rows: list[SummaryRow]
    shown: list[Score]  # The leaderboard's score for each method on each variant.
    latest: list[Score]  # The latest score of each that has the metric.
    seeds: list[int]
    searched: bool  # Whether a search chose some of the numbers of replicates.
