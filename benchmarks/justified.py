"""For every built-in method, the best distribution found against the others of its kind."""

import polygon
from polygon.output.numbers import format_scores

from .harness import show

# Fits for each method, which it shares with its ten or eleven rivals; and with --full.
SCALED = 12_000
FULL = 120_000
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
    methods = polygon.registered("methods").rows
    for kind in ("classification", "regression"):
        names = [row["name"] for row in methods if row["kind"] == kind]
        rows = []
        for name in names:
            others = [other for other in names if other != name]
            rows.append(best_found(name, others, FULL if full else SCALED))
        show(rows)
