"""The wide families, in which `discover` searches. docs/discover.md lists their parameters.

They are units like any other, but are used only where they are named.
"""

from . import mixtures, surfaces, trees

__all__ = ["mixtures", "surfaces", "trees"]
