"""A recipe on one fold, and what the model that it makes goes by."""

from collections.abc import Callable, Sequence

import torch
from scipy.special import softmax
from sklearn.decomposition import PCA

from reviewlens.modelkit.verdicts import Floats
from reviewlens.trainer.assembly import from_recipe
from reviewlens.trainer.corpus import LABELS
from reviewlens.trainer.fitting import Fit
from reviewlens.trainer.hardware import best_device, mixed_precision
from reviewlens.trainer.model import ReviewModel, text_logits
from reviewlens.trainer.recipe import Recipe
from reviewlens.trainer.studies.catalogue import Study
from reviewlens.trainer.studies.folds import Fold, Sample
from reviewlens.trainer.studies.results import Insight, Outcome
from reviewlens.trainer.targets import targets_of
from reviewlens.trainer.terms import class_terms
from reviewlens.trainer.vectors import sentence_vectors
from reviewlens.trainer.workspace import Workspace

_EXPLAINED_TEXTS = 400


def fine_tune(recipe: Recipe, sample: Sample, fold: Fold, workspace: Workspace) -> Outcome:
    """Fit fresh weights, and score the held-out reviews with the best validation epoch's."""
    study, texts = sample.study, sample.texts(fold.train)
    model = from_recipe(recipe, [study.task], texts)
    targets = targets_of(sample.part(fold.train), model.outputs)
    history = Fit(model, texts, targets, recipe.training, recipe.seed).run(
        sample.part(fold.validation), workspace
    )
    model.to(best_device())

    def predict(texts: Sequence[str]) -> Floats:
        with mixed_precision(best_device()):
            logits = text_logits(texts, model.windowing, model.logits)[study.task]
        probabilities: Floats = softmax(logits[:, _columns(study)], axis=1)
        return probabilities

    held_out = sample.texts(fold.held_out)
    return Outcome(
        scores=predict(held_out)[:, 1].tolist(),
        history=history,
        insight=_insight(model, study, held_out, predict) if study.explained else None,
    )


def _columns(study: Study) -> list[int]:
    return [LABELS[study.task].index(name) for name in study.classes]


@torch.no_grad()
def _insight(
    model: ReviewModel,
    study: Study,
    texts: Sequence[str],
    predict: Callable[[Sequence[str]], Floats],
) -> Insight:
    terms = class_terms(predict, study.classes, texts, _EXPLAINED_TEXTS)
    vectors = sentence_vectors(model, texts)
    fusion = model.cpu().get_submodule(f"heads.{study.task}.fusion")
    fused = fusion(vectors)
    # The paper compares the classifier's weights, which stay near their random start and so give
    # even shares. This asks how far the log-odds move when an encoder says the same of every text.
    effects = {}
    for index, name in enumerate(model.architecture.heads[study.task].encoders):
        muted = [v.mean(dim=0).expand_as(v) if i == index else v for i, v in enumerate(vectors)]
        classifier = model.classifiers[study.task]
        moved = (classifier(fused) - classifier(fusion(muted)))[:, _columns(study)]
        effects[name] = moved.diff().abs().mean().item()
    return Insight(
        terms=terms,
        points=PCA(2, random_state=0).fit_transform(fused.double().numpy()).round(1).tolist(),
        shares={name: effect / sum(effects.values()) for name, effect in effects.items()},
    )
