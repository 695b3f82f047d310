"""Soft labels: what large models make of the reviews that a small one will learn from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from reviewlens.modelkit.bundle import Bundle
from reviewlens.modelkit.verdicts import calibrated
from reviewlens.trainer.assembly import from_bundle, from_recipe
from reviewlens.trainer.calibration import fit_calibration
from reviewlens.trainer.corpus import Corpus, DataError, SoftLabel
from reviewlens.trainer.fitting import Fit
from reviewlens.trainer.hardware import best_device, mixed_precision
from reviewlens.trainer.measures import labels_of
from reviewlens.trainer.model import ReviewModel, text_logits
from reviewlens.trainer.recipe import Recipe
from reviewlens.trainer.targets import targets_of
from reviewlens.trainer.workspace import Workspace

_DECIMALS = 1

# One teacher's soft labels, by review id.
Opinion = dict[str, SoftLabel]


def soft_labels(teachers: Sequence[Recipe | Bundle], corpus: Corpus, checkpoints: Path) -> Opinion:
    """The mean of the teachers' opinions. Recipes are trained first."""
    pupils = [*corpus.train, *corpus.unlabelled]
    if len({example.review_id for example in pupils} - {None}) < len(pupils):
        raise DataError("each review needs a review_id of its own, to find its soft label by")
    opinions, workspaces = [], []
    for place, teacher in enumerate(teachers):
        if isinstance(teacher, Recipe):
            # So that a recipe named twice makes two models.
            teacher = teacher.model_copy(update={"seed": teacher.seed + place})
        about = teacher.manifest if isinstance(teacher, Bundle) else teacher
        workspace = Workspace(checkpoints, str(place), about.model_dump_json(), corpus.checksum)
        workspaces.append(workspace)
        if (given := workspace.load("opinion")) is None:
            known = corpus.in_languages(about.languages) if about.languages else corpus
            given = opinion(_trained(teacher, known, workspace), known)
            workspace.save("opinion", given)
        opinions.append(given)
    for workspace in workspaces:
        workspace.remove()
    return pooled(opinions)


def _trained(teacher: Recipe | Bundle, corpus: Corpus, workspace: Workspace) -> ReviewModel:
    corpus.check()
    if isinstance(teacher, Bundle):
        return from_bundle(teacher)
    model = from_recipe(teacher, corpus.outputs, corpus.known_texts)
    texts, targets = [e.text for e in corpus.train], targets_of(corpus.train, model.outputs)
    Fit(model, texts, targets, teacher.training, teacher.seed).run(corpus.validation, workspace)
    return model


def opinion(model: ReviewModel, corpus: Corpus) -> Opinion:
    """Log-odds for the training and the unlabelled reviews, calibrated on the validation set."""
    validation, pupils = corpus.validation, [*corpus.train, *corpus.unlabelled]
    texts = [example.text for example in (*validation, *pupils)]
    with mixed_precision(best_device()):
        logits = text_logits(texts, model.windowing, model.to(best_device()).logits)
    odds = {}
    for output, rows in logits.items():
        held_out, asked = np.split(rows, [len(validation)])
        asked = calibrated(asked, fit_calibration(held_out, labels_of(validation, output), None))
        odds[output] = (asked[:, 1:] - asked[:, :1]).tolist()
    return {
        str(example.review_id): {output: rows[at] for output, rows in odds.items()}
        for at, example in enumerate(pupils)
    }


def pooled(opinions: Iterable[Opinion]) -> Opinion:
    """For each review and output, the mean over the teachers that judged it."""
    said = defaultdict[str, defaultdict[str, list[Sequence[float]]]](lambda: defaultdict(list))
    for given in opinions:
        for review_id, soft_label in given.items():
            for output, odds in soft_label.items():
                said[review_id][output].append(odds)
    return {
        review_id: {
            output: np.mean(rows, axis=0).round(_DECIMALS).tolist() for output, rows in by.items()
        }
        for review_id, by in said.items()
    }
