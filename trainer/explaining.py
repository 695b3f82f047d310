"""Fitting the SHAP head on cheap, noisy, unbiased Shapley values of the served model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from reviewlens.modelkit.feeds import by_token_budget
from reviewlens.modelkit.shapley import Game
from reviewlens.modelkit.windows import Window, window_size
from reviewlens.trainer.fitting import like_sized_batches
from reviewlens.trainer.hardware import mixed_precision
from reviewlens.trainer.model import TOKEN_BUDGET, ReviewModel
from reviewlens.trainer.recipe import Explaining
from reviewlens.trainer.workspace import Workspace

_CHUNK = 250
_BATCH_SIZE = 32
_CANDIDATES_PER_TEXT = 3


class _Lesson(NamedTuple):
    words: Tensor
    logits: Tensor
    values: Tensor
    weights: Tensor
    """How much each game matters for this window."""


def fit_explainer(
    model: ReviewModel,
    game: Game,
    texts: Sequence[str],
    settings: Explaining,
    seed: int,
    workspace: Workspace,
) -> None:
    """Teach `model.explainer` the game, which is played on the exported graph."""
    torch.manual_seed(seed)
    windows = _chosen_windows(model, game, texts, settings, seed)
    values: list[Tensor] = []
    with tqdm(desc="Shapley targets", total=len(windows), unit="text") as bar:
        for start in range(0, len(windows), _CHUNK):
            chunk, name = windows[start : start + _CHUNK], f"shapley-{start}"
            if (sampled := workspace.load(name)) is None:
                random = np.random.default_rng((seed, start))
                sampled = [
                    torch.tensor(v).float() for v in game.sample(chunk, settings.pairs, random)
                ]
                workspace.save(name, sampled)
            values += sampled
            bar.update(len(chunk))
    _fit(model, _lessons(model, windows, values), settings, seed)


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
def _lessons(
    model: ReviewModel, windows: Sequence[Window], values: Sequence[Tensor]
) -> list[_Lesson]:
    """The encoders are fixed by now, so their states are computed once."""
    model.eval()
    lessons = []
    batches = list(by_token_budget([window_size(window) for window in windows], TOKEN_BUDGET))
    for batch in tqdm(batches, "Hidden states"):
        with mixed_precision(torch.device("cpu")):
            reading = model.read(model.inputs([windows[index] for index in batch]))
        words, logits, _ = reading.explainer_inputs
        for row, index in enumerate(batch):
            states = words[row, : len(windows[index])].to(torch.bfloat16, copy=True)
            lessons.append(_Lesson(states, logits[row], values[index], _weights(values[index])))
    return lessons


def _weights(values: Tensor) -> Tensor:
    """From the gains over the empty text, which carry no sampling noise and so add no bias."""
    gains = values.sum(dim=0).abs()
    # Every review's usefulness is explained, however small its values; a complexity label is
    # explained only where it wins.
    return torch.cat([1 / (0.15 + gains[:1]), 0.05 + gains[1:]])


def _fit(model: ReviewModel, lessons: Sequence[_Lesson], settings: Explaining, seed: int) -> None:
    explainer = model.explainer.train()
    sizes = [len(lesson.words) for lesson in lessons]
    batches = [
        batch
        for epoch in range(settings.epochs)
        for batch in like_sized_batches(sizes, _BATCH_SIZE, (seed, epoch))
    ]
    optimizer = torch.optim.AdamW(explainer.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, settings.rate, total_steps=len(batches) + 1, pct_start=0.1
    )
    for batch in tqdm(batches, "SHAP head"):
        columns = zip(*(lessons[index] for index in batch), strict=True)
        words, logits, values, weights = (pad_sequence(list(c), batch_first=True) for c in columns)
        counts = torch.tensor([sizes[index] for index in batch])[:, None]
        present = torch.arange(words.shape[1]) < counts
        errors = (explainer(words.float(), logits, present) - values) * present[..., None]
        # Serving shifts the shares to the right sum, so an error common to all words is free.
        squares = errors.square().sum(dim=1) - errors.sum(dim=1).square() / counts
        (squares * weights).mean().backward()
        torch.nn.utils.clip_grad_norm_(explainer.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    explainer.eval()
