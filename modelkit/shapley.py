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
from reviewlens.schemas.manifest import Calibration
from reviewlens.schemas.results import Task

# One pass plays three games at once, each for the probability of one label.
GAMES = ("useful", "simple", "complex")
_COLUMNS: dict[Task, slice] = {"usefulness": slice(0, 1), "complexity": slice(1, 3)}
_Player = TypeVar("_Player")


def settle(shares: NDArray[np.floating], gain: float) -> Floats:
    """Shift estimates evenly, so that they sum to the gain over the empty text."""
    values = shares.astype(np.float64)
    values += (gain - values.sum()) / max(1, len(values))
    return values


def weightiest(values: Floats, count: int | None) -> NDArray[np.intp]:
    """The places of the `count` largest magnitudes, largest first."""
    return (-np.abs(values)).argsort(kind="stable")[:count]


def payoffs_of(logits: Mapping[str, Floats], calibration: Mapping[Task, Calibration]) -> Floats:
    """A column for each of `GAMES`; 0 for an untrained task."""
    payoffs = np.zeros((len(next(iter(logits.values()))), len(GAMES)))
    for task, fitted in calibration.items():
        payoffs[:, _COLUMNS[task]] = probabilities(logits[task], fitted)[:, 1:]
    return payoffs


def arrivals(words: int, pairs: int, random: np.random.Generator) -> NDArray[np.int64]:
    """A row for each of `pairs` random orders and their reverses: each word's turn in it."""
    forward = np.array([random.permutation(words) for _ in range(pairs)])
    return np.concatenate([forward, words - 1 - forward])


def gains(payoffs: Floats, arrival: NDArray[np.int64]) -> Floats:
    """What each word adds in each order, from the payoffs of that order's growing coalitions."""
    return np.take_along_axis(np.diff(payoffs, axis=1), arrival[..., None], 1)


@dataclass(frozen=True)
class Game:
    """Plays coalitions on a served model."""

    network: Network
    calibration: Mapping[Task, Calibration]

    def payoffs(self, coalitions: Sequence[Window]) -> Floats:
        """A row for each coalition and a column for each of `GAMES`."""
        return payoffs_of(self.network.run(coalitions).logits, self.calibration)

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
        arrival = arrivals(len(window), pairs, random)
        masks = arrival[:, None, :] < np.arange(len(window) + 1)[None, :, None]
        distinct, rows = np.unique(masks.reshape(-1, len(window)), axis=0, return_inverse=True)
        plans.append((arrival, rows.reshape(masks.shape[:2]) + len(coalitions)))
        coalitions += [list(compress(window, mask)) for mask in distinct.tolist()]
    payoffs = play(coalitions)
    return [gains(payoffs[rows], arrival).mean(axis=0) for arrival, rows in plans]
