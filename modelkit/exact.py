"""Shapley values computed by the shap library on the stream's own game, for appeals and audits."""

from functools import cache

import numpy as np
import shap

from reviewlens.modelkit.scorer import Scorer
from reviewlens.modelkit.shapley import GAMES, Game
from reviewlens.modelkit.verdicts import Floats
from reviewlens.modelkit.windows import Window
from reviewlens.schemas.results import Result

MAX_ENUMERATED_WORDS = 12
_PERMUTATION_PAIRS = 32


def shapley_values(game: Game, window: Window) -> Floats:
    """A row for each word and a column for each game: exact for a short window, else sampled."""
    words = len(window)
    if not words:
        return np.zeros((0, len(GAMES)))

    def payoffs(masks: Floats) -> Floats:
        return game.masked_payoffs(window, masks > 0)

    # shap's features are flags: all set for the text, and all clear for the background.
    present, absent = np.ones((1, words)), np.zeros((1, words))
    if words <= MAX_ENUMERATED_WORDS:
        explanation = shap.ExactExplainer(payoffs, absent)(present, silent=True)
    else:
        explanation = shap.PermutationExplainer(payoffs, absent, seed=0)(
            present, max_evals=_PERMUTATION_PAIRS * (2 * words + 1), silent=True
        )
    return np.asarray(explanation.values[0], dtype=np.float64)


def explain_exactly(scorer: Scorer, text: str) -> tuple[Result, bool]:
    """`text`'s result with every word's Shapley value, and whether any had to be sampled."""
    played = cache(lambda window: shapley_values(scorer.game, window))
    [result] = scorer.score([text], terms=None, shapley=lambda window: played(tuple(window)))
    words = [len(judged.terms) for judged in (result.usefulness, result.complexity) if judged]
    return result, any(count > MAX_ENUMERATED_WORDS for count in words)
