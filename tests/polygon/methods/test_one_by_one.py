import numpy as np

from polygon.methods.one_by_one import OneByOne
from polygon.tasks.samples import Samples


def block(count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 20, 2))
    numbers = np.arange(count)
    return Samples(X, X[..., 0], 0, 0, False, seeds=numbers + 7, replicates=numbers + 1)


def test_one_replicate_is_fitted_once_however_often_it_predicts():
    fits = []

    def fit(X, y, seed):
        fits.append(seed)
        return lambda X: X[:, 0]

    samples = block(1)
    rule = OneByOne(samples, fit)
    for _ in range(3):
        assert np.array_equal(rule.predict(samples.X), samples.y)
    assert fits == [7]


def test_later_calls_do_not_depend_on_the_block_even_with_one_shared_random_model():
    model = {}

    def fit(X, y, seed):
        model["level"] = y.mean() + np.random.random()
        return lambda X: model["level"] + np.random.random(len(X))

    samples = block(3)
    together = OneByOne(samples, fit)
    calls = [together.predict(samples.X) for _ in range(3)]
    assert not np.array_equal(calls[1], calls[2])
    for index in range(3):
        one = samples.pick(slice(index, index + 1))
        alone = OneByOne(one, fit)
        for call in calls:
            assert np.array_equal(alone.predict(one.X)[0], call[index])
