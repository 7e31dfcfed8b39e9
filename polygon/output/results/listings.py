"""Results that have no figure: checks, what is registered, and the state of runs."""

from ...records import Check, Failure, Json, Registered, RunStatus
from ...results_store.grouping import group_by
from ..text_table import TextTable, text_table_of
from .base import BaseResults

_DETAILS_OF_REGISTERED = ("kind", "parameters", "settings", "scale", "home")
_SUMMARY_OF_RUN = (
    "run",
    "command",
    "started",
    "state",
    "finished",
    "total",
    "failed",
    "replicates",
)


class Checks(BaseResults[Check]):
    """The trials of a user's methods and units."""

    COLUMNS = ("what", "name", "tried", "status", "ms_per_fit", "problems")

    def full_rows(self) -> list[Json]:
        return [_check_row(check) for check in self.records]

    def failure_records(self) -> list[Failure]:
        return [check.failure for check in self.records if check.failure]

    @property
    def failed(self) -> bool:
        return any(check.status == "failed" for check in self.records)


def _check_row(check: Check) -> Json:
    row = check.to_dict()
    if check.failure:
        row["problems"] = [check.failure.message]
    if check.seconds_per_fit is not None:
        row["ms_per_fit"] = 1000 * check.seconds_per_fit
    return row


class Listing(BaseResults[Registered]):
    """The registered units, methods, risk estimators, base levels and losses."""

    COLUMNS = ("what", "name", *_DETAILS_OF_REGISTERED, "description")

    def full_rows(self) -> list[Json]:
        return [entry.to_dict() for entry in self.records]

    def text_tables(self) -> list[TextTable]:
        """Two narrow tables for each group read better in a terminal than one wide one."""
        tables = []
        for what, entries in group_by(self.records, lambda entry: entry.what).items():
            rows = [entry.to_dict() for entry in entries]
            title = "losses" if what == "loss" else f"{what}s"
            tables.append(text_table_of(title, rows, ["name", "description"]))
            details = [name for name in _DETAILS_OF_REGISTERED if rows[0][name] is not None]
            if details:
                tables.append(text_table_of("", rows, ["name", *details]))
        return tables


class Status(BaseResults[RunStatus]):
    """A store's runs. `failures` are those of the latest."""

    COLUMNS = (*_SUMMARY_OF_RUN, "units", "methods", "failures")

    def full_rows(self) -> list[Json]:
        return [run.to_dict() for run in self.records]

    def failure_records(self) -> list[Failure]:
        return self.records[-1].failures if self.records else []

    def text_tables(self) -> list[TextTable]:
        return [text_table_of("", self.rows, _SUMMARY_OF_RUN)]
