"""What turns a graph's logits into results: calibration, languages and the rank reference."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from reviewlens.modelkit.language import detect_language, identifier
from reviewlens.modelkit.verdicts import Floats, calibrated
from reviewlens.modelkit.words import split_words
from reviewlens.schemas.manifest import Calibration
from reviewlens.trainer.corpus import DataError, sampled
from reviewlens.trainer.measures import NO_LABEL, Labels

_QUANTILES = 1001
_LEAST_LANGUAGE_SHARE = 0.05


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


def common_languages(texts: Sequence[str]) -> list[str]:
    """The languages of a twentieth or more of the text. Long reviews, being surer, weigh more."""
    amounts = Counter[str]()
    for text in sampled(texts):
        amounts[identifier().classify(text)[0]] += len(text)
    least = min(_LEAST_LANGUAGE_SHARE * amounts.total(), max(amounts.values()))
    return sorted(language for language, amount in amounts.items() if amount >= least)


def rank_reference(texts: Sequence[str], strength: Floats, languages: Sequence[str]) -> list[float]:
    """Quantiles of the reviews' `strength`, with each language weighing the same."""
    found = [detect_language(split_words(text), languages) for text in texts]
    counts = Counter(found)
    # A handful of reviews, perhaps misidentified, must not set half of every rank.
    least = _LEAST_LANGUAGE_SHARE * len(texts)
    weights = [(language in languages) / max(counts[language], least) for language in found]
    if not any(weights):
        raise DataError(f"no reference review is in {' or '.join(languages)}")
    levels = np.linspace(0, 1, _QUANTILES)
    quantiles = np.quantile(strength, levels, weights=weights, method="inverted_cdf")
    return list(quantiles.round(4).tolist())
