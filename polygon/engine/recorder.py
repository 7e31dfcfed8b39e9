"""Writing a run's results to the store as they come, in files that are neither many nor late."""

import time
from dataclasses import replace

from ..records import Outcome, Score
from ..results_store.replicates import ReplicateLog
from ..results_store.scores import write_scores
from ..results_store.store import Store

# The longest waits, in seconds. Scores can wait longer, as they follow from stored replicates,
# and every query reads all of their files.
_REPLICATES_WAIT = 8
_SCORES_WAIT = 60


def with_outcome(score: Score, outcome: Outcome) -> Score:
    """The record of a question with its answer. The details of both are kept."""
    finished = replace(score, **vars(outcome))
    return replace(finished, details=score.details | outcome.details)


class Recorder:
    """Holds finished scores, and the log's replicates, until it is time to write them."""

    def __init__(self, store: Store, log: ReplicateLog) -> None:
        self._store = store
        self._log = log
        self._unsaved: list[Score] = []
        self._started = time.monotonic()
        self._replicates_saved = self._started
        self._scores_saved = self._started

    def finish(self, score: Score, outcome: Outcome) -> Score:
        """The score with its outcome, which is queued for writing."""
        finished = with_outcome(score, outcome)
        self._unsaved.append(finished)
        return finished

    def save_if_due(self) -> None:
        now = time.monotonic()
        wait = 2 + (now - self._started) / 100  # Long runs make fewer files.
        if now - self._scores_saved > min(wait, _SCORES_WAIT):
            self.save()
        elif now - self._replicates_saved > min(wait, _REPLICATES_WAIT):
            self._save_replicates()

    def save(self) -> None:
        """Write all that is waiting. Replicates go first, so no score is without them."""
        self._save_replicates()
        write_scores(self._store, self._unsaved)
        self._unsaved = []
        self._scores_saved = time.monotonic()

    def _save_replicates(self) -> None:
        self._log.flush()
        self._replicates_saved = time.monotonic()
