"""Coverage and bias of the score, over 1,000 seeds each."""

from joblib import Parallel, delayed

from . import later_profiles, profiles, real_profiles
from .harness import show
from .searching import account, trials

SEEDS = 1000
REPLICATES = 100
KINDS = {
    "real fits": (real_profiles, "histogram least_squares fragile_histogram"),
    "later": (
        later_profiles,
        "ripples lopsided_kink resonance noisy_choice collapse_at_an_end saddle_and_edge cone",
    ),
    "tuned on": (
        profiles,
        "peaked flat spike hidden twins cusp cliff collapsing rarely_collapsing confined "
        "shifting_collapse frequent_collapse plateau ridge crescent rising_diagonal roof "
        "tilted_hill",
    ),
}


def measure(profile, is_real, **goal):
    """Coverage, bias in units of the scale, and the mean count of fits."""
    if not is_real:
        coverage, bias, _, fits = trials(profile, SEEDS, **goal)
        return coverage, bias, fits
    case = profile()
    found = [case.search(seed, **goal) for seed in range(SEEDS)]
    coverage, bias, _, fits = account(found, [case.truth] * SEEDS)
    return coverage, bias / case.scale, fits


def row(kind, profile):
    is_real = kind == "real fits"
    found = {"kind": kind, "profile": profile.__name__.replace("_", " ")}
    for precision in (0.005, 0.002) if kind == "later" else (0.005,):
        coverage, bias, fits = measure(profile, is_real, precision=precision)
        found[f"coverage at {precision}"] = coverage
        found[f"bias / {precision}"] = round(bias / precision, 2)
        found[f"fits at {precision}"] = round(fits)
    coverage, _, _ = measure(profile, is_real, replicates=REPLICATES)
    found[f"coverage of {REPLICATES} replicates"] = coverage
    return found


def main():
    cases = [
        (kind, getattr(module, name))
        for kind, (module, names) in KINDS.items()
        for name in names.split()
    ]
    show(Parallel(n_jobs=-1)(delayed(row)(*case) for case in cases))
