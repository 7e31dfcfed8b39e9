"""The columns of the files in each folder of a store. docs/store.md explains each column."""

import pyarrow as pa

FORMAT = 2

_TEXT = pa.string()
_FLOAT = pa.float64()
_WHOLE = pa.int64()
_TEXTS = pa.list_(_TEXT)
_RUN = {"run": _TEXT, "time": pa.timestamp("us", "UTC"), "sequence": _WHOLE, "follows": _TEXTS}

# Measurements with a column of their own. All others go by name into `measurements`.
COMMON = (
    *("risk", "empirical_risk", "bayes_risk", "worst_risk", "one_class", "seconds", "processor"),
    *("fit_seconds", "predict_seconds", "warnings", "fallbacks"),
)
# A measurement whose name starts so is text, or None. It goes into `notes`, without the prefix.
NOTE = "note:"
# The column of a user's metric is its name, this mark, its version, "/" and its libraries' hash.
VERSION_MARK = "@"

REPLICATES = pa.schema(
    {
        **dict.fromkeys(("series", "unit", "method", "method_version", "measure", "params"), _TEXT),
        "seed": _WHOLE,
        "replicate": _WHOLE,
        **dict.fromkeys(COMMON, _FLOAT),
        "measurements": pa.map_(_TEXT, _FLOAT),
        "notes": pa.map_(_TEXT, _TEXT),
        "failure": _TEXT,
    }
)

SCORES = pa.schema(
    {
        **_RUN,
        **dict.fromkeys(("study", "subject", "subject_version"), _TEXT),
        **dict.fromkeys(("unit", "unit_name", "unit_settings", "unit_version"), _TEXT),
        **dict.fromkeys(("kind", "loss", "base_level", "base_version"), _TEXT),
        "n": _WHOLE,
        "scale": _FLOAT,
        **dict.fromkeys(("method", "method_name", "method_settings", "method_version"), _TEXT),
        **dict.fromkeys(("method_code", "depends_on", "build", "irreproducible"), _TEXT),
        **dict.fromkeys(("grid_used", "grid_offered"), _TEXTS),
        **dict.fromkeys(("home", "mended"), pa.bool_()),
        "seed": _WHOLE,
        "precision": _FLOAT,
        "status": _TEXT,
        **dict.fromkeys(("score", "lower", "upper", "resolution", "seconds_per_fit"), _FLOAT),
        "worst": _TEXT,
        "replicates": _WHOLE,
        "one_class": _WHOLE,
        **dict.fromkeys(("failure", "details", "profile"), _TEXT),
        "series": _TEXTS,
    }
)

_OF_RUNS = ("request", "versions", "sources", "descriptions", "behaviour")
RUNS = pa.schema({**_RUN, **dict.fromkeys(_OF_RUNS, _TEXT)})

HEARTBEATS = pa.schema(
    {"run": _TEXT, "time": _RUN["time"], "next_within": _FLOAT, "machine": _TEXT, "process": _WHOLE}
)

SCHEMAS = {"replicates": REPLICATES, "scores": SCORES, "runs": RUNS, "heartbeats": HEARTBEATS}

# Text columns that hold JSON, since their keys differ from row to row.
JSON_COLUMNS = {
    *("params", "failure", "unit_settings", "method_settings", "worst", "details", "profile"),
    *("depends_on", *_OF_RUNS),
}
