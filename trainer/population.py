"""What a bundle records of the reviews that it is for: their languages, and their ranks."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from reviewlens.modelkit.language import detect_language, identifier
from reviewlens.modelkit.verdicts import Floats
from reviewlens.modelkit.words import split_words
from reviewlens.trainer.corpus import DataError, sampled

_QUANTILES = 1001
_LEAST_LANGUAGE_SHARE = 0.05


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
