"""Sentence vectors from a model's encoders."""

from collections.abc import Sequence

import torch
from torch import Tensor

from reviewlens.modelkit.feeds import by_token_budget
from reviewlens.modelkit.windows import window_size
from reviewlens.schemas.manifest import HeadSpec
from reviewlens.trainer.assembly import from_recipe
from reviewlens.trainer.hardware import best_device, mixed_precision
from reviewlens.trainer.model import TOKEN_BUDGET, ReviewModel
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
    batches = list(by_token_budget([window_size(window) for window in windows], TOKEN_BUDGET))
    with mixed_precision(next(model.parameters()).device):
        read = [
            # A `[CLS]` vector is a view that would keep all of its batch's states alive.
            [v.clone() for v in model.read(model.inputs([windows[i] for i in batch])).vectors[task]]
            for batch in batches
        ]
    order = torch.tensor([index for batch in batches for index in batch]).argsort()
    return [torch.cat(parts).float().cpu()[order] for parts in zip(*read, strict=True)]
