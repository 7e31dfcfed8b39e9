"""The numbers on the page as files, held in the page itself."""

import base64
import io
import zipfile
from typing import Any

from ...results_store.scores import COMPARISONS
from ..results import (
    Comparison,
    Curves,
    Estimators,
    Leaderboard,
    Overall,
    Profile,
    Results,
    Summary,
)
from ..results.base import BaseResults
from .contents import FINALISTS, Contents

_EPOCH = (1980, 1, 1, 0, 0, 0)  # So that one store always gives the same bytes.
_OF_DISCOVERIES = ("method", "study", "subject", "unit", "score", "lower", "upper", "details")


def downloads(contents: Contents, commands: list[str]) -> dict[str, str]:
    """A data URL for each file's name: the scores, the commands, and an archive of everything."""
    board = contents.of_study("score")
    finalists = [score.to_dict() for score in contents.of_study(*FINALISTS)]
    tables: dict[str, BaseResults[Any]] = {
        "scores": Leaderboard(board),
        "profiles": Profile(board),
        "overall": Overall(contents.verdicts),
        "comparisons": Comparison(contents.of_study(*COMPARISONS)),
        "curves": Curves(contents.curves),
        "metrics": Summary(contents.metrics),
        "discoveries": Results(finalists, columns=_OF_DISCOVERIES),
        "estimators": Estimators(contents.of_study("estimator")),
    }
    files = {f"{name}.csv": table.format("csv") for name, table in tables.items() if table.records}
    if commands:
        files["commands.txt"] = "\n".join(commands)
    if not files:
        return {}

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        for name, text in files.items():
            opened.writestr(zipfile.ZipInfo(name, _EPOCH), f"{text}\n", zipfile.ZIP_DEFLATED)
    urls = {"polygon-results.zip": _data_url("application/zip", archive.getvalue())}
    if board:
        urls["scores.csv"] = _data_url("text/csv", f"{files['scores.csv']}\n".encode())
    return urls


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
