"""Many threads kept busy: a method that sleeps, on real `dask worker` processes.

Each time is that of the whole command, on a new cluster and an empty store.
"""

from .harness import fresh, show
from .loopback import dask_cluster, sleeper_words

SCORES = 40


def run(threads, seconds, scores=1, slow_threads=0):
    with dask_cluster(threads, slow_threads) as cluster:
        return fresh(*sleeper_words(seconds, scores), "--scheduler", cluster.address)


def busy_share():
    """Only the fits that the scores use count as busy, each for the second that it sleeps."""
    for threads, scores in (([32] * 4, 1), ([64] * 4, SCORES)):
        ran = run(threads, 1.0, scores)
        fits = sum(row["replicates"] for row in ran.rows)
        yield {
            "threads": sum(threads),
            "scores": scores,
            "fits": fits,
            "took, s": ran.seconds,
            "busy": fits / sum(threads) / ran.seconds,
        }


def more_threads():
    for seconds in (0.005, 0.05):
        few = run([4], seconds)
        many = run([32] * 4, seconds)
        yield {
            "a fit, s": seconds,
            "4 threads, s": few.seconds,
            "128 threads, s": many.seconds,
            "ratio": many.seconds / few.seconds,
            "same result": _result(few) == _result(many),
        }


def one_slow_thread():
    for others, seconds in (([32, 32, 32, 31], 1.0), ([15], 0.1)):
        even = run([*others, 1], seconds)
        uneven = run(others, seconds, slow_threads=1)
        yield {
            "threads": sum(others) + 1,
            "a fit, s": seconds,
            "all alike, s": even.seconds,
            "one slow, s": uneven.seconds,
            "ratio": uneven.seconds / even.seconds,
            "same result": _result(even) == _result(uneven),
        }


def _result(ran):
    return [(row["score"], row["lower"], row["upper"], row["replicates"]) for row in ran.rows]


def main():
    for table in (busy_share, more_threads, one_slow_thread):
        show(list(table()))
