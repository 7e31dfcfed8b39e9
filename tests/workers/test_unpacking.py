"""Unpacked code: its generators, its process pools, and the process that it is unpacked in."""

import random
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
import sklearn
from command_line import write
from sklearn.preprocessing import StandardScaler

from polygon.workers.randomness import seed_everything
from polygon.workers.shipping import pack, unpacked

DRAWS = """
    import random
    import numba
    import numpy as np
    from scipy import stats

    first, second = np.random.default_rng(0), np.random.default_rng(0)
    old, plain = np.random.RandomState(0), random.Random(0)
    mixed = np.random.RandomState(np.random.PCG64(0))
    law = stats.uniform()
    law.random_state = 0

    @numba.njit
    def compiled():
        return np.random.random(), random.random()

    def draws():
        import late
        mine = [rng.random() for rng in (first, second, old, plain, mixed, late.rng)]
        odd = [old.normal(), mixed.normal(), plain.gauss()]  # Each keeps a second one in hand.
        return [np.random.random(), random.random(), law.rvs(), *compiled(), *mine, *odd]

    def other():
        return first.random()
"""
LATE = "import numpy as np\nrng = np.random.default_rng()\nnp.random.rand()"


@pytest.fixture
def load(tmp_path):
    sys.path.insert(0, str(tmp_path))
    write("late.py", LATE)

    def module(text):
        write("mine.py", text)
        return import_module("mine")

    return module


def seeded(function, seed):
    seed_everything(seed)
    return function()


def test_each_generator_has_its_own_stream_which_the_seed_alone_decides(load):
    module = load(DRAWS)
    draws, other = pack(module.draws), pack(module.other)
    with unpacked(draws) as (function,):
        one, two, again = (seeded(function, seed) for seed in (1, 2, 1))
    assert again == one
    assert len({*one, *two}) == 2 * len(one)
    assert one[:2] == [np.random.RandomState(1).random(), random.Random(1).random()]
    with unpacked(other, draws) as (rival, function):
        assert seeded(function, 1) == one
        assert seeded(rival, 1) not in one


def test_torch_is_seeded_though_it_is_imported_only_within_the_function(load):
    pytest.importorskip("torch")
    module = load("def draw():\n    import torch\n    return torch.rand(1).item()")
    code = """if 1:
        import sys
        from polygon.workers.randomness import seed_everything
        from polygon.workers.shipping import unpack
        draw = unpack(sys.stdin.buffer.read())
        for seed in (1, 2, 1):
            seed_everything(seed)
            print(draw())
    """
    payload = pack(module.draw).payload
    first, second, again = subprocess.check_output(
        [sys.executable, "-c", code], input=payload
    ).split()
    assert first == again != second


def test_the_default_type_of_torch_travels():
    torch = pytest.importorskip("torch")
    torch.set_default_dtype(torch.float64)
    try:
        shipment = pack(lambda: torch.ones(1).dtype)
    finally:
        torch.set_default_dtype(torch.float32)
    with unpacked(shipment) as (function,):
        assert function() == torch.float64
    assert torch.get_default_dtype() == torch.float32


def test_two_shipments_agree_on_a_class(load):
    module = load("class Rule: ...\ndef fit(): return Rule()\ndef check(r): return type(r) is Rule")
    with unpacked(pack(module.fit), pack(module.check)) as (fit, check):
        assert check(fit())


def test_the_users_process_is_left_as_it_was(load):
    module = load("""
        calls = []
        class Counter:
            def count(self):
                import late
                calls.append(late.rng.random())
    """)
    import late

    def state():
        return {
            "imports": (list(sys.path), list(sys.meta_path), dict(sys.modules)),
            "class": dict(vars(module.Counter)),
            "global generators": (random.getstate(), np.random.get_state()[1].tolist()),
            "own generator": late.rng.bit_generator.state,
            "configuration": sklearn.get_config(),
            "version": shipment().code,
        }

    def shipment():
        return pack((module.Counter(), StandardScaler()))

    with sklearn.config_context(transform_output="pandas"):
        configured = shipment()
    before = state()
    with unpacked(configured) as ((counter, _),):
        seeded(counter.count, 1)
        assert sklearn.get_config()["transform_output"] == "pandas"
    assert state() == before
    assert module.calls == []


POOLS = """
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor
    from dataclasses import dataclass

    import joblib
    import numpy as np
    import sibling

    rng = np.random.default_rng()
    SHARED = 0

    @dataclass
    class Square:
        side: int

        def area(self):
            import late
            return Square(late.times(self.side, self.side))

    def draw(_):
        return rng.random()

    def shared():
        return SHARED

    def work():
        global SHARED
        squares = [Square(2), Square(3)]
        for way in ("fork", "spawn", "forkserver"):
            with multiprocessing.get_context(way).Pool(1) as pool:
                assert pool.map(Square.area, squares) == [Square(4), Square(9)]
        draws = set()
        for _ in range(2):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                assert [*pool.map(sibling.double, [1, 2])] == [2, 4]
                draws.add(pool.submit(draw, 0).result())
        assert len(draws) == 2
        SHARED = 7
        calls = [squares[0].area, shared, lambda: sibling.double(4)]
        assert joblib.Parallel(2)(joblib.delayed(call)() for call in calls) == [Square(4), 7, 8]
        print("worked")

    from polygon.workers.shipping import pack
    open("../shipment", "wb").write(pack(work).payload)
"""


def test_the_process_pools_of_a_script_work_where_its_files_are_not(tmp_path):
    write("code/script.py", POOLS)
    write("code/sibling.py", "import functools\n@functools.cache\ndef double(x): return 2 * x")
    write("code/late.py", "def times(a, b): return a * b")
    subprocess.run([sys.executable, "script.py"], cwd="code", check=True)
    (tmp_path / "code").rename("gone")
    code = "from polygon.workers.shipping import unpack; unpack(open('shipment', 'rb').read())()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=200)
    assert done.stdout == "worked\n", done.stderr
