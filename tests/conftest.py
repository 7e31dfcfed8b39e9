import os
import sys

import pytest

from benchmarks.harness import compile_package
from polygon.registry import (
    BASE_LEVELS,
    METHODS,
    METRICS,
    OWN_LOSSES,
    RISK_ESTIMATORS,
    UNITS,
    files,
)


def pytest_sessionstart():
    compile_package()


@pytest.fixture(autouse=True)
def fresh_start(tmp_path, monkeypatch):
    """Each test has an empty folder to work in, and nothing registered but the built-ins."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(files, "loaded", [])
    for registry in (UNITS, METHODS, METRICS, RISK_ESTIMATORS, BASE_LEVELS):
        monkeypatch.setattr(registry, "users", {})
    yield
    OWN_LOSSES.users.clear()
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    """A run reuses the processes of the last only under the same environment."""
    os.environ.pop("PYTEST_CURRENT_TEST", None)


pytest_fixture_setup = pytest_pyfunc_call
