"""How far each of a store's runs has got."""

from collections import Counter
from pathlib import Path

from ..records import Findings, RunRecord, RunStatus, Score
from ..results_store.grouping import group_by
from ..results_store.heartbeats import is_live, last_heartbeats
from ..results_store.scores import entry_of, read_runs, read_scores
from ..results_store.store import Location, Store


def status(store: Location) -> Findings[RunStatus]:
    """Each run: its state, how many of its results are finished or failed, and its replicates."""
    opened = Store(store)
    runs = read_runs(opened, without=("versions", "sources", "descriptions", "behaviour"))
    # Before the scores are read, or a run that finished in between would seem to have stopped.
    live = {run: is_live(last) for run, last in last_heartbeats(opened).items()}
    scores = group_by(read_scores(opened, profiles=False), lambda score: score.run)
    replicates = _replicates_by_run(opened)
    statuses = [
        _status(run, scores.get(run.run, []), replicates[run.run], live.get(run.run))
        for run in runs
    ]
    return Findings(statuses)


def _replicates_by_run(store: Store) -> Counter[str]:
    paths = store.files("replicates")
    # Each file is read whole, so that a damaged one is named here and not in the next long run.
    sizes = store.map(lambda path: store.open(path).metadata.num_rows, paths)
    counts = Counter[str]()
    for path, size in zip(paths, sizes, strict=True):
        run = Path(path).name.rpartition("-")[0]
        counts[run] += size
    return counts


def _status(run: RunRecord, scores: list[Score], replicates: int, live: bool | None) -> RunStatus:
    """`live` is None for a run that left no heartbeat."""
    # A result is stored as incomplete at the start, again when it ends, and once more if its code
    # proves not to be reproducible.
    started = [entry_of(score) for score in scores if score.status == "incomplete"]
    ended = {entry_of(score): score for score in scores if score.status != "incomplete"}
    finished = [ended[entry] for entry in started if entry in ended]
    failures = [score.failure for score in finished if score.failure]
    if finished and len(finished) == len(started):
        state = "finished"
    elif live is None:
        state = "unfinished"
    else:
        state = "running" if live else "stopped"
    return RunStatus(
        run=run.run,
        command=run.request["command"],
        started=f"{run.time:%Y-%m-%d %H:%M:%S} UTC",
        state=state,
        finished=len(finished),
        total=len(started),
        failed=len(failures),
        replicates=replicates,
        units=run.request["units"],
        methods=run.request["methods"],
        failures=failures,
    )
