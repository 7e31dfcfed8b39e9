"""Properties of the memo, against plain sets and dictionaries of what has arrived."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from polygon.engine.memo import Memo
from polygon.engine.ranges import Ranges
from polygon.measures.blocks import Span
from polygon.results_store.replicates import Block

POINTS = "ab"
SIZE = 24
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
spans = st.tuples(st.sampled_from(POINTS), st.integers(0, SIZE - 1), st.integers(1, 8))
# A span of no length stands for the failure of its first replicate.
failures = st.tuples(st.sampled_from(POINTS), st.integers(0, SIZE - 1), st.just(0))
bounds = st.tuples(st.integers(0, SIZE), st.integers(0, SIZE)).map(sorted)


def failure_of(replicate, cause="exception"):
    return SimpleNamespace(replicate=replicate, cause=cause)


def numbers_in(parts):
    return [number for *_, first, stop in parts for number in range(first, stop)]


def block_of(first, stop):
    return Block("a", first, {"replicate": np.arange(first, stop)})


def memo_of(arrivals, used=None):
    """Each value says which replicate it is, and with which block it arrived."""

    def use(memo, block):
        used.extend(range(block.first, block.first + len(block)))

    memo = Memo(SimpleNamespace(labels={}), use)
    memo.pace.add("a", 1, 1.0)
    for number, (point, first, length) in enumerate(arrivals):
        if length:
            values = np.arange(first, first + length, dtype=float)
            columns = {"replicate": values, "block": 0 * values + number}
            memo.add_stored(Block(point, first, columns))
        else:
            memo.add_stored(Block(point, first, failure=failure_of(first)))
    return memo


def first_blocks(arrivals, point):
    blocks = {}
    for number, (own, first, length) in enumerate(arrivals):
        if own == point:
            for replicate in range(first, first + length):
                blocks.setdefault(replicate, number)
    return blocks


@seeded
@given(st.lists(st.tuples(st.booleans(), bounds)), bounds)
def test_ranges_are_a_set_of_integers(changes, window):
    ranges = Ranges()
    plain = set()
    for is_added, (first, stop) in changes:
        if is_added:
            ranges.add(first, stop)
            plain |= set(range(first, stop))
        else:
            ranges.remove(first, stop)
            plain -= set(range(first, stop))
    inside = set(range(*window))
    assert numbers_in(ranges.within(*window)) == sorted(inside & plain)
    assert numbers_in(ranges.gaps(*window)) == sorted(inside - plain)
    assert ranges.covers(*window) == (inside <= plain)
    assert [number for number in range(SIZE) if number in ranges] == sorted(plain)
    assert bool(ranges) == bool(plain)


@seeded
@given(st.lists(spans | failures, max_size=20), st.lists(bounds, min_size=1))
def test_it_knows_what_arrived_first_in_any_order(arrivals, windows):
    memo = memo_of(arrivals)
    for point in POINTS:
        known = memo.at(point)
        blocks = first_blocks(arrivals, point)
        failed = {first for own, first, length in arrivals if own == point and not length}
        for window in windows:
            wanted = list(range(*window))
            assert known.measured.covers(*window) == all(number in blocks for number in wanted)
            if wanted and known.measured.covers(*window):
                columns = known.columns(*window)
                assert columns["replicate"].tolist() == wanted
                assert columns["block"].tolist() == [blocks[number] for number in wanted]
            unmended = [number for number in wanted if number in failed and number not in blocks]
            assert known.failures(*window) == [failure_of(number) for number in unmended]


@seeded
@given(st.lists(spans, max_size=8), st.lists(bounds, min_size=1), st.data())
def test_just_what_is_needed_is_used_once_whatever_is_guessed_or_sent_twice(stored, needs, data):
    used = []
    memo = memo_of(stored, used)
    running = []
    late = []
    sizes = st.integers(1, 10)

    def deliver(task):
        for number in numbers_in(task)[: data.draw(sizes)]:
            memo.add_computed(block_of(number, number + 1))

    def step():
        if memo.queued:
            running.append(memo.take(data.draw(sizes)))
        if running:
            task = running.pop(data.draw(st.integers(0, len(running) - 1)))
            if len(late) < 3 and data.draw(st.booleans()):
                late.append(task)
            else:
                deliver(task)
            memo.put_back(task)

    for window in needs:
        if guess := memo.take_ahead(Span("a", *data.draw(bounds)), data.draw(sizes)):
            running.append([guess])
        step()
        memo.need(Span("a", *window))
        if late:
            deliver(late.pop())
    while running or memo.queued:
        step()
    for task in late:
        deliver(task)
    assert sorted(used) == sorted(set(numbers_in(needs)) - first_blocks(stored, "a").keys())
    assert all(memo.at("a").measured.covers(*window) for window in needs)


def test_a_need_far_from_the_start_costs_nothing_before_it():
    memo = memo_of([], [])
    first = 10**12
    memo.need(Span("a", first, first + 3))
    assert memo.take(100) == [Span("a", first, first + 3)]
    memo.add_computed(block_of(first, first + 3))
    assert memo.at("a").columns(first + 1, first + 3)["replicate"].tolist() == [
        first + 1,
        first + 2,
    ]


@seeded
@given(st.dictionaries(st.integers(0, SIZE - 1), st.sampled_from(["exception", "timeout"])), bounds)
def test_outcomes_go_on_past_exceptions_and_end_at_a_hang(causes, window):
    known = memo_of([]).at("a")
    for number, cause in causes.items():
        known.add(Block("a", number, failure=failure_of(number, cause)))
    first, stop = window
    hangs = [number + 1 for number in range(first, stop) if causes.get(number) == "timeout"]
    expected = [number in causes for number in range(first, min([stop, *hangs]))]
    assert known.outcomes(first, stop).tolist() == expected
