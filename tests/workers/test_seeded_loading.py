"""What a loaded file draws at its top level is the same in every process."""

import json
import random
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from command_line import write

import polygon
from polygon.workers.randomness import seeded_loading

LOAD = """
import json, random, sys
{before}
import polygon
polygon.load("drawn.py")
from polygon.workers.fingerprint import code_digest
import drawn
print(json.dumps([code_digest(drawn.method), {after}]))
"""
# For each library: its import, a draw at the top of a file, and a draw by the caller.
DRAWS = {
    "random": ("import random", "random.random()", "random.random()"),
    "numpy": ("import numpy.random", "numpy.random.randn(3)", "drawn.numpy.random.rand()"),
    "torch": ("import torch", "torch.nn.Linear(2, 1)", "drawn.torch.rand(2).tolist()"),
}


def python(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True)


@pytest.mark.parametrize("library", DRAWS)
def test_a_draw_has_one_version_and_the_callers_next_draw_is_unpredictable(library):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    statement, draw, after = DRAWS[library]
    write("drawn.py", f"{statement}\nVALUE = {draw}\ndef method(): return VALUE")
    outputs = [python(LOAD.format(before=before, after=after)) for before in ("", "", statement)]
    versions, next_draws = zip(*map(json.loads, outputs), strict=True)
    assert len(set(versions)) == 1
    assert len(set(map(str, next_draws))) == 3


def test_it_imports_no_library_and_leaves_no_hook():
    program = """if 1:
        import importlib.util, sys
        from polygon.workers.randomness import seeded_loading
        finders = list(sys.meta_path)
        with seeded_loading():
            importlib.util.find_spec("torch")
        print({"numpy", "torch"} & set(sys.modules), sys.meta_path == finders)
    """
    assert python(program) == "set() True\n"


def test_the_callers_streams_go_on_even_if_the_file_seeds_them_and_fails():
    random.seed(5)
    np.random.seed(5)
    with pytest.raises(ZeroDivisionError), seeded_loading():
        random.seed(0)
        np.random.seed(0)
        raise ZeroDivisionError
    assert random.random() == random.Random(5).random()
    assert np.random.rand() == np.random.RandomState(5).rand()


def test_a_methods_file_does_not_draw_what_a_units_file_drew():
    for name in ("truth", "guess"):
        polygon.load(write(f"{name}.py", "import numpy as np\nWEIGHT = np.random.rand()"))
    assert sys.modules["truth"].WEIGHT != sys.modules["guess"].WEIGHT
