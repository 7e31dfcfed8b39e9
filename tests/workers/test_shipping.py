"""Shipments: they run where the user's files are not, and their fingerprints follow the code."""

import os
import subprocess
import sys
import threading
from importlib import import_module, invalidate_caches
from pathlib import Path

import pytest
from command_line import write
from users_code import install

from polygon.workers import libraries
from polygon.workers.errors import ShippingError
from polygon.workers.shipping import pack

# Each function of `shipped` returns 5, by way of one 2 that the case names.
FILES = {
    "shipped.py": """
        import dataclasses, enum, functools, re
        from abc import ABC, abstractmethod

        import numpy as np
        from sklearn.base import BaseEstimator, TransformerMixin
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer

        import sibling
        from bundle import inner
        from compiled import jitted
        from sibling import helper

        CONSTANT = 2
        ARRAY = np.array([2, 3])
        NAMES = {"a", "b", ("c", 2), frozenset("xyz")}
        PATTERN = re.compile("a{2}")

        class Colour(enum.Enum):
            RED = 2

        @dataclasses.dataclass(frozen=True)
        class Settings:
            size: int = 2
            more: list = dataclasses.field(default_factory=lambda: [3])

        class Base(ABC):
            __slots__ = ("slot",)

            @abstractmethod
            def rest(self): ...

            @property
            def start(self):
                return 2  # inherited

        class Derived(Base):
            @functools.cached_property
            def rest(self):
                return super().start + 3

        @functools.lru_cache
        def cached(x):
            return x + 2  # cached

        def adding(function):
            @functools.wraps(function)
            def wrapper():
                return function() + 2  # decorator
            return wrapper

        class Shift(TransformerMixin, BaseEstimator):
            def fit(self, X, y=None):
                self.fitted_ = True
                return self

            def transform(self, X):
                return X + 2  # transformer

        SHIFTED = make_pipeline(Shift())
        MAPPED = make_pipeline(FunctionTransformer(lambda X: X + 2))

        def constant(): return CONSTANT + 3
        def array(): return int(ARRAY.sum())
        def a_set(): return 3 + sum(name[1] for name in NAMES if type(name) is tuple)
        def pattern(): return 3 + PATTERN.match("aaaaa").end()
        def an_enum(): return Colour.RED.value + 3
        def a_dataclass(): return Settings().size + dataclasses.replace(Settings()).more[0]
        def inherited(): return Derived().rest
        def lru_cache(): return cached(3)
        def default(x=2): return x + 3
        def recursive(depth=3): return 1 + recursive(depth - 1) if depth else 2
        def imported_name(): return helper(3)
        def imported_module(): return sibling.other(3)
        def package(): return inner.total()
        def numba(): return jitted(3)
        def transformer(): return int(SHIFTED.fit_transform(np.array([[3]]))[0, 0])
        def a_lambda(): return int(MAPPED.fit_transform(np.array([[3]]))[0, 0])

        @adding
        def decorated(): return 3

        def import_inside():
            import late
            return late.total()

        def package_inside():
            from bundle.lazy import total
            return total()
    """,
    "sibling.py": "def helper(x): return x + 2  # helper\ndef other(x): return x + 2  # other\n",
    "compiled.py": """
        import numba

        @numba.njit
        def step(x): return x + 2  # numba

        @numba.njit
        def jitted(x): return step(x)
    """,
    "late.py": "from later import LATER\ndef total(): return LATER + 3\n",
    "later.py": "LATER = 2\n",
    "bundle/__init__.py": "",
    "bundle/inner.py": "from .numbers import INNER\ndef total(): return INNER + 3\n",
    "bundle/numbers.py": "INNER = 2\n",
    "bundle/lazy.py": "def total():\n    from .deep import leaf\n    return leaf.LEAF + 3\n",
    "bundle/deep/leaf.py": "LEAF = 2\n",
}
CASES = {
    "constant": "CONSTANT = 2",
    "array": "[2, 3]",
    "a_set": '("c", 2)',
    "pattern": "a{2}",
    "an_enum": "RED = 2",
    "a_dataclass": "int = 2",
    "inherited": "2  # inherited",
    "lru_cache": "2  # cached",
    "default": "x=2",
    "recursive": "else 2",
    "imported_name": "2  # helper",
    "imported_module": "2  # other",
    "package": "INNER = 2",
    "numba": "2  # numba",
    "transformer": "2  # transformer",
    "a_lambda": "X + 2)",
    "decorated": "2  # decorator",
    "import_inside": "LATER = 2",
    "package_inside": "LEAF = 2",
}


