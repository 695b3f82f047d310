import numpy as np
import pytest
from scipy.special import expit

from reviewlens.modelkit.verdicts import probabilities
from reviewlens.schemas.manifest import Calibration
from reviewlens.trainer import gates
from reviewlens.trainer.calibration import fit_calibration
from reviewlens.trainer.population import rank_reference
from reviewlens.trainer.recipe import Gates


def overconfident(count, random):
    """Logits twice as large as they should be, and labels drawn from the true odds."""
    odds = random.normal(1, 3.5, count)
    labels = (random.random(count) < expit(odds)).astype(int)
    return np.stack([np.zeros(count), 2 * odds], axis=1), labels


def test_calibration_undoes_overconfidence():
    calibration = fit_calibration(*overconfident(5000, np.random.default_rng(0)), None)
    assert calibration.scale == pytest.approx(0.5, abs=0.05)
    assert calibration.bias == pytest.approx([0, 0], abs=0.15)


def test_a_small_set_does_not_fail_the_gate_by_chance():
    """500 labelled reviews leave 75 to calibrate and 75 to test."""
    random, prior, passes = np.random.default_rng(0), Calibration(scale=0.5, bias=[0, 0]), []
    for _ in range(60):
        calibration = fit_calibration(*overconfident(75, random), prior)
        logits, labels = overconfident(75, random)
        scores = probabilities(logits, calibration)
        correct = scores.argmax(axis=1) == labels
        passes.append(
            gates.calibration_gate("usefulness", scores.max(axis=1), correct, Gates()).passed
        )
    assert all(passes)


def test_each_language_sets_half_of_the_rank_reference():
    texts = ["The battery lasts for the whole day."] * 90 + ["Pili bütün gün dayanıyor."] * 10
    quantiles = rank_reference(texts, np.array([1.0] * 90 + [-1.0] * 10), ["en", "tr"])
    assert np.mean(quantiles) == pytest.approx(0, abs=0.01)
