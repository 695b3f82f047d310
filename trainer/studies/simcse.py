"""Unsupervised SimCSE (Gao et al. 2021): a text must find itself again under other dropout."""

from collections.abc import Sequence

import torch
from torch.nn.functional import cross_entropy, normalize
from tqdm import tqdm

from reviewlens.modelkit.windows import window_size
from reviewlens.trainer.corpus import sampled
from reviewlens.trainer.fitting import like_sized_batches
from reviewlens.trainer.hardware import mixed_precision
from reviewlens.trainer.model import ReviewModel
from reviewlens.trainer.studies.catalogue import StudyError

_BATCH_SIZE = 64
_RATE = 3e-5
_TEMPERATURE = 0.05
_MAX_WORDS = 24


def train_simcse(model: ReviewModel, texts: Sequence[str], count: int) -> list[float]:
    """Train the model's one encoder for an epoch on `count` of `texts`; return each step's loss."""
    if len(texts) < 2:
        raise StudyError(
            "SimCSE needs reviews outside the study's folds; add some with no complexity label"
        )
    torch.manual_seed(0)
    windows = [model.windowing.of_text(text)[0][:_MAX_WORDS] for text in sampled(texts, count)]
    [encoder] = model.train().encoders.values()
    optimizer = torch.optim.AdamW(encoder.parameters(), _RATE, fused=True)
    losses = []
    for batch in tqdm(like_sized_batches([*map(window_size, windows)], _BATCH_SIZE, 0), "SimCSE"):
        with mixed_precision(next(model.parameters()).device):
            twice = encoder(model.inputs([windows[index] for index in batch * 2])).sentence
        first, second = normalize(twice.float()).chunk(2)
        itself = torch.arange(len(batch), device=twice.device)
        loss = cross_entropy(first @ second.T / _TEMPERATURE, itself)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses
