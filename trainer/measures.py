"""How predictions are compared with labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import bootstrap, spearmanr
from sklearn.metrics import f1_score

from reviewlens.modelkit.verdicts import Floats
from reviewlens.trainer.corpus import Example

Labels = NDArray[np.int64]

NO_LABEL = -1
_RESAMPLES = 1000
_BINS = 10


def labels_of(examples: Sequence[Example], output: str) -> Labels:
    """Each example's label for `output`, or `NO_LABEL`."""
    return np.array([example.labels.get(output, NO_LABEL) for example in examples], np.int64)


def macro_f1(labels: Labels, predicted: Labels) -> float:
    """The mean F1 of the classes among `labels`. A prediction of `NO_LABEL` is a miss."""
    return float(f1_score(labels, predicted, labels=np.unique(labels), average="macro"))


def spearman(ours: Floats, theirs: Floats) -> float:
    """Values that are all equal rank nothing, and get 0."""
    return float(spearmanr(ours, theirs).statistic) if np.ptp(ours) and np.ptp(theirs) else 0.0


def best_case_lead(labels: Labels, ours: Labels, theirs: Labels, significance: float) -> float:
    """The upper confidence bound of our lead in macro-F1. Below 0, we are significantly worse."""
    leads = bootstrap(
        (labels, ours, theirs),
        lambda y, a, b: macro_f1(y, a) - macro_f1(y, b),
        paired=True,
        vectorized=False,
        n_resamples=_RESAMPLES,
        # By default, all the resamples are held at once.
        batch=1,
        method="percentile",
        rng=0,
    ).bootstrap_distribution
    return float(np.quantile(leads, 1 - significance))


def reliability(confidence: Floats, correct: NDArray[np.bool_]) -> Floats:
    """For each occupied tenth of the confidence scale: mean confidence, accuracy and count."""
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    counts = np.bincount(bins)
    used = counts > 0
    means = [np.bincount(bins, values)[used] / counts[used] for values in (confidence, correct)]
    return np.stack([*means, counts[used]], axis=1)


def calibration_error(confidence: Floats, correct: NDArray[np.bool_]) -> float:
    """The expected calibration error of the predicted labels."""
    stated, observed, counts = reliability(confidence, correct).T
    return float(np.average(np.abs(stated - observed), weights=counts))


def chance_calibration_error(confidence: Floats) -> float:
    """The error that a well calibrated model stays under on 99 of 100 samples this small."""
    random = np.random.default_rng(0)
    draws = (random.random(len(confidence)) < confidence for _ in range(_RESAMPLES))
    errors = [calibration_error(confidence, draw) for draw in draws]
    # The calibration was fitted on a sample of like size, whose noise doubles the variance.
    return float(np.sqrt(2) * np.quantile(errors, 0.99))
