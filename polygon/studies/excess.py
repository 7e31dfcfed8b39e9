"""The excess of a rule's risk over the base level, in the form that a search takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..engine.job import Need, needs_for
from ..engine.series import Series
from ..measures.measure import Columns
from ..records import ProfilePoint
from ..search.bounds import Values
from ..search.source import Steps, point_of
from ..search.tails import Tail
from ..tasks.arrays import Array
from .base_levels import Base

_ROUNDING = 1e-12  # On pure noise all rules are equal, and their last bits must not rank them.


@dataclass
class Excess:
    """A source of risk - b, replicate by replicate. `measured` has the columns that it last saw."""

    series: Series
    base: Base
    scale: float
    measured: dict[str, Columns] = field(default_factory=dict)

    def needs(self, wanted: Mapping[str, range]) -> list[Need]:
        """What these replicates at each point take: the method's, and then the base level's."""
        needs = needs_for(self.series, wanted)
        once = dict.fromkeys(wanted, range(1))
        if self.base.series:
            needs += needs_for(self.base.series, once if self.base.constant else wanted)
        if self.base.guard:
            needs += needs_for(self.base.guard, once)
        return needs

    def __call__(self, wanted: Mapping[str, range]) -> Steps[dict[str, Values]]:
        columns = yield self.needs(wanted)
        for index, point in enumerate(wanted):
            own = columns[index]
            if self.base.series:
                level = columns[len(wanted) + index]["risk"]
            else:
                level = np.zeros(1) if self.base.label == "zero" else own["bayes_risk"]
            self.measured[point] = own | {"base": level}
        return {point: self._values(self.measured[point]) for point in wanted}

    def profile_point(self, point: str, excess: Values) -> ProfilePoint:
        """The means at a point, of the replicates that were last handed over."""
        columns = self.measured[point]
        return ProfilePoint(
            params=point_of(point),
            risk=float(columns["risk"].mean()),
            base=float(columns["base"].mean()),
            empirical_risk=float(columns["empirical_risk"].mean()),
            excess=excess.mean,
            se=excess.se,
            replicates=len(excess),
            open_tail=not excess.cleared,
            warnings=int(columns["warnings"].sum()),
            fallbacks=int(columns["fallbacks"].sum()),
        )

    def _values(self, columns: Columns) -> Values:
        risk = columns["risk"]
        level = columns["base"]
        least = columns["least_risk" if "least_risk" in columns else "bayes_risk"][0]
        most = columns["worst_risk"][0]
        bayes = columns.get("bayes_risk", least)  # A simulator's differs between replicates.
        tails = [Tail(risk - bayes, self.scale)]
        if self.base.series and not self.base.constant:
            # The level is a rule's risk too, so it may lie anywhere in the same range.
            floor = least - most
            ceiling = most - least
            tails.append(Tail(level - bayes, self.scale))
        elif level is bayes:
            floor = 0.0
            ceiling = most - least
        else:
            floor = least - level[0]
            ceiling = most - level[0]
        return Values(
            self._without_rounding(risk - level),
            float(self._without_rounding(floor)),
            float(self._without_rounding(ceiling)),
            self.scale,
            tuple(tails),
        )

    def _without_rounding(self, differences: Array) -> Array:
        return np.where(np.abs(differences) < _ROUNDING * self.scale, 0.0, differences)
