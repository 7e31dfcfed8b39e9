import numpy as np
from drawing import agree, draw
from scipy import stats

from polygon.tasks.streams import Stream


def test_a_replicate_gets_the_same_numbers_in_any_block():
    whole = Stream("key", 0, 50).uniforms("x", 3, 7)
    for first, count in np.random.default_rng(0).integers(1, 25, (20, 2)):
        part = Stream("key", int(first), int(count)).uniforms("x", 3, 7)
        assert np.array_equal(part, whole[first : first + count])


def test_keys_and_purposes_are_independent():
    a, b, c = (Stream(k, 0, 5000).uniforms(p) for k, p in [("a", "x"), ("b", "x"), ("a", "y")])
    assert np.abs(np.corrcoef([a, b, c])[np.triu_indices(3, 1)]).max() < 4 / 5000**0.5


def test_each_point_of_a_net_is_uniform_and_the_net_is_stratified():
    nets = Stream("key", 0, 2000).net("net", 64, 3)
    assert stats.kstest(nets[:, 5, 2], "uniform").pvalue > 1e-3
    assert (np.sort((nets * 64).astype(int), 1) == np.arange(64)[:, None]).all()
    assert agree((nets.sum(2) < 1).mean(1), 1 / 6)


def test_a_sample_depends_on_the_distribution_and_not_on_how_it_was_asked_for():
    pinned = draw("model-b:g=0.2,loss=brier,points=64", 3).samples
    assert np.array_equal(pinned.X, draw("model-b", 3, point={"g": 0.2}).samples.X)
    assert not np.array_equal(pinned.X, draw("model-b:g=0.2", 3, seed=1).samples.X)


def test_the_points_of_a_unit_share_their_random_numbers():
    quiet = draw("fried", 3, point={"noise": 0.0}).samples
    noisy = draw("fried", 3, point={"noise": 1.0}).samples
    assert np.array_equal(quiet.X, noisy.X)
    assert not np.array_equal(quiet.y, noisy.y)


def test_a_later_replicate_has_no_numbers_that_a_wider_point_has_seen():
    seen = Stream("key", 0, 10, shared=True).uniforms("x", 20, 5)
    fresh = Stream("key", 10, 10, shared=True).uniforms("x", 4, 5)
    assert not np.intersect1d(seen, fresh).size
