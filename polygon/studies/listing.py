"""What is registered."""

from ..catalogue.base_levels import BUILT_IN
from ..engine.descriptions import range_text
from ..errors import unknown
from ..records import Registered
from ..registry import BASE_LEVELS, METHODS, METRICS, OWN_LOSSES, RISK_ESTIMATORS, UNITS
from ..signatures import summarise
from ..tasks.losses import LOG_CLIP, LOSSES, LOSSES_OF


def list_registered(what: str | None) -> list[Registered]:
    """The units, methods, metrics, estimators of risk, base levels and losses, or one of those."""
    groups = {
        "units": _units,
        "methods": _methods,
        "metrics": _metrics,
        "estimators": _estimators,
        "bases": _bases,
        "losses": _losses,
    }
    if what is None:
        return [entry for group in groups.values() for entry in group()]
    groups["families"] = _families
    if what not in groups:
        raise unknown("list", what, groups)
    return groups[what]()


def _units() -> list[Registered]:
    return [
        Registered(
            what="unit",
            name=unit.name,
            kind=unit.kind,
            description=unit.exposes,
            parameters={name: range_text(axis) for name, axis in unit.space.items()},
            settings={"n": unit.n, **unit.settings},
            scale=unit.loss_scale,
        )
        for unit in sorted(UNITS.all().values(), key=lambda unit: (unit.kind, unit.name))
    ]


def _families() -> list[Registered]:
    UNITS.all()
    return [
        Registered(what="wide unit", name=name, kind=unit.kind, description=unit.exposes)
        for name, unit in sorted(UNITS.unlisted.items(), key=lambda item: item[1].kind)
    ]


def _methods() -> list[Registered]:
    entries = []
    for method in sorted(METHODS.all().values(), key=lambda method: (method.kind, method.name)):
        # An estimator has dozens of settings, all in its own documentation.
        settings = {} if method.learner.is_estimator else method.learner.settings()
        entry = Registered(
            what="method",
            name=method.name,
            kind=method.kind,
            description=method.summary,
            settings=settings | dict(method.grid),
            home=list(method.home),
        )
        entries.append(entry)
    return entries


def _metrics() -> list[Registered]:
    entries = [
        Registered(what="metric", name=name, kind=one.kind or "any", description=one.summary)
        for name, one in sorted(METRICS.all().items())
    ]
    scorers = "Any name in sklearn.metrics.get_scorer_names(), such as f1 or r2."
    return [*entries, Registered(what="metric", name="(scorer)", kind="any", description=scorers)]


def _estimators() -> list[Registered]:
    return [
        Registered(
            what="estimator",
            name=estimator.name,
            description=estimator.summary,
            kind="interval" if estimator.interval else "point",
            settings=estimator.settings(),
        )
        for estimator in sorted(RISK_ESTIMATORS.all().values(), key=lambda one: one.interval)
    ]


def _bases() -> list[Registered]:
    users = {name: summarise(base.function) for name, base in BASE_LEVELS.all().items()}
    return [
        Registered(what="base level", name=name, description=description)
        for name, description in (BUILT_IN | users).items()
    ]


def _losses() -> list[Registered]:
    entries = []
    for kind, names in LOSSES_OF.items():
        for name in names:
            settings = {"clip": LOG_CLIP} if name == "log" else {}
            description = summarise(type(LOSSES[name]))
            entries.append(
                Registered(
                    what="loss", name=name, kind=kind, description=description, settings=settings
                )
            )
    for name, own in OWN_LOSSES.all().items():
        if own.matrix is None:
            description = summarise(own.function)
        else:
            description = f"Costs, with a row for each true class: {own.matrix.tolist()}"
        entries.append(Registered(what="loss", name=name, kind=own.kind, description=description))
    return entries
