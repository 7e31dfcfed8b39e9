"""Polygon: a distributed benchmark that finds where a learning method fails, and how badly.

Register a method with `register`, score it with `run`, and read the results with `leaderboard`.
Names load on first use, so `import polygon` is instant; `__init__.pyi` lists them.
"""

from typing import Any

import lazy_loader

_get_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("polygon-bench")
    return _get_name(name)
