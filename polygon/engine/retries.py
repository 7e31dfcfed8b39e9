"""Trying stored failures again, since what a method met may have been mended since."""

from collections.abc import Sequence
from dataclasses import replace

from ..results_store.queries import ENTRY, is_final, unified, unmended
from ..results_store.replicates import Block
from ..results_store.store import Row, grouped
from ..search.refine import key
from ..specs import parse
from .repeats import Address, Repeats
from .rows import unit_label
from .series import Series


def retry_failures(
    rows: Sequence[Row], stored: Sequence[Row], series: Sequence[Series], repeats: Repeats
) -> dict[Series, list[Block]]:
    """Repeat each failure that the leaderboard shows for a run's rows, and return those that stand.

    A row is marked as `mended` if all of its entry's failures now pass.
    """
    shown = _shown_failures(rows, stored)
    addresses = {
        id(failure): _address(failure, row, series)
        for row, failures in shown
        for failure in failures
    }
    # Code that is not reproducible may pass by luck, and a failure is never redrawn.
    redrawn = {
        id(failure)
        for row, failures in shown
        for failure in failures
        if row["irreproducible"] and failure["replicate"] > 0
    }
    repeats.once([found for at, found in addresses.items() if found and at not in redrawn])

    standing: dict[Series, list[Block]] = {}
    for row, failures in shown:
        row["mended"] = True
        for failure in failures:
            if not (address := addresses[id(failure)]):
                continue  # The job itself will meet it, if it still fails.
            if id(failure) in redrawn:
                block = Block(address.point, address.replicate, failure=failure)
            else:
                (block,) = repeats.once([address])
            if block.failure:
                row["mended"] = False
                standing.setdefault(address.series, []).append(block)
    return standing


def _shown_failures(rows: Sequence[Row], stored: Sequence[Row]) -> list[tuple[Row, list[Row]]]:
    """Each of the run's rows whose entry has stored failures, with those failures."""
    if not any(row["failure"] for row in stored):
        return []
    spelt_alike = unified([*rows, *stored])
    entries = grouped(spelt_alike[len(rows) :], *ENTRY)
    shown = []
    for row, alike in zip(rows, spelt_alike, strict=False):
        earlier = unmended(entries.get(tuple(alike[column] for column in ENTRY), []))
        failures = [old["failure"] for old in earlier if old["failure"]]
        if failures := [failure for failure in failures if is_final(failure)]:
            shown.append((row, failures))
    return shown


def _address(failure: Row, row: Row, series: Sequence[Series]) -> Address | None:
    """The failed replicate, in whichever of the row's series it belongs to."""
    labels = [label for label in (row["method"], row["base_level"], row["subject"]) if label]
    if failure["method"] is None or failure["method"] in labels:
        method = failure["method"]
    else:  # It was spelt otherwise then.
        name = parse(failure["method"])[0]
        method = next((label for label in labels if parse(label)[0] == name), "")
    for one in series:
        is_same = (
            one.measure == failure["measure"]
            and (one.method.label if one.method else None) == method
            and unit_label(one.unit) == row["unit"]
            and one.unit.value.name == parse(failure["unit"])[0]
        )
        if is_same:
            failed = replace(one, seed=failure["seed"])
            return Address(failed, key(failure["params"]), failure["replicate"])
    return None
