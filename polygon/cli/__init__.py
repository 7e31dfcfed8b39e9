"""The command line. Each command is a thin call of the public function of the same name."""

import gc
import os
import sys

import click

from ..engine.stderr import forgiving_stderr
from ..errors import PolygonError
from .commands import app


@forgiving_stderr()
def main() -> None:
    """Exit with 0 if all was scored, 1 if some method failed, and 2 on bad input."""
    # The client's own arithmetic is slight, and idle BLAS threads would spin on the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(500_000)  # Imports make nearly as many objects, and no garbage.
    try:
        sys.exit(app(standalone_mode=False, prog_name="polygon"))
    except click.Abort:  # Ctrl-C, before the work began or after it ended.
        sys.exit(130)
    except (click.ClickException, PolygonError) as error:
        from ..output.formats import printable

        if isinstance(error, click.ClickException):
            message = f"{error.format_message().rstrip('.')}; see --help"
        else:
            message = str(error)
        print(f"polygon: {printable(' '.join(message.split()))}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Nor is it worth collecting on the way out.
