"""Numbers as people write them, and the words and codes that stand in for a missing one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from polygon.tables.cells import Cells, matches

BLANK = r"\?|#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)"  # A gap in any column.
NOT_AVAILABLE = r"NA|N/A|n/a|<NA>|NaN|nan|NaT|NULL|null|\\N"  # Among labels, it may be one.
GAP = f"{BLANK}|{NOT_AVAILABLE}|(?i:n[./]?a[.]?|nan|null|none|missing)|[-\u2013\u2014.]+"
_NINES = [10.0**digits - 1 for digits in range(2, 11)] + [99.9, 99.99, 999.9, 999.99, 9999.9]
_SURE_CODES = [*_NINES[1:], *np.negative(_NINES), -9, -200, -999.25, -(2**15), 2**15 - 1, 2**16 - 1]
_SURE_CODES += [-(2**31), 2**31 - 1, 1e30, -1e30, 9.96921e36, -3.4028235e38]
_SURE_CODES += [float(np.float32(code)) for code in _SURE_CODES if code % 1 or abs(code) > 1e20]
_LIKELY_CODES = [-1, -7, -8, -77, -88, -98, -100, -777, -888, -998, -1000, -9998, 97, 98, 99]
_LIKELY_CODES += [777, 888, 997, 998, 7777, 8888, 9997, 9998]
_CODES = np.array(_SURE_CODES + _LIKELY_CODES)


def _pattern(decimal: str) -> str:
    """A number with this decimal mark. The other mark, a space or ' may separate thousands."""
    thousands = "[" + ".,".replace(decimal, "") + " '\u00a0\u2019\u202f]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return f"[-+\N{MINUS SIGN}]?(?:[$€£¥]? ?{digits}[ \u00a0]?[$€£¥%]?|(?i:inf|infinity))"


def to_numbers(text: pa.Array, decimal: str) -> NDArray[np.float64]:
    """The value of each cell, or NaN."""
    if matches(text, rf"-?\d+([{decimal}]\d+)?(e[-+]\d+)?").sum() < len(text) - text.null_count:
        text = pc.if_else(matches(text, _pattern(decimal)), text, None)
        signs = pc.replace_substring_regex(text, "[^$€£¥%]+", "")
        if len(signs.drop_null().unique()) > 1:  # Then they are not of one unit.
            text = pc.if_else(pc.equal(signs, ""), text, None)
        text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
        text = pc.replace_substring_regex(text, rf"[^\w{decimal}+-]", "")
    return np.asarray(pc.replace_substring(text, ",", ".").cast(pa.float64()))


def decimal_mark(cells: Cells, names: list[str]) -> str:
    """The mark that more cells use beyond doubt. A cell such as 1,234 may need the user's word."""
    votes = {".": 0, ",": 0}
    doubts: dict[str, str] = {}
    texts = [cells.columns[n] for n in names if cells.columns[n].type in ("string", "large_string")]
    texts = [pc.utf8_trim_whitespace(text.cast(pa.string())) for text in texts]
    if cells.delimiter != ";" and not any(matches(text, r".*\d,\d.*").any() for text in texts):
        return "."
    for text in texts:
        point = matches(text, _pattern("."))
        comma = matches(text, _pattern(","))
        if 2 * np.sum(point | comma) > np.sum(~matches(text.drop_null(), f"|{GAP}")):
            votes["."] += int(np.sum(point & ~comma))
            votes[","] += int(np.sum(comma & ~point))
            for mark in votes:
                for row in np.flatnonzero(point & comma & matches(text, f".*[{mark}].*"))[:1]:
                    doubts.setdefault(mark, f"{cells.where(row)}: {text[row].as_py()!r}")
    if votes[","] > votes["."]:
        cells.notes.append("commas in numbers were read as decimal marks; --decimal changes that")
        doubts.pop(",", None)
    elif votes["."] and not votes[","]:
        doubts.clear()
    elif votes["."] or cells.delimiter != ";":  # Where semicolons are used, 1.234 is often 1234.
        doubts.pop(".", None)
    for cell in doubts.values():
        cells.problems.append(f"{cell} may be a decimal or thousands; pass --decimal . or ,")
    return max(votes, key=votes.__getitem__)


def missing_codes(values: NDArray[np.float64]) -> dict[float, bool]:
    """The customary codes for a gap that lie far from all else, and whether each is sure."""
    is_code = np.isin(values, _CODES)
    rest = np.unique(values[~is_code & np.isfinite(values)]) if is_code.any() else values[:0]
    if len(rest) < 2:
        return {}
    found = {}
    for code, count in zip(*np.unique(values[is_code], return_counts=True), strict=True):
        distance = rest[0] - code
        if code > 0:  # Prices end in 9 too.
            prices = sum(f"{value:g}".endswith("9") for value in rest[-20:])
            is_far = code > 3 * np.abs(rest).max() and 2 * prices <= len(rest[-20:])
        elif rest[0] < 0:
            is_far = code < min(2 * rest[0], -1) and distance > np.median(rest) - rest[0]
        else:
            is_far = -code in _NINES or distance > (3 if code < -1 else 8) * np.median(
                np.diff(rest)
            )
        is_sure = code in _SURE_CODES
        if is_far and (count > 1 or (abs(code) >= 99 and (is_sure or len(rest) <= 10))):
            found[float(code)] = is_sure
    return found
