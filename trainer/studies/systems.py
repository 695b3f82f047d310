"""From an entry of the catalogue to the function that fits it on a fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.preprocessing import StandardScaler

from reviewlens.trainer.baseline import tfidf_probabilities
from reviewlens.trainer.corpus import LABELS
from reviewlens.trainer.studies.budget import Budget
from reviewlens.trainer.studies.catalogue import FineTuned, Frozen, System
from reviewlens.trainer.studies.fine_tuning import fine_tune
from reviewlens.trainer.studies.folds import Fold, Sample
from reviewlens.trainer.studies.networks import fit_network
from reviewlens.trainer.studies.results import Outcome
from reviewlens.trainer.studies.searches import logistic, svm
from reviewlens.trainer.studies.simcse import train_simcse
from reviewlens.trainer.vectors import bare_encoder, sentence_vectors
from reviewlens.trainer.workspace import Workspace


@dataclass(frozen=True)
class Plan:
    """A system as it will be run."""

    fit: Callable[[Sample, Fold, Workspace], Outcome]
    settings: dict[str, Any]
    departures: list[str]


def plan(system: System, budget: Budget, cache: Path) -> Plan:
    """`cache` keeps the sentence vectors, which several systems and every fold share."""
    if isinstance(system, FineTuned):
        recipe, departures = budget.recipe(system.load())
        if system.rate:
            training = recipe.training.model_copy(update={"transformer_rate": system.rate})
            recipe = recipe.model_copy(update={"training": training})
        settings = recipe.model_dump(mode="json", exclude_unset=True)
        return Plan(partial(fine_tune, recipe), settings, departures)
    if isinstance(system, Frozen):
        encoder, departures = budget.encoder(system.encoder)
        system = system.model_copy(update={"encoder": encoder})
        settings = system.model_dump(
            include={"encoder", "classifier", "simcse_texts"}, exclude_unset=True
        )
        return Plan(partial(_frozen, system, cache), settings, departures)
    return Plan(_tfidf, {}, [])


def _tfidf(sample: Sample, fold: Fold, _: Workspace) -> Outcome:
    task, classes = sample.study.task, sample.study.classes
    rows = tfidf_probabilities(sample.part(fold.train), sample.texts(fold.held_out), task)
    column = sorted(classes, key=LABELS[task].index).index(classes[1])
    return Outcome(scores=rows[:, column].tolist())


def _frozen(system: Frozen, cache: Path, sample: Sample, fold: Fold, _: Workspace) -> Outcome:
    identity = system.model_dump_json(include={"encoder", "simcse_texts"})
    store = Workspace(cache, identity, sample.checksum())
    if (encoded := store.load("vectors")) is None:
        model = bare_encoder(system.encoder)
        if system.simcse_texts:
            train_simcse(model, sample.spare_texts, system.simcse_texts)
        [encoded] = sentence_vectors(model, [example.text for example in sample.examples])
        store.save("vectors", encoded)
    raw = encoded.double().numpy()
    vectors = StandardScaler().fit(raw[fold.train]).transform(raw)
    searches = {"logistic": logistic, "svm": svm}
    return searches.get(system.classifier, partial(fit_network, system.classifier))(
        vectors, sample, fold
    )
