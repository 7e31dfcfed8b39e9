"""Properties of the memo, against a plain dictionary of what has arrived."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from polygon.engine.memo import Memo
from polygon.results_store.replicates import Block

POINTS = "ab"
SIZE = 24
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
spans = st.tuples(st.sampled_from(POINTS), st.integers(0, SIZE - 1), st.integers(1, 8))
# A span of no length stands for the failure of its first replicate.
failures = st.tuples(st.sampled_from(POINTS), st.integers(0, SIZE - 1), st.just(0))


def failure_of(replicate, cause="exception"):
    return SimpleNamespace(replicate=replicate, cause=cause)


def memo_of(arrivals):
    """Each value says which replicate it is, and with which block it arrived."""
    memo = Memo(SimpleNamespace(labels={}))
    for number, (point, first, length) in enumerate(arrivals):
        if length:
            values = np.arange(first, first + length, dtype=float)
            memo.add(Block(point, first, {"replicate": values, "block": 0 * values + number}))
        else:
            memo.add(Block(point, first, failure=failure_of(first)))
    return memo


def first_blocks(arrivals, point):
    blocks = {}
    for number, (own, first, length) in enumerate(arrivals):
        if own == point:
            for replicate in range(first, first + length):
                blocks.setdefault(replicate, number)
    return blocks


@seeded
@given(st.lists(spans | failures, max_size=20), st.integers(1, SIZE))
def test_it_knows_what_arrived_first_in_any_order(arrivals, count):
    memo = memo_of(arrivals)
    for point in POINTS:
        blocks = first_blocks(arrivals, point)
        assert memo.has(point, count) == all(number in blocks for number in range(count))
        if memo.has(point, count):
            known = memo.first(point, count)
            assert known["replicate"].tolist() == list(range(count))
            assert known["block"].tolist() == [blocks[number] for number in range(count)]
        failed = [first for own, first, length in arrivals if own == point and not length]
        unmended = [number for number in failed if number < count and number not in blocks]
        assert memo.failure(point, count) == (failure_of(min(unmended)) if unmended else None)


@seeded
@given(st.lists(spans, max_size=8), st.lists(st.integers(1, SIZE), min_size=1), st.data())
def test_each_missing_replicate_is_computed_once_however_tasks_are_cut_short(stored, asks, data):
    memo = memo_of(stored)
    running = []
    computed = []
    for count in asks:
        memo.ask("a", count)
        running.append(memo.take(data.draw(st.integers(1, 10)), 3))
    while running or memo.queue:
        if memo.queue:
            running.append(memo.take(data.draw(st.integers(1, 10)), 3))
        task = running.pop(data.draw(st.integers(0, len(running) - 1)))
        wanted = [number for _, first, stop in task for number in range(first, stop)]
        for number in wanted[: data.draw(st.integers(1, 10))]:
            memo.add(Block("a", number, {"replicate": np.array([number])}))
            computed.append(number)
        memo.put_back(task)
    assert sorted(computed) == sorted(set(range(max(asks))) - first_blocks(stored, "a").keys())
    assert memo.has("a", max(asks)) and memo.queued == 0


@seeded
@given(st.sets(st.integers(0, SIZE - 1), min_size=1), st.data())
def test_work_ends_at_the_earliest_failure_with_all_before_it_computed(failing, data):
    memo = memo_of([])
    memo.ask("a", SIZE)
    running = []
    while running or memo.queue:
        while memo.queue:
            running.append(memo.take(data.draw(st.integers(1, 10)), 3))
        task = running.pop(data.draw(st.integers(0, len(running) - 1)))
        wanted = [number for _, first, stop in task for number in range(first, stop)]
        if met := [number for number in wanted if number in failing]:
            memo.add(Block("a", met[0], failure=failure_of(met[0])))
        else:
            for number in wanted:
                memo.add(Block("a", number, {"replicate": np.array([number])}))
        memo.put_back(task)
    assert memo.failure("a", SIZE) == failure_of(min(failing))
    assert memo.has("a", min(failing))


@seeded
@given(
    st.dictionaries(st.integers(0, SIZE - 1), st.sampled_from(["exception", "timeout"])), st.data()
)
def test_work_goes_on_past_exceptions_and_ends_at_a_hang(causes, data):
    memo = memo_of([])
    memo.ask("a", SIZE)
    running = []
    strict_tasks = data.draw(st.integers(0, 3))  # Those that come back before the job is tolerant.
    while running or memo.queue or not memo.past_failures:
        if strict_tasks == 0:
            memo.past_failures = True
            memo.ask("a", SIZE)
        strict_tasks -= 1
        while memo.queue:
            running.append(memo.take(data.draw(st.integers(1, 10)), 3))
        if running:
            task = running.pop(data.draw(st.integers(0, len(running) - 1)))
            wanted = [number for _, first, stop in task for number in range(first, stop)]
            hangs = [number for number in wanted if causes.get(number) == "timeout"]
            for number in hangs[:1] or wanted:  # A hang loses the rest of its task.
                failure = failure_of(number, causes[number]) if number in causes else None
                memo.add(Block("a", number, {"replicate": np.array([number])}, failure))
            memo.put_back(task)
    end = min([SIZE, *(number + 1 for number, cause in causes.items() if cause == "timeout")])
    assert memo.has_tried("a", SIZE)
    assert memo.outcomes("a", SIZE).tolist() == [number in causes for number in range(end)]
