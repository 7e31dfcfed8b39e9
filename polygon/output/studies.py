"""The results of the studies besides the leaderboard."""

from typing import TYPE_CHECKING

from ..results_store.queries import BOARD, grouped
from ..results_store.store import Row
from .labels import board_title, gap_text, provenance, standing
from .numbers import cell, estimates, rounding
from .results import Results, sheet_of
from .sheet import Sheet

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNEVEN = (
    "Not every method has been run everywhere. Each two are ordered by their worst gaps where both "
    "have, and a unit counts through those of its rows that have the most methods."
)


class Overall(Results):
    def sheets(self) -> list[Sheet]:
        return [s for rows in grouped(self.records, "kind").values() for s in self._sheets(rows)]

    def _sheets(self, rows: list[Row]) -> list[Sheet]:
        kind, tolerance = rows[0]["kind"], rows[0]["tolerance"]
        gaps = [[unit, *(_gap(row["units"][unit]) for row in rows)] for unit in rows[0]["units"]]
        judged = [
            [
                row["method"],
                *ends,
                cell(row["worst_unit"]),
                row["verdict"] + f" (no score on {len(row['missing'])})" * bool(row["missing"]),
            ]
            for row, ends in zip(rows, gap_estimates(rows), strict=True)
        ]
        return [
            Sheet(
                f"{kind}: gap to the unit's best method, in the unit's scale (* its own unit)",
                ["unit", *(row["method"] for row in rows)],
                gaps,
            ),
            Sheet(
                f"{kind}: verdicts (universal is within {tolerance:g} of the best everywhere)",
                ["method", "worst gap", "interval", "on", "verdict"],
                judged,
            ),
        ]

    def remarks(self) -> list[str]:
        uneven = any(None in row["units"].values() for row in self.records)
        return [*super().remarks(), _UNEVEN] if uneven else super().remarks()

    def figure(self) -> "Figure":
        from .figures import heat_maps

        return heat_maps(self.records)


def gap_estimates(rows: list[Row]) -> list[tuple[str, str]]:
    return estimates(rows, "worst_gap", "gap_lower", "gap_upper")


def _gap(entry: Row | None) -> str:
    return gap_text(entry) + " *"[bool(entry and entry["home"])]


class Curves(Results):
    def sheets(self) -> list[Sheet]:
        sheets, names = [], ("n", "score", "lower", "upper")
        for (unit, level), rows in grouped(self.records, "unit", "base_level").items():
            points = [
                dict(zip(names, values, strict=True), method=row["method"])
                for row in rows
                for values in zip(*(row[name] for name in names), strict=True)
            ]
            cells = [
                [point["method"], cell(point["n"]), *ends]
                for point, ends in zip(points, estimates(points, "score"), strict=True)
            ]
            header = ["method", "n", "score", "95% interval"]
            sheets.append(Sheet(f"{unit} ({rows[0]['loss']} loss, base {level})", header, cells))
            sheets += crossing_sheets(rows)
        return sheets

    def figure(self) -> "Figure":
        from .figures import curves

        return curves(self.records)


def crossing_sheets(curves: list[Row]) -> list[Sheet]:
    """Where the curves of one unit cross, if they do."""
    cells = [
        [row["method"], *(cell(crossing[name]) for name in ("overtakes", "n", "after", "before"))]
        for row in curves
        for crossing in row["crossings"]
    ]
    header = ["method", "overtakes", "near n", "worse at n", "better at n"]
    return [Sheet(f"{curves[0]['unit']}: where the order changes", header, cells)] * bool(cells)


