"""The digests of generated programs, under edits and under changes that are not edits."""

import itertools
import linecache
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import sklearn
from command_line import write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from users_code import install

from polygon.engine.packing import Packer
from polygon.registry import METHODS
from polygon.tasks.losses import LOSSES
from polygon.tasks.noise import Normal
from polygon.tasks.on_cube import MeanOnCube
from polygon.tasks.risk import worst_risk
from polygon.workers import libraries
from polygon.workers.fingerprint import code_digest
from polygon.workers.shipping import pack

PROGRAM = """\
import numpy as np
from sklearn.linear_model import Ridge
CONSTANT = {constant}
ARRAY = np.array([1, {array}])
MODEL = Ridge(alpha={setting})
first, second = (lambda x: x), (lambda x: {in_lambda})
def helper(x{hint}):
    {docstring}
    return {in_helper}
class Scale:
    {docstring}
    factor = {attribute}
    @property
    def size(self):
        {docstring}
        return self.factor
def adding(amount):
    return lambda x: x + amount
add = adding({closed_over})
def unused(x):
    return {unused}
def method(x{hint}, shift={default}):
    {docstring}
    return ({gap}{in_body}), helper(x), second(x), add(x), CONSTANT, ARRAY, MODEL, Scale().size
"""
NUMBERS = st.integers(0, 10**6).map(str) | st.floats(0, 9).map(repr)
EXPRESSIONS = st.recursive(
    st.just("x") | NUMBERS,
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["({} + {})", "({} - {})", "max({}, {})", "[{} for _ in ({},)]"]),
        inner,
        inner,
    ),
    max_leaves=4,
)
MEANINGS = dict.fromkeys(["in_lambda", "in_helper", "in_body"], EXPRESSIONS) | dict.fromkeys(
    ["constant", "array", "setting", "attribute", "closed_over", "default"], NUMBERS
)
WORDS = st.text("abc é#", max_size=8)
LOOKS = st.fixed_dictionaries(
    {
        "docstring": st.just("") | WORDS.map(repr),
        "hint": st.sampled_from(["", ": int", ": 'Scale'"]),
        "gap": st.sampled_from(["", "  ", "\n        "]),
        "unused": EXPRESSIONS,
        "newline": st.just("\n") | WORDS.map("  # {}\n\n".format),
    }
)
generated = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
_numbers = itertools.count()


def run(text, name="method"):
    """Run a new file, and give the file and one thing that it defines."""
    file = Path(f"program_{next(_numbers)}.py").resolve()
    file.write_text(text)
    space = {"__name__": file.stem}
    exec(compile(text, file, "exec"), space)
    return file, space[name]


def digests(meaning, look):
    text = PROGRAM.format(**meaning, **look).replace("\n", look["newline"])
    shipment = pack(run(text)[1])
    return shipment.code, shipment.fingerprint


@generated
@given(st.fixed_dictionaries(MEANINGS), LOOKS, LOOKS)
def test_how_a_program_looks_changes_neither_digest(meaning, look, other_look):
    assert digests(meaning, look) == digests(meaning, other_look)


@generated
@given(st.fixed_dictionaries(MEANINGS), LOOKS, st.sampled_from(sorted(MEANINGS)), st.data())
def test_any_edit_changes_both_digests(meaning, look, place, data):
    new = data.draw(MEANINGS[place].filter(lambda text: text != meaning[place]))
    assert not set(digests(meaning, look)) & set(digests(meaning | {place: new}, look))


@generated
@given(
    st.lists(
        st.recursive(
            st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from([1.0, "", "1", b"1"]),
            lambda inner: (
                st.lists(inner, max_size=2)
                | st.tuples(inner, inner)
                | st.dictionaries(st.sampled_from("ab"), inner)
            ),
            max_leaves=4,
        ),
        max_size=30,
    )
)
def test_data_have_equal_digests_just_when_they_print_alike(values):
    pairs = {(repr(value), code_digest(value)) for value in values}
    assert len(pairs) == len(dict(pairs)) == len({digest for _, digest in pairs})


def test_a_file_that_was_edited_after_it_ran_does_not_speak_for_the_running_code():
    old, new = "def method(x=1): return x + 1\n", "def method(x=1): return x + 2\n"
    file, method = run(old)
    file.write_text(new)
    assert code_digest(method) != code_digest(run(new)[1])
    file.write_text("# Moved down.\n" + old.replace("x=1", "x=5"))
    assert code_digest(method) == code_digest(run(old)[1])


def test_code_without_source_counts_by_its_bytecode():
    assert code_digest(eval("lambda: 1")) == code_digest(eval("\nlambda:  1"))
    assert code_digest(eval("lambda: 1")) != code_digest(eval("lambda: 1.0"))


