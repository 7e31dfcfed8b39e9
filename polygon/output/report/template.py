"""Filling the report's template. Everything that is put into it is escaped."""

import base64
import hashlib
import io
import warnings
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from ..figures.heat_map import DARKEST, shade
from ..labels import gap_text
from ..numbers import cell, duration
from ..text_table import printable


def render(**context: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (cell, duration, gap_text, shade, image)
    environment.filters |= {function.__name__: function for function in filters}
    folder = files(__package__) / "templates"
    style = (folder / "report.css").read_text("utf-8")
    script = (folder / "report.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template("report.html").render(
        style=Markup(style), script=Markup(script), digest=digest, darkest=DARKEST, **context
    )


def _visible(value: Any) -> Any:
    """Spell out control characters, which could hide a name or reverse the text after it."""
    return printable(value, keep="\n\t") if type(value) is str else value


def image(figure: Figure) -> str:
    """A data URL. An SVG shown as an image can neither run a script nor fetch anything."""
    svg = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "polygon"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser sets the text.
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