@pytest.fixture
def shipments(tmp_path, monkeypatch):
    """Write the files, with an edit, import them afresh and pack each case."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    sys.path.insert(0, str(tmp_path / "code"))

    def packed(edit=lambda text: text):
        for name, text in FILES.items():
            file = Path(write(f"code/{name}", text))
            file.write_text(edit(file.read_text()))
        tops = {Path(name).parts[0].removesuffix(".py") for name in FILES}
        for name in [name for name in sys.modules if name.partition(".")[0] in tops]:
            del sys.modules[name]
        invalidate_caches()
        return {name: pack(getattr(import_module("shipped"), name)) for name in CASES}

    return packed


def fingerprints(shipments):
    return {name: shipment.fingerprint for name, shipment in shipments.items()}


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_every_shipment_runs_where_the_files_are_not(shipments):
    for name, shipment in shipments().items():
        Path(f"{name}.shipment").write_bytes(shipment.payload)
    os.rename("code", "gone")
    code = f"""if 1:
        from polygon.workers.shipping import unpack
        for name in {[*CASES]}:
            print(unpack(open(name + ".shipment", "rb").read())())
    """
    assert python(code) == ["5"] * len(CASES)


def test_an_edit_changes_the_fingerprint_of_what_uses_it_and_no_other(shipments):
    before = fingerprints(shipments())
    for case, words in CASES.items():
        after = fingerprints(shipments(lambda text, w=words: text.replace(w, w.replace("2", "4"))))
        changed = {name for name in CASES if before[name] != after[name]}
        # A module that is used as a whole counts as a whole.
        assert changed == {case, *["imported_module"] * (case == "imported_name")}


def test_comments_layout_and_use_change_no_fingerprint(shipments):
    before = fingerprints(shipments())
    assert fingerprints(shipments(lambda text: text.replace("\n", "  # note\n\n"))) == before
    functions = {name: getattr(sys.modules["shipped"], name) for name in CASES}
    assert {function() for function in functions.values()} == {5}
    del functions["transformer"], functions["a_lambda"]  # Their pipelines are now fitted.
    assert fingerprints({k: pack(f) for k, f in functions.items()}).items() < before.items()


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_fingerprints_are_equal_in_another_process_and_folder(shipments, hash_seed):
    here = fingerprints(shipments())
    os.rename("code", "elsewhere")
    code = f"""if 1:
        import shipped
        from polygon.workers.shipping import pack
        for name in {[*CASES]}:
            print(pack(getattr(shipped, name)).fingerprint)
    """
    there = python(code, cwd="elsewhere", env=os.environ | {"PYTHONHASHSEED": hash_seed})
    assert dict(zip(CASES, there, strict=True)) == here


def test_the_versions_are_those_of_the_libraries_used(shipments):
    import sklearn

    packed = shipments()
    assert packed["transformer"].versions["scikit-learn"] == sklearn.__version__
    assert "scipy" in packed["transformer"].versions and "numba" in packed["numba"].versions
    assert [*packed["constant"].versions] == ["Python"]


def test_an_installed_package_counts_by_its_version_and_if_small_its_code(tmp_path):
    sys.path.insert(0, str(tmp_path / "site"))

    def method():
        import small_package

        return small_package.VALUE

    def fingerprint(version, source):
        install("site", "small_package", version, source)
        libraries.refresh()
        return pack(method).fingerprint

    first = fingerprint("1", "VALUE = 1")
    assert fingerprint("1", "VALUE = 1  # Why.") == first
    assert first not in (fingerprint("2", "VALUE = 1"), fingerprint("1", "VALUE = 2"))


def test_an_extension_built_in_place_counts_by_its_bytes(tmp_path):
    sys.path.insert(0, str(tmp_path))

    def method():
        import built_here

        return built_here.fit

    def fingerprint(content):
        Path("built_here.so").write_bytes(content * 300_000)
        libraries.refresh()
        return pack(method).fingerprint

    assert fingerprint(b"\0") == fingerprint(b"\0") != fingerprint(b"\1")


def test_what_cannot_travel_is_refused():
    lock = threading.Lock()
    with pytest.raises(ShippingError, match="lock"):
        pack(lambda: lock)
