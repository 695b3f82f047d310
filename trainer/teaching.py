"""Soft labels: what large models make of the reviews that a small one will learn from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from reviewlens.modelkit.bundle import Bundle
from reviewlens.modelkit.scorer import Scorer
from reviewlens.modelkit.verdicts import Floats, calibrated
from reviewlens.schemas.manifest import Calibration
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


@contextmanager
def soft_labels(
    teachers: Sequence[Recipe | Bundle], corpus: Corpus, checkpoints: Path
) -> Iterator[Opinion]:
    """The mean of the teachers' opinions. Their checkpoints are kept until the block ends well."""
    if len({example.review_id for example in corpus.pupils} - {None}) < len(corpus.pupils):
        raise DataError("each review needs a review_id of its own, to find its soft label by")
    data = corpus.checksum, repr([(e.review_id, e.groups) for e in corpus.pupils])
    opinions, workspaces = [], []
    for place, teacher in enumerate(teachers):
        about = teacher.manifest if isinstance(teacher, Bundle) else teacher
        workspace = Workspace(checkpoints, str(place), about.model_dump_json(), *data)
        workspaces.append(workspace)
        if (given := workspace.load("opinion")) is None:
            known = corpus.in_languages(about.languages) if about.languages else corpus
            known.check()
            if isinstance(teacher, Bundle):
                given = _opinion(partial(_asked, teacher), known, teacher.manifest.calibration)
            else:
                given = _opinion(partial(_said, _trained(teacher, known, workspace)), known, {})
            workspace.save("opinion", given)
        opinions.append(given)
    yield pooled(opinions)
    for workspace in workspaces:
        workspace.remove()


def _trained(teacher: Recipe, corpus: Corpus, workspace: Workspace) -> ReviewModel:
    model = from_recipe(teacher, corpus.outputs, corpus.known_texts)
    texts, targets = [e.text for e in corpus.train], targets_of(corpus.train, model.outputs)
    Fit(model, texts, targets, teacher.training, teacher.seed).run(corpus.validation, workspace)
    return model


def _said(model: ReviewModel, texts: Sequence[str]) -> dict[str, Floats]:
    with mixed_precision(best_device()):
        return text_logits(texts, model.windowing, model.to(best_device()).logits)


def _asked(bundle: Bundle, texts: Sequence[str]) -> dict[str, Floats]:
    """The INT8 graph is the faster on a CPU, and torch on a GPU."""
    if best_device().type != "cpu":
        return _said(from_bundle(bundle), texts)
    with Scorer.load(bundle.folder) as scorer:
        return text_logits(texts, scorer.windowing, scorer.network.logits)


def _opinion(
    judge: Callable[[Sequence[str]], dict[str, Floats]],
    corpus: Corpus,
    priors: Mapping[Any, Calibration],
) -> Opinion:
    """Log-odds for the training and the unlabelled reviews, calibrated on the validation set."""
    validation, pupils = corpus.validation, corpus.pupils
    logits = judge([example.text for example in (*validation, *pupils)])
    odds = {}
    for output, rows in logits.items():
        held_out, asked = np.split(rows, [len(validation)])
        fitted = fit_calibration(held_out, labels_of(validation, output), priors.get(output))
        asked = calibrated(asked, fitted)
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
