"""Soft labels: what large models make of the reviews that a small one will learn from."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from reviewlens.modelkit.bundle import Bundle
from reviewlens.modelkit.verdicts import calibrated
from reviewlens.trainer.assembly import from_bundle, from_recipe
from reviewlens.trainer.calibration import fit_calibration
from reviewlens.trainer.corpus import LABELS, Corpus, DataError, Example, SoftLabel
from reviewlens.trainer.fitting import Fit
from reviewlens.trainer.hardware import best_device, mixed_precision
from reviewlens.trainer.measures import labels_of
from reviewlens.trainer.model import ReviewModel, text_logits
from reviewlens.trainer.recipe import Recipe
from reviewlens.trainer.targets import targets_of
from reviewlens.trainer.workspace import Workspace

_DECIMALS = 1


def soft_labels(
    teachers: Sequence[Recipe | Bundle], corpus: Corpus, checkpoints: Path
) -> dict[str, SoftLabel]:
    """By review id, the mean of the teachers' calibrated log-odds. Recipes are trained first."""
    pupils = [*corpus.train, *corpus.unlabelled]
    ids = [example.review_id for example in pupils if example.review_id]
    if len(set(ids)) < len(pupils):
        raise DataError("each review needs a review_id of its own, to find its soft label by")
    opinions, workspaces = [], []
    for place, teacher in enumerate(teachers):
        if isinstance(teacher, Recipe):
            # So that a recipe named twice makes two models.
            teacher = teacher.model_copy(update={"seed": teacher.seed + place})
        known_as = teacher.manifest.version if isinstance(teacher, Bundle) else repr(teacher)
        workspaces.append(workspace := Workspace(checkpoints, known_as, corpus.checksum))
        if (opinion := workspace.load("opinion")) is None:
            opinion = log_odds(trained(teacher, corpus, workspace), pupils, corpus.validation)
            workspace.save("opinion", opinion)
        opinions.append(opinion)
    for workspace in {workspace.folder: workspace for workspace in workspaces}.values():
        workspace.remove()
    return pooled(ids, opinions)


def trained(teacher: Recipe | Bundle, corpus: Corpus, workspace: Workspace) -> ReviewModel:
    """A bundle's model, or a recipe's classifiers fitted on the labelled reviews."""
    if isinstance(teacher, Bundle):
        return from_bundle(teacher)
    model = from_recipe(teacher, corpus.outputs, corpus.known_texts)
    texts, targets = [e.text for e in corpus.train], targets_of(corpus.train, model.outputs)
    Fit(model, texts, targets, teacher.training, teacher.seed).run(corpus.validation, workspace)
    return model


def log_odds(
    model: ReviewModel, pupils: Sequence[Example], validation: Sequence[Example]
) -> dict[str, Tensor]:
    """For each output a row for each of `pupils`, calibrated on `validation`."""
    texts = [example.text for example in (*validation, *pupils)]
    with mixed_precision(best_device()):
        logits = text_logits(texts, model.windowing, model.to(best_device()).logits)
    odds = {}
    for output, rows in logits.items():
        held_out, asked = np.split(rows, [len(validation)])
        asked = calibrated(asked, fit_calibration(held_out, labels_of(validation, output), None))
        odds[output] = torch.tensor(asked[:, 1:] - asked[:, :1])
    return odds


def pooled(ids: Sequence[str], opinions: Sequence[Mapping[str, Tensor]]) -> dict[str, SoftLabel]:
    """Each output's mean over the teachers that have it."""
    means = {
        output: torch.stack(given).mean(dim=0).numpy().round(_DECIMALS).tolist()
        for output in LABELS
        if (given := [opinion[output] for opinion in opinions if output in opinion])
    }
    return {
        review_id: {output: rows[at] for output, rows in means.items()}
        for at, review_id in enumerate(ids)
    }
