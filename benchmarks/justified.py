"""For every built-in method, the best distribution found against all the others of its kind."""

import polygon
from polygon.output.numbers import format_scores

from .harness import show

# Fits for each method, which it shares with its ten or eleven rivals; and with --full.
SCALED = 6000
FULL = 60_000
# These are meant for many inputs, or ignore them, so they are given ten. The others get two.
WITH_TEN_INPUTS = ("logistic", "naive-bayes", "majority", "lasso", "ridge", "ols", "pca", "mean")


def best_found(method, rivals, budget):
    dim = 10 if method in WITH_TEN_INPUTS else 2
    found = polygon.discover(method, rivals, dim=dim, budget=budget, progress=False)
    best = found.records[0] if found.records else found.found.finalists[0]
    ((margin, interval),) = format_scores([best])
    return {
        "method": method,
        "margin": f"{margin} {interval}",
        "best rival": next(iter(best.details["rival_risks"])),
        "unit": best.unit if found.records else "none found",
        "what marks it out": best.details["sentence"] if found.records else "",
    }


def main(full=False):
    budget = FULL if full else SCALED
    methods = polygon.registered("methods").rows
    for kind in ("classification", "regression"):
        names = [row["name"] for row in methods if row["kind"] == kind]
        rivals = {name: [other for other in names if other != name] for name in names}
        show([best_found(name, rivals[name], budget) for name in names])
