"""Writing a figure to a file."""

import os
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from ...errors import InputError, writing


def check_path(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"cannot draw to {os.fspath(path)}; end its name in .png, .svg or .pdf")
    if not os.path.isdir(Path(path).parent):
        raise InputError(f"cannot draw to {os.fspath(path)}; make its folder first")


def save(figure: Figure, path: str | os.PathLike[str] | None) -> Figure:
    if path is not None:
        check_path(path)
        # Journals refuse the default Type 3 fonts.
        with writing(path), rc_context({"pdf.fonttype": 42}):
            # A very large figure gets a lower resolution, to bound the size of its image.
            dpi = min(160, 6000 / max(figure.get_size_inches()) + 20)
            figure.savefig(path, dpi=dpi)
    return figure
