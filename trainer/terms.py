"""The words that speak for each class, over many reviews, for any classifier of texts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from reviewlens.modelkit.shapley import sampled_values
from reviewlens.modelkit.verdicts import Floats
from reviewlens.modelkit.words import Word, fold, split_words

_MAX_WORDS = 32
_MIN_USES = 3
_TERMS = 15


def class_terms(
    predict: Callable[[Sequence[str]], Floats],
    classes: Sequence[str],
    texts: Sequence[str],
    limit: int,
) -> dict[str, dict[str, float]]:
    """For each class, the words with the largest mean SHAP value in at most `limit` of `texts`.
    `predict` gives a column for each class, and the game is the stream's: words are deleted."""
    random = np.random.default_rng(0)
    drawn = [split_words(texts[i])[:_MAX_WORDS] for i in random.permutation(len(texts))[:limit]]
    if not (players := [words for words in drawn if words]):
        return {name: {} for name in classes}

    def payoffs(coalitions: Sequence[Sequence[Word]]) -> Floats:
        return predict(["".join(word + gap for word, gap in words) for words in coalitions])

    values, spellings = defaultdict(list), defaultdict[str, Counter[str]](Counter)
    for words, rows in zip(players, sampled_values(payoffs, players, 1, random), strict=True):
        for (word, _), row in zip(words, rows, strict=True):
            values[fold(word)].append(row)
            spellings[fold(word)][word] += 1
    means = {
        spellings[key].most_common(1)[0][0]: np.mean(rows, axis=0)
        for key, rows in values.items()
        if len(rows) >= _MIN_USES
    }
    terms = {}
    for column, name in enumerate(classes):
        towards = [(word, round(float(mean[column]), 4)) for word, mean in means.items()]
        towards.sort(key=lambda pair: -pair[1])
        terms[name] = {word: value for word, value in towards[:_TERMS] if value > 0}
    return terms
