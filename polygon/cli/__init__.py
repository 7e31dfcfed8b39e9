"""The command line. Each command is a thin call of the public function of the same name."""

import gc
import os
import sys

from ..errors import PolygonError
from .commands import app


def main() -> None:
    """Exit with 0 if all was scored, 1 if some method failed, and 2 on bad input."""
    # The client's own arithmetic is slight, and idle BLAS threads would spin on the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    try:
        sys.exit(app(standalone_mode=False, prog_name="polygon"))
    except Exception as error:
        from ..output.formats import printable

        if hasattr(error, "format_message"):  # The parser's own errors.
            message = f"{error.format_message().rstrip('.')}; see --help"
        elif isinstance(error, PolygonError):
            message = str(error)
        else:
            raise
        print(f"polygon: {printable(' '.join(message.split()))}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Nor is it worth collecting on the way out.
