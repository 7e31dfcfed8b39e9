"""What a registered function says about itself."""

import inspect
import re
from collections.abc import Callable
from typing import Any


def defaults(function: Callable[..., Any]) -> dict[str, Any]:
    """The parameters that have defaults, which are its settings."""
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def summarise(function: Any) -> str:
    """The first line of its docstring."""
    return (inspect.getdoc(function) or "").partition("\n")[0]


def explained(function: Any) -> dict[str, str]:
    """What the lines of its docstring, such as `noise: ...` under `Args:`, say of parameters."""
    names = inspect.signature(function).parameters
    lines = re.findall(r"^( *)(\w+) ?: (.+(?:\n\1 +\S.*)*)", inspect.getdoc(function) or "", re.M)
    return {name: " ".join(text.split()) for _, name, text in lines if name in names}
