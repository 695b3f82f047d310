"""Fitting the scale and biases that make a model's probabilities mean what they say."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from reviewlens.modelkit.verdicts import Floats, calibrated
from reviewlens.schemas.manifest import Calibration
from reviewlens.trainer.measures import NO_LABEL, Labels


def fit_calibration(logits: Floats, labels: Labels, prior: Calibration | None) -> Calibration:
    """The scale and biases that best fit held-out labels, starting from an adapted bundle's."""
    known = labels != NO_LABEL
    logits, labels, size = logits[known], labels[known], logits.shape[1]
    start = prior or Calibration(scale=1, bias=[0] * size)

    def calibration(free: Floats) -> Calibration:
        bias = np.add(start.bias, [0, *free[1:]])
        return Calibration(scale=start.scale * np.exp(free[0]), bias=bias.tolist())

    def loss(free: Floats) -> float:
        likelihoods = log_softmax(calibrated(logits, calibration(free)), axis=1)
        # The penalty keeps a small set, or one that lacks a class, near the start.
        return float(free @ free - likelihoods[np.arange(len(labels)), labels].sum())

    return calibration(minimize(loss, np.zeros(size), bounds=[(-10, 10)] * size).x)
