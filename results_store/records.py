"""What a store holds, as typed records. docs/store.md explains each field."""

from dataclasses import dataclass, field
from datetime import datetime
from math import inf
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

# A JSON object whose keys are the user's or a study's own, such as parameters or settings.
Json: TypeAlias = dict[str, Any]
Status: TypeAlias = Literal["ok", "imprecise", "incomplete", "failed"]


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    lower: float
    upper: float

    @classmethod
    def of_mean(cls, mean: float, se: float) -> "Estimate":
        """The interval that simulation studies give a mean. A score's is wider."""
        return cls(mean, mean - 1.96 * se, mean + 1.96 * se)


class Record:
    """A data class that converts to a dictionary of its fields, and back."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def to_dict(self) -> Json:
        return {name: _plain(value) for name, value in vars(self).items()}

    @classmethod
    def from_dict(cls, values: Json) -> Self:
        """The record, with defaults for the fields that `values` lacks or holds as None."""
        names = cls.__dataclass_fields__
        given = {name: values[name] for name in names if values.get(name) is not None}
        return cls(**given)


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, list) and value and isinstance(value[0], Record):
        return [item.to_dict() for item in value]
    return value


@dataclass(frozen=True, kw_only=True)
class Failure(Record):
    """How one replicate went wrong, and what it takes to repeat it."""

    cause: str  # exception, exit, crash, timeout, memory, killed or load
    message: str
    traceback: str = ""
    limit: float | None = None  # The seconds or bytes that were exceeded.
    unit: str
    method: str | None = None  # None for a base level that is no method.
    measure: str
    seed: int
    params: Json
    replicate: int
    class_counts: list[int] | None = None
    load: list[str] = field(default_factory=list)
    origin: str = "loaded"  # Where its code came from: loaded, script, session or unregistered.
    script: str | None = None
    planned: int = 0  # The replicates that had been asked for.
    arguments: list[str] = field(default_factory=list)  # The script's. They are never stored.

    @property
    def is_final(self) -> bool:
        """Whether the code itself failed, so that no other limit or machine would mend it."""
        return self.cause in ("exception", "exit", "crash")

    def to_dict(self) -> Json:
        """The fields, with `script` and `arguments` only where a script registered the code."""
        values = super().to_dict()
        if self.script is None:
            del values["script"], values["arguments"]
        return values


@dataclass(frozen=True, kw_only=True)
class ProfilePoint(Record):
    """The means at one distribution of a unit. It has none if any of its replicates failed."""

    params: Json
    risk: float | None = None
    base: float | None = None
    empirical_risk: float | None = None
    excess: float | None = None
    se: float | None = None  # The Monte Carlo standard error of `excess`.
    replicates: int
    failed: int = 0
    open_tail: bool = False  # Whether the mean may not exist.
    warnings: int = 0  # The replicates that gave one,
    fallbacks: int = 0  # and those in which the fallback stood in.

    @property
    def estimate(self) -> Estimate:
        """F - b, give or take 1.96 standard errors. Ask only where there is a mean."""
        assert self.excess is not None and self.se is not None
        return Estimate.of_mean(self.excess, self.se)


@dataclass(frozen=True, kw_only=True)
class RunStamp(Record):
    """Which run wrote a record, and where that run stands among the others."""

    run: str
    time: datetime
    sequence: int
    follows: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class RunRecord(RunStamp):
    """What a run was asked for, and the code and libraries that it used."""

    request: Json = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, Json] = field(default_factory=dict)  # Each is a `Description`.
    behaviour: Json = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Description(Record):
    """What a reader who lacks its code must be told of a method or a unit."""

    summary: str = ""
    estimator: str = ""  # Its class and settings, as it was registered.
    fallback: str = ""
    ranges: dict[str, str] = field(default_factory=dict)  # Of a unit's parameters.
    meanings: dict[str, str] = field(default_factory=dict)  # Of parameters and settings.
    base_level: str = "bayes"  # The unit's own.


@dataclass(frozen=True, kw_only=True)
class Heartbeat(Record):
    """A sign that a run was going at this time."""

    run: str
    time: datetime
    next_within: float | None = None  # Seconds. None says that the run has stopped.
    machine: str | None = None
    process: int


@dataclass(frozen=True, kw_only=True)
class Outcome(Record):
    """What a job found."""

    status: Status = "incomplete"
    score: float | None = None
    lower: float | None = None
    upper: float | None = None
    worst: Json | None = None
    resolution: float | None = None
    replicates: int = 0
    one_class: int | None = None
    seconds_per_fit: float | None = None
    failure: Failure | None = None
    details: Json = field(default_factory=dict)
    profile: list[ProfilePoint] = field(default_factory=list)
    # What a study that finds no F - b has for each distribution. It is stored as `profile`.
    study_profile: list[Json] = field(default_factory=list)
    series: list[str] = field(default_factory=list)

    @property
    def is_rankable(self) -> bool:
        """Whether it has finished, and its score has an upper bound."""
        return self.status in ("ok", "imprecise") and self.upper not in (None, inf)

    @property
    def is_above_zero(self) -> bool:
        """Whether it has finished, and its whole interval lies above 0."""
        return self.lower is not None and self.lower > 0

    @property
    def estimate(self) -> Estimate:
        """The score with its interval. Ask only where there is a score."""
        assert self.score is not None and self.lower is not None and self.upper is not None
        return Estimate(self.score, self.lower, self.upper)


@dataclass(frozen=True, kw_only=True)
class Score(RunStamp, Outcome):
    """One result of one run: a study of a method on a unit, with its outcome."""

    study: str
    subject: str = ""
    subject_version: str = ""
    unit: str
    unit_name: str
    unit_settings: Json
    unit_version: str
    kind: str
    loss: str
    n: int
    scale: float
    base_level: str = ""
    base_version: str = ""
    method: str
    method_name: str
    method_settings: Json
    method_version: str
    method_code: str
    depends_on: dict[str, str] = field(default_factory=dict)
    grid_offered: list[str] = field(default_factory=list)
    grid_used: list[str] = field(default_factory=list)
    build: str
    home: bool
    seed: int
    precision: float | None = None
    irreproducible: str | None = None
    mended: bool = False
    # The rest is worked out on reading, and is not stored.
    rank: int | None = None
    # The names of the fields whose version is a fingerprint of store format 1.
    format_1_versions: list[str] = field(default_factory=list)

    @property
    def law_version(self) -> str:
        """The unit's version, without that of a user's loss."""
        return self.unit_version.partition("/")[0]

    @property
    def loss_version(self) -> str:
        """The version of the loss, if it is a user's."""
        return self.unit_version.partition("/")[2]

    @property
    def loss_title(self) -> str:
        """The loss as a heading names it."""
        if self.loss == "log":
            return f"log loss clipped at {self.unit_settings['clip']:g}"
        return f"{self.loss} loss"
