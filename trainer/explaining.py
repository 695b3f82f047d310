"""Fitting the SHAP head on cheap, noisy, unbiased Shapley values.

On a CPU they are those of the served INT8 graph, and on a GPU those of the model in floats.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from reviewlens.modelkit.shapley import Game
from reviewlens.modelkit.windows import Window, window_size
from reviewlens.trainer.coalitions import sampled_in_torch
from reviewlens.trainer.hardware import best_device, mixed_precision, token_budget
from reviewlens.trainer.model import ReviewModel
from reviewlens.trainer.recipe import Explaining
from reviewlens.trainer.workspace import Workspace

_CANDIDATES_PER_TEXT = 3
_LEAST_CHUNK = 32


class _Lessons(NamedTuple):
    """A row for each of some windows that have the same number of words."""

    words: Tensor
    logits: Tensor
    values: Tensor


def fit_explainer(
    model: ReviewModel,
    game: Game,
    texts: Sequence[str],
    settings: Explaining,
    seed: int,
    workspace: Workspace,
) -> None:
    """Teach `model.explainer` the game, and leave the model on the CPU."""
    if (fitted := workspace.load("explainer")) is None:
        torch.manual_seed(seed)
        model.to(best_device()).eval()
        windows = _chosen_windows(model, game, texts, settings, seed)
        _fit_head(model, _lessons_of(model, game, windows, settings, seed, workspace), settings)
        workspace.save("explainer", fitted := model.explainer.state_dict())
    model.cpu().eval().explainer.load_state_dict(fitted)


def _chosen_windows(
    model: ReviewModel, game: Game, texts: Sequence[str], settings: Explaining, seed: int
) -> list[Window]:
    """Random windows, but up to a third that state a complexity, which few reviews do."""
    order = np.random.default_rng(seed).permutation(len(texts))
    firsts = (
        model.windowing.of_text(texts[index])[0][: settings.max_words]
        for index in order[: settings.texts * _CANDIDATES_PER_TEXT]
    )
    candidates = [window for window in firsts if window]
    stated = game.payoffs(candidates)[:, 1:].sum(axis=1) > 0.5
    favoured = stated & (stated.cumsum() <= settings.texts // 3)
    chosen = np.argsort(~favoured, kind="stable")[: settings.texts]
    return [candidates[index] for index in sorted(chosen)]


@torch.no_grad()
def _lessons_of(
    model: ReviewModel,
    game: Game,
    windows: Sequence[Window],
    settings: Explaining,
    seed: int,
    workspace: Workspace,
) -> list[_Lessons]:
    """The encoders are fixed by now, so their states are computed once."""
    alike = defaultdict(list)
    for window in windows:
        alike[len(window)].append(window)
    lessons = []
    with tqdm(desc="Shapley targets", total=len(windows), unit="text") as bar:
        for words, group in alike.items():
            tokens = 2 * settings.pairs * max(map(window_size, group))
            parts, step = [], max(_LEAST_CHUNK, token_budget(model.device) // tokens)
            for start in range(0, len(group), step):
                chunk = group[start : start + step]
                name = f"shapley-{words}-{start}-{len(chunk)}"
                if (values := workspace.load(name)) is None:
                    random = np.random.default_rng((seed, words, start))
                    workspace.save(name, values := _values(model, game, chunk, settings, random))
                with mixed_precision(model.device):
                    states, logits, _ = model.read(model.inputs(chunk)).explainer_inputs
                parts.append(_Lessons(states.bfloat16(), logits, values.to(model.device)))
                bar.update(len(chunk))
            lessons.append(_Lessons(*map(torch.cat, zip(*parts, strict=True))))
    return lessons


def _values(
    model: ReviewModel,
    game: Game,
    windows: Sequence[Window],
    settings: Explaining,
    random: np.random.Generator,
) -> Tensor:
    """The INT8 graph is the faster on a CPU, and torch on a GPU."""
    if model.device.type == "cpu":
        return torch.tensor(np.array(game.sample(windows, settings.pairs, random))).float()
    with mixed_precision(model.device):
        values = sampled_in_torch(model, game.calibration, windows, settings.pairs, random)
    return torch.tensor(values).float()


def _fit_head(model: ReviewModel, lessons: Sequence[_Lessons], settings: Explaining) -> None:
    """Weighted least squares, whose optimum is the Shapley value however noisy the targets."""
    explainer = model.explainer.train()
    batches = [batch for _ in range(settings.epochs) for batch in _epoch(lessons, settings)]
    optimizer = torch.optim.AdamW(explainer.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, settings.rate, total_steps=len(batches) + 1, pct_start=0.1
    )
    for group, rows in tqdm(batches, "SHAP head"):
        words, logits, values = (column[rows] for column in group)
        shares = explainer(words.float(), logits, torch.ones_like(values[..., 0]).bool())
        # Serving shifts the shares to the right sum, so an error common to all words is free.
        settled = shares + (values - shares).mean(dim=1, keepdim=True)
        squares = (settled - values).square() * _weights(settled.detach())
        (squares.sum() / settings.batch_size).backward()
        torch.nn.utils.clip_grad_norm_(explainer.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


def _epoch(lessons: Sequence[_Lessons], settings: Explaining) -> list[tuple[_Lessons, Tensor]]:
    batches = [
        (group, rows)
        for group in lessons
        for rows in torch.randperm(len(group.words))
        .to(group.words.device)
        .split(settings.batch_size)
    ]
    return [batches[index] for index in torch.randperm(len(batches))]


def _weights(estimates: Tensor) -> Tensor:
    """From the estimates and not the targets, whose sampling noise would bias the fit."""
    sizes, gains = estimates.abs(), estimates.sum(dim=1, keepdim=True).abs()
    # Every review's usefulness is explained; a complexity label only where it wins.
    shown = torch.cat([torch.ones_like(gains[..., :1]), 0.02 + gains[..., 1:]], dim=-1)
    # An error counts against the size of its value, so that small values are ordered well too.
    return shown / (sizes + sizes.mean(dim=1, keepdim=True) / 2 + 0.005) ** 1.5
