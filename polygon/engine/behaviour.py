"""Checking how users' code behaves, since no fingerprint sees a data file or the environment."""

from collections.abc import Callable, Sequence
from functools import partial

from ..results_store.replicates import ReplicateLog
from .law_check import check_law
from .metric_check import has_changed
from .plan import Plan
from .repeats import Address, Repeats
from .replicate_check import Evidence, ReplicateCheck, Stored
from .series import Series
from .versions import Code, Version

_CAUSES = "as when a data file or an environment variable has changed"
_OTHER_SCORES = 3  # Stored scores, besides the run's own, by which a method is checked.


class Behaviour:
    """Settles the tags of a run's versions. `new_tag` is for code that behaves as never before."""

    def __init__(self, plan: Plan, log: ReplicateLog, repeats: Repeats, new_tag: str) -> None:
        self.notes: list[str] = []
        self._plan = plan
        self._log = log
        self._repeats = repeats
        self._new_tag = new_tag
        self._laws_checked: set[Code] = set()
        self._unchecked: list[ReplicateCheck] = []

    def check_before(self) -> None:
        """Check units, then methods, then measures, so that none is blamed for another's change."""
        series = self._on_steady_laws(self._plan.series)
        plain = [one for one in series if not one.measure_version]
        self._check(_by_code(plain, lambda one: one.method_version))

        steady = [one for one in series if _is_reproducible(one.method_version)]
        self._check(_by_code(steady, lambda one: one.measure_version))
        self._check_metrics()

    def _check_metrics(self) -> None:
        planned = self._plan.with_metrics
        users = dict.fromkeys(metric for one in planned for metric in one.metrics if metric.version)
        for metric in users:
            assert metric.version
            own = [one for one in planned if metric in one.metrics]
            elsewhere = self._plan.metric_elsewhere(metric)
            keys = {one.key for one in own}
            own += [one for one in elsewhere if one.key not in keys]
            if has_changed(metric, own, self._log, self._repeats):
                metric.version.code.tag = self._new_tag
                self.notes.append(
                    f"The {metric.version.code.title} has the same code as in its last run but "
                    f"gives other values, {_CAUSES}. It is measured anew."
                )

    def check_after(self) -> None:
        """Find out whether the code that has now stored its first replicates is reproducible."""
        samples = [check.sample(most=2)[:2] for check in self._unchecked]
        self._repeats.once(_addresses(samples), new_process=True)
        for check, sample in zip(self._unchecked, samples, strict=True):
            check.has_changed(sample)

    def _on_steady_laws(self, series: Sequence[Series]) -> list[Series]:
        """Check the units of these series, and return those whose unit is reproducible."""
        # A unit that holds data and no code of the user's, such as a table, hides nothing.
        law = self._plan.packer.law
        with_code = [one for one in series if law(one.unit.registered).has_user_code]
        for code, own in _by_code(with_code, lambda one: one.unit_version).items():
            if code not in self._laws_checked:
                self._laws_checked.add(code)
                last_tag = code.tag
                check_law(code, [one.unit for one in own], self._plan, self._repeats)
                if code.stored and code.reproducible and code.tag != last_tag:
                    self.notes.append(
                        f"The unit {code.name} has the same code as in its last run but another "
                        f"law, {_CAUSES}. It counts as another version."
                    )
        return [one for one in series if _is_reproducible(one.unit_version)]

    def _check(self, groups: dict[Code, list[Series]]) -> None:
        checks = [
            ReplicateCheck(code, partial(self._evidence, code, own), self._log, self._repeats)
            for code, own in groups.items()
        ]
        samples = [check.sample() for check in checks]
        self._repeats.once(_addresses(samples))  # Side by side; each check then finds its own.
        for check, sample in zip(checks, samples, strict=True):
            code = check.code
            code.reproducible = not self._plan.was_irreproducible(code)
            if sample and check.has_changed(sample):
                self._renew(check)
            elif not sample:
                # Its last version may have done nothing but fail, for want of a file.
                only_failed = any(score.failure for score in self._plan.scores_of(code))
                if not (only_failed and check.adopt_older_tag()):
                    self._unchecked.append(check)

    def _renew(self, check: ReplicateCheck) -> None:
        """Give changed code the tag of an earlier version that behaved alike, or else a new one."""
        code = check.code
        code.reproducible = True
        outcome = "It behaves as an earlier version did, whose results are used"
        if not check.adopt_older_tag():
            code.tag = self._new_tag
            self._unchecked.append(check)
            outcome = "It is recomputed as a new version"
        self.notes.append(
            f"The {code.title} has the same code as in its last run but gives other results, "
            f"{_CAUSES}. {outcome}."
        )

    def _evidence(self, code: Code, series: Sequence[Series]) -> list[Evidence]:
        """What is stored under the code's present tag: the run's own series, and a few others."""
        own = [Evidence(one, one.key) for one in series if self._has_results(one.key)]
        others: list[Evidence] = []
        keys = {evidence.key for evidence in own}
        for score, one in self._plan.stored_series(code):
            (key,) = score.series
            unit = one.unit_version.code
            # A user's unit that this run does not use would need a check of its own.
            is_free = not unit.is_users or unit in self._laws_checked
            if key in keys or not self._has_results(key) or (own and not is_free):
                continue
            is_steady = bool(self._on_steady_laws([one]))
            if is_steady and score.unit_version == self._plan.versions.of_board(one.unit):
                keys.add(key)
                others.append(Evidence(one, key))
            if len(others) == _OTHER_SCORES:
                break
        return own + others

    def _has_results(self, key: str) -> bool:
        return any(not block.failure for block in self._log.blocks(key))


def _addresses(samples: Sequence[Sequence[Stored]]) -> list[Address]:
    return [stored.address for sample in samples for stored in sample]


def _by_code(
    series: Sequence[Series], version_of: Callable[[Series], Version | None]
) -> dict[Code, list[Series]]:
    groups: dict[Code, list[Series]] = {}
    for one in series:
        if (version := version_of(one)) and version.code.is_users:
            groups.setdefault(version.code, []).append(one)
    return groups


def _is_reproducible(version: Version | None) -> bool:
    return version is None or version.code.reproducible
