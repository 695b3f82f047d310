"""Padding reviews in ways that leave their labels true, so that length earns no score."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reviewlens.modelkit.verdicts import Floats
from reviewlens.modelkit.windows import Window, window_size
from reviewlens.trainer.model import ReviewModel

_EMOJI = "👍👎👌👏🙏😊😍🥰😀😂😉😢😡😞🤔❤⭐🔥💯✅🎉🙂😁✨"
_SURE = 0.8
_MOST_ADDITIONS = 24


class Padding:
    """Repeats a text, surrounds it with reviews that say nothing, or ends it with an emoji."""

    def __init__(
        self, model: ReviewModel, cut: Sequence[Sequence[Window]], targets: Mapping[str, Floats]
    ) -> None:
        """`cut` has each text's windows."""
        self._cut = cut
        self._room = model.architecture.window_tokens
        self._emoji = list(model.windowing.of_text(_EMOJI)[0])
        empty = np.all([targets[task][:, 0] > _SURE for task in model.heads], axis=0)
        self._fillers = [cut[index][0] for index in np.flatnonzero(empty).tolist()]

    def padded(self, share: float, seed: Any) -> list[Sequence[Window]]:
        """Each text's windows, with the last one padded in about `share` of them."""
        random, cut = np.random.default_rng(seed), list(self._cut)
        for index in np.flatnonzero(random.random(len(cut)) < share):
            *whole, last = cut[index]
            cut[index] = [*whole, self._pad(last, random)]
        return cut

    def _pad(self, window: Window, random: np.random.Generator) -> Window:
        kind, padded = random.integers(4), window
        for _ in range(1 if kind == 0 else round(_MOST_ADDITIONS ** random.random())):
            if kind == 0:
                longer = [*padded, self._emoji[random.integers(len(self._emoji))]]
            elif kind == 1 or not self._fillers:
                longer = [*padded, *window]
            else:
                filler = self._fillers[random.integers(len(self._fillers))]
                longer = [*padded, *filler] if random.integers(2) else [*filler, *padded]
            if window_size(longer) > self._room:
                break
            padded = longer
        return padded
