"""The ways to value a review's words that the one-pass head is compared with."""

from collections.abc import Callable

import numpy as np
import shap

from benchmarks.quality.explained import Explained
from reviewlens.modelkit.shapley import Game
from reviewlens.modelkit.verdicts import Floats
from reviewlens.modelkit.words import split_words

Explainer = Callable[[Game, Explained, np.random.Generator], Floats]


def leave_one_out(game: Game, review: Explained, random: np.random.Generator) -> Floats:
    """What the whole text loses with each word."""
    words = len(review.window)
    kept = ~np.eye(words + 1, words, dtype=bool)
    payoffs = game.masked_payoffs(review.window, kept)[:, review.column]
    return np.asarray(payoffs[-1] - payoffs[:-1])


def eight_permutations(game: Game, review: Explained, random: np.random.Generator) -> Floats:
    """Four orders of the words, and their reverses."""
    return game.sample([review.window], 4, random)[0][:, review.column]


def partition(game: Game, review: Explained, random: np.random.Generator) -> Floats:
    """shap's default for text, with its own tree of the words and its own budget."""
    words = [word for word, _ in split_words(review.text)]
    tree = shap.maskers.Text(" ").clustering(" ".join(words))
    explainer = shap.PartitionExplainer(
        lambda masks: game.masked_payoffs(review.window, masks > 0)[:, review.column],
        shap.maskers.Partition(np.zeros((1, len(words))), clustering=tree),
    )
    # shap breaks ties with numpy's global generator.
    np.random.seed(random.integers(2**32))
    return np.asarray(explainer(np.ones((1, len(words))), silent=True).values[0])


EXPLAINERS: dict[str, Explainer] = {
    "Leave-one-out": leave_one_out,
    "8 permutations": eight_permutations,
    "shap's Partition": partition,
}
