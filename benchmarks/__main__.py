"""`python -m benchmarks [--full] [SECTION ...]`; every section by default."""

import argparse
import os
import tempfile
from importlib import import_module

from .harness import compile_package

SECTIONS = [
    "fits",
    "controls",
    "speed",
    "peer",
    "throughput",
    "scaling",
    "scale_out",
    "catalogue",
    "estimate",
    "latency",
    "large",
    "coverage",
    "choice",
    "dependence",
    "study",
    "in_r",
    "discovery",
    "justified",
    "children",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
parser.add_argument("--full", action="store_true", help="run whole counts and budgets (hours)")
arguments = parser.parse_args()
unknown = set(arguments.sections) - set(SECTIONS)
if unknown:
    parser.error(f"no section {min(unknown)}")

compile_package()
for section in [import_module(f"benchmarks.{name}") for name in arguments.sections or SECTIONS]:
    print(f"\n## {section.__doc__.splitlines()[0]}\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        section.main(**{"full": True} if arguments.full and hasattr(section, "SCALED") else {})
        os.chdir(tempfile.gettempdir())
