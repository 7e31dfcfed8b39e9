"""The tree is compiled whether or not numba's cache works."""

import os
import subprocess
import sys
from pathlib import Path

from drawing import measure

FIT = "from drawing import measure; print(measure('model-b', 'tree', 3)['risk'].tolist())"


def test_the_tree_needs_no_cache():
    Path("file").touch()  # Permissions would not stop root, but no folder can be made in a file.
    nowhere = {
        "NUMBA_CACHE_DIR": str(Path("file/cache").absolute()),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    printed = subprocess.check_output([sys.executable, "-c", FIT], env=os.environ | nowhere)
    assert printed.decode().strip() == str(measure("model-b", "tree", 3)["risk"].tolist())
