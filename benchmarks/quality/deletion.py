"""Whether deleting a review's top terms moves its score more than deleting other words."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from benchmarks.quality.explained import Explained, explained
from benchmarks.quality.tables import mean_and_error, table
from reviewlens import Scorer
from reviewlens.modelkit.shapley import Game, weightiest
from reviewlens.modelkit.verdicts import Floats

_DELETED = (1, 3, 5)


def report(scorer: Scorer, texts: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The mean absolute change of the explained probability."""
    random = np.random.default_rng(0)
    rows = []
    for name, every in explained(scorer, texts).items():
        if not (reviews := [review for review in every if len(review.window) > max(_DELETED)]):
            continue
        whole = _without(scorer.game, reviews, [[]] * len(reviews))
        for count in _DELETED:
            top = [list(weightiest(review.estimates, count)) for review in reviews]
            drawn = [list(random.permutation(len(review.window))[:count]) for review in reviews]
            moves = [np.abs(_without(scorer.game, reviews, gone) - whole) for gone in (top, drawn)]
            ratio = f"{moves[0].mean() / moves[1].mean():.1f}"
            rows.append([name, f"{len(reviews):,}", str(count), *map(mean_and_error, moves), ratio])
    header = ["Change of probability", "Reviews", "Deleted", "Top terms", "Random words", "Ratio"]
    yield table(header, rows)


def _without(game: Game, reviews: Sequence[Explained], deleted: Sequence[Sequence[int]]) -> Floats:
    coalitions = [
        [piece for at, piece in enumerate(review.window) if at not in gone]
        for review, gone in zip(reviews, deleted, strict=True)
    ]
    return game.payoffs(coalitions)[range(len(reviews)), [review.column for review in reviews]]
