import numpy as np

from reviewlens.trainer.rounding import rounded_together


def test_unseen_inputs_get_closer_outputs_than_from_the_nearest_numbers():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(2000, 8)) @ random.normal(size=(8, 64))
    seen, unseen = np.split(inputs + 0.3 * random.normal(size=inputs.shape), 2)
    weights = random.uniform(-63, 63, size=(64, 32))
    codes = rounded_together(weights, seen.T @ seen, 63)
    ours, nearest = ((unseen @ (weights - rounded)).std() for rounded in (codes, weights.round()))
    assert ours < 0.6 * nearest
    assert np.abs(codes).max() == 63


def test_with_nothing_seen_each_weight_gets_its_nearest_number():
    weights = np.random.default_rng(0).uniform(-63, 63, size=(16, 4))
    assert (rounded_together(weights, np.zeros((16, 16)), 63) == weights.round()).all()
