"""Sentence vectors from a model's encoders."""

from collections.abc import Sequence

import torch
from torch import Tensor

from reviewlens.schemas.manifest import HeadSpec
from reviewlens.trainer.assembly import from_recipe
from reviewlens.trainer.hardware import best_device, mixed_precision
from reviewlens.trainer.model import ReviewModel
from reviewlens.trainer.recipe import Pretrained, Recipe


def bare_encoder(encoder: Pretrained) -> ReviewModel:
    """A model of one pretrained encoder, whose head is never used."""
    heads = {"usefulness": HeadSpec(encoders=["bare"])}
    recipe = Recipe.model_validate(
        {"encoders": {"bare": encoder}, "heads": heads, "window_tokens": 256}
    )
    return from_recipe(recipe, heads, []).to(best_device())


@torch.no_grad()
def sentence_vectors(model: ReviewModel, texts: Sequence[str]) -> list[Tensor]:
    """For each encoder of a model with one head, a row for each text's first window."""
    model.eval()
    [task] = model.heads
    windows = [model.windowing.of_text(text)[0] for text in texts]
    batches = model.batches(windows)
    with mixed_precision(model.device):
        read = [
            # A `[CLS]` vector is a view that would keep all of its batch's states alive.
            [v.clone() for v in model.read(model.inputs([windows[i] for i in batch])).vectors[task]]
            for batch in batches
        ]
    order = torch.tensor([index for batch in batches for index in batch]).argsort()
    return [torch.cat(parts).float().cpu()[order] for parts in zip(*read, strict=True)]
