"""Shapley values from the torch model, with the words deleted inside its input tensors.

On a GPU, building each coalition in Python as `modelkit.shapley` does would leave the card
waiting. A test holds the two ways to the same values.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from reviewlens.modelkit.feeds import PADDING, SPECIAL
from reviewlens.modelkit.shapley import arrivals, gains, payoffs_of
from reviewlens.modelkit.verdicts import Floats
from reviewlens.modelkit.windows import Window
from reviewlens.schemas.manifest import Architecture, Calibration
from reviewlens.schemas.results import Task
from reviewlens.trainer.model import ReviewModel


@torch.no_grad()
def sampled_in_torch(
    model: ReviewModel,
    calibration: Mapping[Task, Calibration],
    windows: Sequence[Window],
    pairs: int,
    random: np.random.Generator,
) -> Floats:
    """What `Game.sample` gives, for windows that all have the same number of words."""
    model.eval()
    words = len(windows[0])
    arrival = np.concatenate([arrivals(words, pairs, random) for _ in windows])
    turns = torch.from_numpy(arrival).to(model.device)
    inputs = {n: rows.repeat_interleave(2 * pairs, 0) for n, rows in model.inputs(windows).items()}
    payoffs = []
    for size in range(words + 1):
        logits = model.read(_only(turns < size, inputs, model.architecture)).logits
        played: dict[str, Floats] = {
            task: logits[task].double().numpy(force=True) for task in calibration
        }
        payoffs.append(payoffs_of(played, calibration))
    added = gains(np.stack(payoffs, 1), arrival)
    values: Floats = added.reshape(len(windows), 2 * pairs, words, -1).mean(axis=1)
    return values


def _only(
    kept: Tensor, inputs: Mapping[str, Tensor], architecture: Architecture
) -> dict[str, Tensor]:
    """The inputs of the windows that are left with their `kept` words."""
    spelling = inputs["spelling"] * kept[..., None]
    shorter = {"spelling": spelling.take_along_dim(_closed_up(kept)[..., None], 1)}
    for name, spec in architecture.transformers.items():
        owners = inputs[f"{name}_words"]
        word, special = owners.clamp(min=0), owners == SPECIAL
        stays = special | ((owners >= 0) & kept.gather(1, word))
        renumbered = (kept.cumsum(1) - 1).gather(1, word).where(~special, SPECIAL)
        order = _closed_up(stays)
        shorter[f"{name}_ids"] = inputs[f"{name}_ids"].where(stays, spec.pad_token).gather(1, order)
        shorter[f"{name}_words"] = renumbered.where(stays, PADDING).gather(1, order)
    return shorter


def _closed_up(kept: Tensor) -> Tensor:
    """Each row's kept positions in order, and then others up to the longest row's count."""
    return (~kept).byte().argsort(dim=1, stable=True)[:, : max(1, int(kept.sum(dim=1).max()))]