def test_a_notebook_and_a_file_give_one_version(monkeypatch):
    statements = ["import math\n", "def method(x): return math.exp(x)\n"]
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, statements, "<cell>"))
    space = {"__name__": "__main__"}
    for line, statement in enumerate(statements):
        exec(compile("\n" * line + statement, "<cell>", "exec"), space)
    assert code_digest(space["method"]) == code_digest(run("".join(statements))[1])


def test_a_package_counts_by_the_modules_that_are_named(tmp_path):
    sys.path.insert(0, str(tmp_path))
    for name in ("__init__", "used", "other"):
        write(f"tools/{name}.py", "SIZE = 1")
    method = run("import tools.used\ndef method(): return tools.used.SIZE")[1]
    before = code_digest(method)
    import tools.other

    assert code_digest(method) == before
    tools.used.SIZE = 2
    assert code_digest(method) != before


def test_upgrading_a_library_renews_the_fingerprint_but_not_the_code(tmp_path):
    sys.path.insert(0, str(tmp_path / "site"))

    def shipment(version, private, parameters, body):
        install("site", "big", version, "")
        os.remove("site/big.py")
        write("site/big/__init__.py", f"from .{private} import Model\n" + "#" * 300_000)
        write(
            f"site/big/{private}.py",
            f"""
            from sklearn.base import BaseEstimator
            class Model(BaseEstimator):
                def __init__(self, data, {parameters}):
                    {body}
            """,
        )
        for name in [name for name in sys.modules if name.partition(".")[0] == "big"]:
            del sys.modules[name]
        libraries.refresh()
        return pack(run("from big import Model\nmethod = Model([1], depth=3)")[1])

    old = shipment("1", "_old", "depth=1", "self.data = data; self.depth = depth")
    new = shipment(
        "2.0", "_new", "a=0, depth=1", "self.a = a; self.depth = depth; self.data = data"
    )
    assert old.code == new.code
    assert old.fingerprint != new.fingerprint


def test_a_small_installed_package_is_the_users_own_code(tmp_path):
    sys.path.insert(0, str(tmp_path / "site"))
    method = run("def method():\n    import plugin")[1]

    def code(version, source):
        install("site", "plugin", version, source)
        libraries.refresh()
        return code_digest(method)

    assert code("1", "SIZE = 1") == code("2", "'Words.'\nSIZE = 1") != code("2", "SIZE = 2")


def test_requirements_of_other_platforms_do_not_count(tmp_path):
    sys.path.insert(0, str(tmp_path / "site"))
    install("site", "portable", "1", "SIZE = 1")
    with open("site/portable-0.dist-info/METADATA", "a") as metadata:
        print("Requires-Dist: numpy; python_version >= '3'", file=metadata)
        print("Requires-Dist: scipy; sys_platform == 'win32'", file=metadata)
        print("Requires-Dist: rich; python_version < '3.9'", file=metadata)
        print("Requires-Dist: duckdb; extra == 'sql'", file=metadata)
    libraries.refresh()
    assert libraries.requirements(["portable"]) == {"portable", "numpy"}


def test_an_estimator_counts_by_settings_that_its_repr_hides():
    class Level(BaseEstimator):
        def __init__(self, **settings):
            self.settings = settings

    long, edited = np.zeros(5000), np.zeros(5000)
    edited[2500] = 1
    assert code_digest(Level()) != code_digest(Level(level=7))
    assert code_digest(Ridge(alpha=long)) != code_digest(Ridge(alpha=edited))
    assert code_digest(Ridge(alpha=1.0)) == code_digest(Ridge())


def test_a_data_class_counts_by_each_field():
    @dataclass
    class Options:
        size: int = 1

    assert code_digest(replace(Options(), size=1)) == code_digest(Options())
    assert code_digest(Options(2)) != code_digest(Options())


def test_a_distribution_keeps_its_version_once_its_constants_are_known():
    distribution = MeanOnCube(lambda X: X[:, 0], 1, 1.0, Normal())
    before = code_digest(distribution)
    worst_risk(distribution, LOSSES["squared"])
    assert code_digest(distribution) == before


def test_the_configuration_of_scikit_learn_counts_only_for_code_that_uses_it():
    def digests():
        built_in = [Packer().method(method).fingerprint for method in METHODS.all().values()]
        return code_digest(Ridge()), code_digest(lambda: np.pi), built_in

    before = digests()
    with sklearn.config_context(display="text"):
        assert digests() == before
    with sklearn.config_context(transform_output="pandas"):
        assert digests()[0] != before[0]
        assert digests()[1:] == before[1:]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_an_annotation_may_name_what_is_not_imported():
    annotated = run("def method(x: Missing): return x")[1]
    assert pack(annotated).code == code_digest(run("def method(x): return x")[1])
