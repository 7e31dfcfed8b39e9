"""How often the tail rule clears laws with and without a mean: `python -m benchmarks.tails`."""

import numpy as np

from polygon.search.tails import Tail

SCALE = 2  # That of `linear-dense`.
COUNTS = (4, 10, 20, 50, 200, 1000)


def least_squares(n, noise=1.0, dim=10):
    """The exact law of the excess risk of least squares with an intercept, on normal inputs."""

    def draw(rng, count):
        slopes = rng.chisquare(dim, count) / rng.chisquare(n - dim, count)
        intercept = rng.chisquare(1, count) * (1 + slopes) / n
        return noise**2 * (slopes + intercept)

    return draw


LAWS = {
    "ols, n = 11": least_squares(11),
    "ols, n = 12": least_squares(12),
    "Pareto, index 1": lambda rng, count: 1 + rng.pareto(1, count),
    "ols, n = 12, noise 0.1": least_squares(12, 0.1),
    "ols, n = 12, noise 0.01": least_squares(12, 0.01),
    "1 + Pareto / 10": lambda rng, count: 1 + (1 + rng.pareto(1, count)) / 10,
    "ols, n = 30": least_squares(30),
    "ols, n = 30, dim 1": least_squares(30, dim=1),
    "ols, n = 100": least_squares(100),
    "mean, n = 100": lambda rng, count: 1 + 0.02 * rng.chisquare(1, count),
}


def share_cleared(law, count, seeds):
    samples = (law(np.random.default_rng(seed), count) for seed in range(seeds))
    return np.mean([Tail(x, SCALE).cleared for x in samples])


if __name__ == "__main__":
    print("| Law |", " | ".join(map(str, COUNTS)), "|")
    for name, law in LAWS.items():
        shares = (f"{share_cleared(law, count, 2000):.1%}" for count in COUNTS)
        print(f"| {name} |", " | ".join(shares), "|")
