"""What the public functions return: results that print, convert and plot."""

from .assessment import Assessment
from .base import BaseResults, Results
from .comparison import Comparison
from .curves import Curves
from .discoveries import Discoveries
from .estimators import Estimators
from .leaderboard import Leaderboard
from .listings import Checks, Listing, Status
from .nedelko import Nedelko
from .overall import Overall
from .profile import Profile
from .summary import Summary
from .taskin import Taskin

__all__ = [
    "Assessment",
    "BaseResults",
    "Checks",
    "Comparison",
    "Curves",
    "Discoveries",
    "Estimators",
    "Leaderboard",
    "Listing",
    "Nedelko",
    "Overall",
    "Profile",
    "Results",
    "Status",
    "Summary",
    "Taskin",
]
