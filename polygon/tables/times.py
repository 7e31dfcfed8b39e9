"""Recognise dates and times of day, and count them in seconds."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d[-/][01]\d|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    rf"|(?:\d\d?[- ]?)?{_MONTH}[- ]?(?:\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}}"
)
_CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_ZONE = r"z|utc|gmt|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?"
MOMENT = rf"(?i:(?P<day>{_DAY})?(?:,?[ T]?{_CLOCK} ?(?:{_ZONE})?)?)"

_ORDERS = ["%Y %m %d", "%Y %m", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"]
_ORDERS += ["%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%b %y"]


def seconds(text: pa.Array) -> NDArray[np.float64] | None:
    """Seconds since 1970, or since midnight. None if the order of the moments cannot be told."""
    parts = pc.extract_regex(text, f"^{MOMENT}$")

    def number(name: str) -> NDArray[np.float64]:
        digits = pc.utf8_lpad(pc.struct_field(parts, name), 1, "0")
        return np.asarray(digits.cast(pa.float64()))

    half = pc.utf8_lower(parts.field("half")).to_numpy(zero_copy_only=False)
    hour = np.where(half == "", number("hour"), number("hour") % 12 + 12 * (half == "pm"))
    zone = 60 * number("zone_hour") + number("zone_minute")
    zone = np.where(pc.equal(parts.field("sign"), "-"), -zone, zone)
    clock = 60 * (60 * hour + number("minute") - zone) + number("second")

    days = pc.struct_field(parts, "day").dictionary_encode(null_encoding="encode")
    readings = []
    for order in _ORDERS:
        with suppress(ValueError):
            readings.append(np.array([_midnight(day, order) for day in days.dictionary.tolist()]))
    # 01/02 and 02/01 come in either order, and only a file that is sorted says which.
    if len({np.argsort(reading).tobytes() for reading in readings}) > 1:
        readings = [reading for reading in readings if not np.any(np.diff(reading) < 0)]
    return np.asarray(readings[0][days.indices] + clock) if readings else None


def _midnight(day: str | None, order: str) -> float:
    if not day:
        return np.nan if day is None else 0.0
    words = re.findall(r"\d+|(?<![A-Za-z])[A-Za-z]{3}", day)
    return (datetime.strptime(" ".join(words), order) - datetime(1970, 1, 1)).total_seconds()
