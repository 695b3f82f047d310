"""The Shapley game: the players are a window's words, and absent words are deleted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from reviewlens.modelkit.network import Network
from reviewlens.modelkit.verdicts import Floats, probabilities
from reviewlens.modelkit.windows import Window
from reviewlens.schemas.manifest import Calibration, Task

# One pass plays three games at once, each for the probability of one label.
GAMES = ("useful", "simple", "complex")
_COLUMNS: dict[Task, slice] = {"usefulness": slice(0, 1), "complexity": slice(1, 3)}
_Player = TypeVar("_Player")


def settle(shares: NDArray[np.floating], gain: float) -> Floats:
    """Shift estimates evenly, so that they sum to the gain over the empty text."""
    values = shares.astype(np.float64)
    values += (gain - values.sum()) / max(1, len(values))
    return values


@dataclass(frozen=True)
class Game:
    """Plays coalitions on a served model."""

    network: Network
    calibration: Mapping[Task, Calibration]

    def payoffs(self, coalitions: Sequence[Window]) -> Floats:
        """A row for each coalition and a column for each of `GAMES`; 0 for an untrained task."""
        logits = self.network.run(coalitions).logits
        payoffs = np.zeros((len(coalitions), len(GAMES)))
        for task, calibration in self.calibration.items():
            payoffs[:, _COLUMNS[task]] = probabilities(logits[task], calibration)[:, 1:]
        return payoffs

    def masked_payoffs(self, window: Window, masks: NDArray[np.bool_]) -> Floats:
        """The payoffs of the coalitions that keep the words marked in each row of `masks`."""
        return self.payoffs([list(compress(window, mask)) for mask in masks.tolist()])

    def sample(
        self, windows: Sequence[Window], pairs: int, random: np.random.Generator
    ) -> list[Floats]:
        """`sampled_values` for this game."""
        return sampled_values(self.payoffs, windows, pairs, random)


def sampled_values(
    play: Callable[[Sequence[Sequence[_Player]]], Floats],
    windows: Sequence[Sequence[_Player]],
    pairs: int,
    random: np.random.Generator,
) -> list[Floats]:
    """Unbiased Shapley values for each window, from `pairs` orders of its words and their
    reverses. Many windows are played together, so that the network gets full batches."""
    plans = []
    coalitions: list[Sequence[_Player]] = []
    for window in windows:
        forward = np.array([random.permutation(len(window)) for _ in range(pairs)])
        arrival = np.concatenate([forward, len(window) - 1 - forward])
        masks = arrival[:, None, :] < np.arange(len(window) + 1)[None, :, None]
        distinct, rows = np.unique(masks.reshape(-1, len(window)), axis=0, return_inverse=True)
        plans.append((arrival, rows.reshape(masks.shape[:2]) + len(coalitions)))
        coalitions += [list(compress(window, mask)) for mask in distinct.tolist()]
    payoffs = play(coalitions)
    return [
        np.take_along_axis(np.diff(payoffs[rows], axis=1), arrival[..., None], 1).mean(axis=0)
        for arrival, rows in plans
    ]