class Comparison(Results):
    COLUMNS = (
        *("unit", "contrast", "a", "b", "estimate", "lower", "upper", "worst", "finding"),
        *("replicates", "status", "failure"),
    )

    def view(self, record: Row) -> Row:
        a, b, loses = record["method"], record["subject"], record["study"] == "loses"
        if record["score"] is None:
            finding = ""
        elif loses:
            found = record["lower"] > 0
            finding = f"{a} loses to {b}" if found else f"none found on which {a} loses to {b}"
        elif record["lower"] > 0 or record["upper"] < 0:
            finding = f"{b if record['lower'] > 0 else a} has the better score"
        else:
            finding = "the scores cannot be told apart"
        contrast = "sup(F_a - F_b)" if loses else "score_a - score_b"
        named = {"contrast": contrast, "a": a, "b": b, "estimate": record["score"]}
        return record | named | {"finding": finding}

    def sheets(self) -> list[Sheet]:
        return [
            self._sheet(rows) for rows in grouped(map(self.view, self.records), "unit").values()
        ]

    def _sheet(self, rows: list[Row]) -> Sheet:
        header = ["contrast", "a", "b", "estimate", "95% interval", "at", "status", "finding"]
        cells = [
            [
                *(row[k] for k in header[:3]),
                *ends,
                cell(row["worst"]),
                row["status"],
                row["finding"],
            ]
            for row, ends in zip(rows, estimates(rows, "estimate"), strict=True)
        ]
        caption = f"Both methods see the same samples. {provenance(rows)}"
        return Sheet(rows[0]["unit"], header, cells, caption, keys=3)

    def figure(self) -> "Figure":
        from .figures import differences

        return differences(self.records)


class Estimators(Results):
    """`lower` and `upper` bound the worst rmse of an estimate, or coverage of an interval."""

    COLUMNS = (
        *("unit", "method", "estimator", "interval", "bias", "bias_se", "spread", "rmse"),
        *("coverage", "width", "lower", "upper", "worst", "worst_bias", "worst_bias_at", "fits"),
        *("informative", "replicates", "status", "failure", "profile"),
    )

    def view(self, record: Row) -> Row:
        row: Row = record["details"] | record | {"estimator": record["subject"]}
        if row["interval"] and row["score"] is not None:  # What is stored is the rate of misses.
            row |= {"lower": 1 - row["upper"], "upper": 1 - row["lower"]}
        return row

    def sheets(self) -> list[Sheet]:
        groups = grouped(map(self.view, self.records), *BOARD, "method", "interval")
        return [self._sheet(rows) for rows in groups.values()]

    def _sheet(self, rows: list[Row]) -> Sheet:
        rows.sort(key=lambda row: (row["score"] is None, row["score"]))
        interval = rows[0]["interval"]
        main, *others = (
            ("coverage", "width") if interval else ("rmse", "bias", "spread", "worst_bias")
        )
        show = rounding((row.get(name) for row in rows for name in others), significant=2)
        cells = [
            [
                *(row["estimator"], *ends, cell(row["worst"])),
                *(show(row.get(name)) for name in others),
                *(cell(row.get("fits")), standing(row)),
            ]
            for row, ends in zip(rows, estimates(rows, main), strict=True)
        ]
        names = [name.replace("_", " ") for name in others]
        header = ["estimator", f"worst {main}", "95% interval", "at", *names, "fits", "status"]
        what = "Intervals for" if interval else "Estimates of"
        title = f"{what} the risk of {rows[0]['method']} on {board_title(rows[0])}"
        return Sheet(title, header, cells, provenance(rows))

    def figure(self) -> "Figure":
        from .figures import estimator_errors

        return estimator_errors([*map(self.view, self.records)])


class Checks(Results):
    COLUMNS = ("what", "name", "tried", "status", "ms_per_fit", "problems")

    def view(self, record: Row) -> Row:
        failure, seconds = record.get("failure"), record.get("seconds_per_fit")
        problems = [failure["message"]] if failure else record["details"]["problems"]
        return record | {"problems": problems, "ms_per_fit": seconds and 1000 * seconds}


class Listing(Results):
    COLUMNS = ("what", "name", "kind", "parameters", "settings", "scale", "home", "description")

    def sheets(self) -> list[Sheet]:
        """Two narrow tables for each group read better in a terminal than one wide one."""
        sheets = []
        for what, rows in grouped(self.records, "what").items():
            details = [name for name in self.COLUMNS[1:-1] if name in rows[0]]
            sheets.append(sheet_of(f"{what}s", rows, ["name", "description"]))
            sheets += [sheet_of("", rows, details)] * (len(details) > 1)
        return sheets


class Status(Results):
    COLUMNS = (
        *("run", "command", "started", "state", "finished", "total", "failed", "replicates"),
        *("units", "methods", "failures"),
    )

    @property
    def failures(self) -> list[Row]:
        return [failure for row in self.records[-1:] for failure in row["failures"]]

    def sheets(self) -> list[Sheet]:
        return [sheet_of("", self.records, self.COLUMNS[:-3])]
