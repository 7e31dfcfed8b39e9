"""A unit: a parametric class of distributions, a base level, a sample size and a loss."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial
from math import inf, sqrt
from typing import Any, TypeVar

from .distribution import MAX_CELLS, MAX_DIM, NARROW, Distribution, check_size
from .errors import UnitError
from .lattice import point_at
from .losses import LOG_CLIP, LOSSES, LOSSES_OF, Log, Loss
from .own_losses import REGISTERED, OwnLoss, ready_for
from .samples import Draw
from .space import Anything, Choice, Domain, Integer, Point, Real, Space, check_space, checked
from .streams import Stream

MAX_N = 1_000_000
DIM = Integer(1, MAX_DIM)
_POINTS = Choice((0, *(2**power for power in range(4, 17))))  # Sobol nets come in powers of 2.
_CLIP = Real(1e-30, 0.01)
_FEWEST_POINTS = 256  # Of a net chosen by default, however small the sample.
_MOST_POINTS = 8192  # Of such a net: it bounds the cost of predicting.
T = TypeVar("T")


def bind_known(function: Callable[..., T], values: Mapping[str, Any]) -> Callable[..., T]:
    """Bind a function to those of the values that it has a parameter for."""
    names = inspect.signature(function).parameters
    takes_all = any(p.kind is p.VAR_KEYWORD for p in names.values())
    return partial(function, **{k: v for k, v in values.items() if takes_all or k in names})


@dataclass(frozen=True, kw_only=True)
class Unit:
    """`family` gives a distribution for each point of `space`.

    It is passed, by name, whichever of the parameters, the settings and n it asks for.
    """

    name: str
    kind: str
    family: Callable[..., Distribution]
    space: Space
    n: int
    settings: Mapping[str, Any] = field(default_factory=dict)
    # What each setting may be changed to.
    domains: Mapping[str, Domain | Anything] = field(default_factory=dict)
    loss: str = ""  # The kind's first loss by default.
    clip: float = LOG_CLIP  # Of the log loss.
    own_loss: OwnLoss | None = None  # The user's loss that `loss` names, so that it ships too.
    base: str | Callable[..., float] = "bayes"  # A simulator may leave it blank.
    scale: float | Callable[..., float] = 1.0  # In the default loss; may depend on the settings.
    literal: bool = False
    points: int = 0  # Quasi-random points per replicate; 0 leaves it to `points_on`.
    classes: int | str = 0  # How many, or the setting that says so; 0 if only its code knows.
    simulated: bool = False  # Whether it is a simulator, whose `points` are test rows.
    gives_truth: bool | None = True  # None if a simulator shows that only when it runs.
    exposes: str = ""
    meanings: Mapping[str, str] = field(default_factory=dict)  # Of parameters and settings.
    version: str = ""
    revision: int = 0  # Of a built-in unit: raised when its law changes. A user's unit has none.

    def __post_init__(self) -> None:
        if self.kind not in LOSSES_OF:
            raise UnitError(f"kind must be 'classification' or 'regression', not {self.kind!r}")
        object.__setattr__(self, "loss", self.loss or LOSSES_OF[self.kind][0])
        for key, domain in self._common_domains().items():
            object.__setattr__(self, key, self._checked(key, domain, getattr(self, key)))
        clash = self._common_domains().keys() & {*self.space, *self.settings}
        if clash:
            raise UnitError(f"{self.name}: {min(clash)!r} is a setting of every unit; rename yours")
        dim = self._checked("dim", DIM, self.settings.get("dim", 1))
        if self.n * dim > MAX_CELLS:
            raise UnitError(f"{self.name}: n * dim may be at most {MAX_CELLS:,}")
        if self.points == 1:
            raise UnitError(f"{self.name}: points must be at least 2")
        if not 0 < self._declared_scale < inf:
            raise UnitError(f"{self.name}: the scale must be a positive number")
        if self.loss not in LOSSES and self.own_loss is None:
            own_loss = REGISTERED[self.loss].for_unit(self.known_classes, self._declared_scale)
            object.__setattr__(self, "own_loss", own_loss)
        check_space(self.space)

    def configure(self, changes: Mapping[str, Any]) -> "Unit":
        """Change settings and pin parameters. `at` pins all the parameters that are not named."""
        if "at" in changes and "at" not in (*self.space, *self.domains):
            named = {key: value for key, value in changes.items() if key != "at"}
            changes = point_at(self.space, changes["at"]) | named
        common = {}
        space = dict(self.space)
        settings = dict(self.settings)
        for key, value in changes.items():
            if key in ("n", "loss", "literal", "points", "base"):
                common[key] = value
            elif key in space:
                space[key] = Choice((self._checked(key, space[key], value),))
            elif key in self.domains:
                settings[key] = self._checked(key, self.domains[key], value)
            elif key == "clip":
                if changes.get("loss", self.loss) != "log":
                    raise UnitError(f"unit {self.name}: clip is for the log loss; add loss=log")
                common[key] = value
            else:
                known = [*self.space, *self.domains, *self._common_domains(), "base"]
                near = get_close_matches(key, known, 1)
                hint = f"did you mean {near[0]!r}?" if near else f"it has {', '.join(known)}"
                raise UnitError(f"unit {self.name} has no setting {key!r}; {hint}")
        return replace(self, space=space, settings=settings, own_loss=None, **common)

    def describe(self) -> dict[str, Any]:
        """Every setting and pinned parameter, by the name that `configure` takes."""
        pinned = {
            name: axis.values[0]
            for name, axis in self.space.items()
            if isinstance(axis, Choice) and len(axis.values) == 1
        }
        common = {key: getattr(self, key) for key in self._common_domains()}
        return {**common, **self.settings, **pinned}

    @property
    def loss_scale(self) -> float:
        """The fixed size, in the loss's units, of which a precision is a fraction."""
        scale = self._declared_scale
        if self.own_loss and self.own_loss.scale:
            return float(self.own_loss.scale)
        if self.loss == "absolute":
            return sqrt(scale)
        if self.loss == "log":
            return 4 * scale
        return scale

    @property
    def _declared_scale(self) -> float:
        scale = bind_known(self.scale, self.settings)() if callable(self.scale) else self.scale
        return float(scale)

    @property
    def needs_probabilities(self) -> bool:
        """Whether its loss takes class probabilities, not labels or numbers."""
        return (self.own_loss or LOSSES[self.loss]).probabilities

    def loss_on(self, distribution: Distribution) -> Loss:
        """The unit's loss, ready for one of its distributions."""
        if self.own_loss:
            return ready_for(distribution, self.own_loss)
        return Log(self.clip) if self.loss == "log" else LOSSES[self.loss]

    def points_on(self, distribution: Distribution) -> int:
        """How many points a risk without a closed form is integrated on."""
        return self.points or _default_points(self.n, distribution)

    @property
    def known_classes(self) -> int:
        """The number of classes if it is known without building a distribution, or else 0."""
        if isinstance(self.classes, str):
            return int(self.settings[self.classes])
        return self.classes

    def distribution(self, point: Point) -> Distribution:
        values = {**self.settings, **point, "n": self.n}
        if self.simulated:
            distribution = self.family(self.name, points=self.points, **values)
        else:
            distribution = bind_known(self.family, values)()
        check_size(self.n, distribution.dim)
        return distribution

    def draw(self, distribution: Distribution, point: Point, seed: int, block: range) -> Draw:
        """The replicates of a block. Their stream depends on no code, and not on the point.

        So a replicate has the same random numbers at every point, and neighbours differ little.
        """
        settings = {**self.settings, "n": self.n}
        key = json.dumps([seed, self.name, settings], sort_keys=True, default=_kind_of)
        values = {**self.settings, **point, "n": self.n}
        stream = Stream(key, block.start, len(block), shared=True)
        points = self.points_on(distribution)
        loss = self.loss_on(distribution)
        return Draw(distribution, values, loss, stream, self.n, self.literal, points)

    def _common_domains(self) -> dict[str, Domain]:
        """The ranges of the settings that every unit has."""
        own = [name for name, loss in REGISTERED.items() if loss.kind == self.kind]
        domains: dict[str, Domain] = {
            "n": Integer(2, MAX_N),
            "loss": Choice((*LOSSES_OF[self.kind], *own)),
            "literal": Choice((True,) if self.simulated else (False, True)),
            "points": Integer(0, MAX_N) if self.simulated else _POINTS,
        }
        if self.loss == "log":
            domains["clip"] = _CLIP
        return domains

    def _checked(self, key: str, domain: Domain | Anything, value: Any) -> Any:
        return checked(key, domain, value, owner=f"unit {self.name}")


def _default_points(n: int, distribution: Distribution) -> int:
    """The size of the net on which a risk is integrated: a power of 2.

    It grows with n, since fits on larger samples cost more and vary less.
    """
    if distribution.dim > NARROW:
        per_row = 2  # Making a point costs as much as a fit spends on a row.
    elif distribution.classes and distribution.dim > 3:
        per_row = 6  # The loss jumps at a boundary, which a net in many inputs follows poorly.
    else:
        per_row = 4
    wanted = min(max(per_row * n, _FEWEST_POINTS), _MOST_POINTS)
    return 1 << (wanted - 1).bit_length()


def _kind_of(value: object) -> str:
    """The name of a value's type, which stands for it in a key: no stream depends on code."""
    return type(value).__name__
