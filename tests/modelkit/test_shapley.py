from itertools import permutations

import numpy as np
import pytest

from reviewlens.modelkit.exact import explain_exactly, shapley_values

WORDS = ["Setup ", "was ", "hard, ", "sadly!"]


@pytest.fixture(scope="module")
def by_definition(scorer):
    """Each word's mean marginal contribution, from the scores of texts with words deleted."""
    values = np.zeros(len(WORDS))
    orders = list(permutations(range(len(WORDS))))
    for order in orders:
        steps = ["." + "".join(WORDS[i] for i in sorted(order[:n])) for n in range(len(WORDS) + 1)]
        values[list(order)] += np.diff([r.usefulness.score for r in scorer.score(steps)])
    return values / len(orders)


def test_exact_values_are_those_of_the_game_of_deleting_words(scorer, by_definition):
    result, sampled = explain_exactly(scorer, "".join(WORDS))
    terms = sorted(result.usefulness.terms, key=lambda term: term.start)
    assert [term.shap for term in terms] == pytest.approx(by_definition, abs=0.005)
    assert not sampled


def test_sampled_values_converge_on_the_exact_ones(scorer):
    windows = [scorer.windowing.of_text(text)[0] for text in ("".join(WORDS), "Zor", "Easy to use")]
    samples = scorer.game.sample(windows, 3000, np.random.default_rng(0))
    for window, sampled in zip(windows, samples, strict=True):
        assert sampled == pytest.approx(shapley_values(scorer.game, window), abs=0.02)
