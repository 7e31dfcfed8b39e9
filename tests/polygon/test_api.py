"""The public functions say what they take, and raise one family of errors."""

import inspect
import pydoc
import re
import subprocess
import sys

import pytest
from command_line import polygon_cli

import polygon
from polygon import defaults

FUNCTIONS = [name for name in polygon.__all__ if inspect.isfunction(getattr(polygon, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_explicit_and_described(name):
    function = getattr(polygon, name)
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        assert re.search(rf"^ +{parameter.name}: \S", function.__doc__, re.MULTILINE), parameter


def test_help_and_a_star_import_give_the_public_names():
    text = pydoc.render_doc(polygon, renderer=pydoc.plaintext)
    assert {"run", "register", "leaderboard"} <= set(FUNCTIONS)
    assert all(f"\n    {name}(" in text for name in FUNCTIONS)
    names = {}
    exec("from polygon import *", names)
    assert names.keys() - {"__builtins__"} == set(polygon.__all__)
    assert "import_module" not in names and "Any" not in names


@pytest.mark.parametrize(
    ("call", "error", "builtin"),
    [
        (lambda: polygon.run("model-b:g=7"), "InputError", ValueError),
        (lambda: polygon.run("cells", precision=7), "InputError", ValueError),
        (lambda: polygon.sample("cells:p=0", replicate=-1), "InputError", ValueError),
        (lambda: polygon.leaderboard(unit="cells"), "InputError", ValueError),
        (lambda: polygon.leaderboard("nowhere"), "StoreError", RuntimeError),
        (lambda: polygon.run("cells", "tree", client=object()), "ClusterError", RuntimeError),
    ],
)
def test_errors_are_of_one_family(call, error, builtin):
    with pytest.raises(polygon.PolygonError) as raised:
        call()
    assert type(raised.value) is getattr(polygon, error) and isinstance(raised.value, builtin)


def test_the_command_line_shows_the_functions_defaults():
    parameters = inspect.signature(polygon.run).parameters
    text = "".join(polygon_cli("run", "--help").stdout.split())
    for name in ("seed", "store", "memory"):
        assert f"Default:{parameters[name].default}." in text
    assert f"Default:{defaults.PRECISION}." in text


@pytest.mark.parametrize(
    ("code", "unused"),
    [
        ("import polygon.cli", ["numpy", "pyarrow"]),
        ("polygon.leaderboard", ["scipy", "distributed", "matplotlib", "sklearn", "duckdb"]),
    ],
)
def test_what_is_quick_imports_nothing_slow(code, unused):
    program = f"import sys, polygon; {code}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "polygon" in loaded and not set(unused) & set(loaded)
