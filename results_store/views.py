"""SQL over a store, with repeated and outdated rows resolved."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from .errors import StoreError
from .history import current
from .queries import of_shown_builds, profile_rows, ranked, read_runs, read_scores, resolve
from .replicates import ReplicateLog
from .schema import REPLICATES, RUNS, SCORES
from .store import Row, Store, encode

_LEADERBOARD = pa.schema([f for f in SCORES if f.name != "profile"] + [("rank", pa.int64())])
_PROFILES = pa.schema(
    {
        **dict.fromkeys(("unit", "method", "base_level", "params"), pa.string()),
        **dict.fromkeys(("risk", "base", "excess", "lower", "upper"), pa.float64()),
        **dict.fromkeys(("empirical_risk", "se"), pa.float64()),
        "replicates": pa.int64(),
    }
)


@dataclass
class _Replicates:
    """A table that DuckDB streams, as it may not fit in memory."""

    log: ReplicateLog
    series: set[str]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        batches = (batch for table in self.log.tables(self.series) for batch in table.to_batches())
        return pa.RecordBatchReader.from_batches(REPLICATES, batches).__arrow_c_stream__()


def select_rows(store: Store, query: str) -> list[Row]:
    rows = read_scores(store)
    shown = current(rows)
    scores = [row for row in shown if row["study"] == "score"]
    others = [row for row in shown if row["study"] != "score"]
    series = {key for row in of_shown_builds(shown) for key in row["series"]}
    views: dict[str, Callable[[], object]] = {
        "leaderboard": lambda: encode(ranked(resolve(scores)), _LEADERBOARD),
        "profiles": lambda: encode(profile_rows(scores), _PROFILES),
        "studies": lambda: encode(resolve(others), SCORES),
        "scores": lambda: encode(resolve(rows), SCORES),
        "replicates": lambda: _Replicates(ReplicateLog(store, ""), series),
        "runs": lambda: encode(read_runs(store), RUNS),
    }
    # With no access to files or Python's variables, a query can see the views and nothing else.
    config = {"enable_external_access": False, "python_enable_replacements": False}
    with duckdb.connect(config={**config}) as database:
        try:
            kinds = [statement.type for statement in database.extract_statements(query)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise StoreError("a store is read-only to SQL; give one SELECT")
            # Only the views that it names are built: a column is also called `replicates`.
            [(tree,)] = database.execute("select json_serialize_sql(?)", [query]).fetchall()
            for name in views.keys() & re.findall(r'"table_name":"(\w+)"', tree.lower()):
                database.register(name, views[name]())
            table = pa.table(database.sql(query))
            if len(set(table.column_names)) < table.num_columns:
                raise StoreError("two columns of the result have one name; rename one with AS")
            return list(table.to_pylist())
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise StoreError(
                f"{str(error).splitlines()[0]} (the views are {', '.join(views)})"
            ) from error
