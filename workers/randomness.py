"""Seeding the generators that a user's code may draw from without being handed one."""

import random
import sys

import numpy as np


def seed_everything(seed: int) -> None:
    """Put every shared generator in a state that depends on `seed` alone."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed + 2**31)
