"""Filling the report's templates. Everything that is put into them is escaped."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from ..failures import describe_failures
from ..figures.heat_map import DARKEST, shade
from ..labels import gap_text
from ..numbers import cell, duration
from . import charts
from .commands import commands_for
from .conclusions import conclusions, unit_conclusion
from .contents import Contents
from .downloads import downloads
from .links import Links, counted, text
from .studies import studies_of
from .views import libraries_of, method_views, unit_views


def render(contents: Contents) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: text(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    filters = (cell, counted, duration, gap_text, shade, charts.label)
    environment.filters |= {function.__name__: function for function in filters}
    environment.globals |= _variables(contents)

    folder = files(__package__) / "templates"
    scripts = [get_plotlyjs(), (folder / "report.js").read_text("utf-8")]
    return environment.get_template("report.html").render(
        style=Markup((folder / "report.css").read_text("utf-8")),
        scripts=list(map(Markup, scripts)),
        digests=[
            base64.b64encode(hashlib.sha256(one.encode()).digest()).decode() for one in scripts
        ],
    )


def _variables(contents: Contents) -> dict[str, Any]:
    links = Links(contents)
    units = unit_views(contents, links)
    studies = studies_of(contents, links)
    measured = [score for table in contents.metrics for score in table.latest]
    commands = commands_for([*contents.scores, *measured], contents.runs)
    shown = {kind: list(filter(None, own)) for kind, own in contents.standings.items()}
    return {
        "contents": contents,
        "links": links,
        "units": units,
        "methods": method_views(contents, links, units),
        "studies": studies,
        "verdicts": shown,
        "conclusions": {kind: conclusions(own, links) for kind, own in contents.standings.items()},
        "unit_conclusions": [unit_conclusion(unit.lines, links) for unit in units],
        "gap_charts": {kind: charts.gaps_by_unit(own, links) for kind, own in shown.items()},
        "cost_charts": [
            charts.gap_against_time(title, costs, links)
            for title, costs in contents.costs.items()
            if len(costs) > 1
        ],
        "failures": describe_failures(one.failure for one in contents.scores if one.failure),
        "commands": commands,
        "downloads": downloads(contents, commands),
        "libraries": libraries_of(contents.scores, contents),
        "darkest": DARKEST,
    }
