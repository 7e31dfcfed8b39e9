"""SQL over a store, through views that leave out repeated and outdated rows."""

import re
from collections.abc import Callable, Iterable

import duckdb
import pyarrow as pa

from ..errors import StoreError
from ..records import Score
from ..results_store.grouping import group_by
from ..results_store.history import current
from ..results_store.replicates import ReplicateLog
from ..results_store.schema import RUNS, SCORES
from ..results_store.scores import entry_of, read_runs, read_scores_as_spelt, spelt_alike, to_row
from ..results_store.store import Location, Store, encode
from .metric_versions import latest_columns
from .profiles import profile_rows, with_merged_profiles
from .ranking import of_shown_build, one_per_entry, ranked
from .replicate_view import ReplicateView

_LEADERBOARD = pa.schema([f for f in SCORES if f.name != "profile"] + [("rank", pa.int64())])
_PROFILES = pa.schema(
    {
        **dict.fromkeys(("unit", "method", "base_level", "params"), pa.string()),
        **dict.fromkeys(("risk", "base", "excess", "lower", "upper"), pa.float64()),
        **dict.fromkeys(("empirical_risk", "se"), pa.float64()),
        **dict.fromkeys(("replicates", "failed"), pa.int64()),
        "open_tail": pa.bool_(),
    }
)


def sql(query: str, store: Location) -> pa.Table:
    """The result of one SELECT over the views that docs/store.md describes."""
    views = _views(Store(store))
    # With no access to files or Python's variables, a query can see the views and nothing else.
    config = {"enable_external_access": False, "python_enable_replacements": False}
    with duckdb.connect(config={**config}) as database:
        try:
            kinds = [statement.type for statement in database.extract_statements(query)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise StoreError("a store is read-only to SQL; give one SELECT")
            for name in views.keys() & _names_selected_from(database, query):
                database.register(name, views[name]())
            result = pa.table(database.sql(query))
            if len(set(result.column_names)) < result.num_columns:
                raise StoreError("two columns of the result have one name; rename one with AS")
            return result
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            reason = str(error).splitlines()[0]
            raise StoreError(f"{reason} (the views are {', '.join(views)})") from error


def _names_selected_from(database: duckdb.DuckDBPyConnection, query: str) -> list[str]:
    """Read from the parsed query, since a column is also called `replicates`."""
    [(tree,)] = database.execute("select json_serialize_sql(?)", [query]).fetchall()
    return re.findall(r'"table_name":"(\w+)"', tree.lower())


def _views(store: Store) -> dict[str, Callable[[], object]]:
    """A function that builds each view, so that a query pays only for those that it names."""
    as_spelt = read_scores_as_spelt(store)
    stored = spelt_alike(as_spelt)
    shown = current(stored)
    scores = [score for score in shown if score.study == "score"]
    others = [score for score in shown if score.study != "score"]

    def profiles() -> pa.Table:
        rows = profile_rows(with_merged_profiles(scores))
        return encode([row.to_dict() for row in rows], _PROFILES)

    def replicates() -> ReplicateView:
        entries = group_by(shown, entry_of).values()
        used = [score for entry in entries for score in of_shown_build(entry)]
        first_spelling = dict(zip(map(id, stored), as_spelt, strict=True))
        used += [first_spelling[id(score)] for score in used]
        return ReplicateView(ReplicateLog(store, ""), used, latest_columns(stored))

    return {
        "leaderboard": lambda: _encode_scores(ranked(one_per_entry(scores)), _LEADERBOARD),
        "profiles": profiles,
        "studies": lambda: _encode_scores(one_per_entry(others), SCORES),
        "scores": lambda: _encode_scores(one_per_entry(stored), SCORES),
        "replicates": replicates,
        "runs": lambda: encode([run.to_dict() for run in read_runs(store)], RUNS),
    }


def _encode_scores(scores: Iterable[Score], schema: pa.Schema) -> pa.Table:
    return encode([to_row(score) for score in scores], schema)
