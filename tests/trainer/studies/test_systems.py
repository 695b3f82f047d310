from dataclasses import replace

import numpy as np
import pytest

from reviewlens.trainer.recipe import Pretrained
from reviewlens.trainer.studies.budget import Budget
from reviewlens.trainer.studies.catalogue import FineTuned, load_study
from reviewlens.trainer.studies.networks import fit_network, knn_edges
from reviewlens.trainer.studies.searches import logistic, svm
from reviewlens.trainer.studies.simcse import train_simcse
from reviewlens.trainer.studies.systems import plan
from reviewlens.trainer.vectors import bare_encoder, sentence_vectors

CLASSIFIERS = {"logistic": logistic, "svm": svm} | {
    kind: lambda *inputs, kind=kind: fit_network(kind, *inputs)
    for kind in ("mlp", "gcn", "graph_transformer")
}


@pytest.fixture(scope="module")
def vectors(sample):
    noise = np.random.default_rng(0).normal(size=(len(sample.labels), 8))
    return noise + 2 * (2 * sample.labels[:, None] - 1)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_classifier_learns_without_the_held_out_labels(kind, sample, vectors):
    fold = sample.folds[0]
    flipped = sample.labels.copy()
    flipped[fold.held_out] ^= 1
    scores = CLASSIFIERS[kind](vectors, replace(sample, labels=flipped), fold).scores
    assert np.mean((np.array(scores) > 0.5) == sample.labels[fold.held_out]) > 0.9
    assert scores == CLASSIFIERS[kind](vectors, sample, fold).scores


def test_the_graph_gives_every_review_ten_training_neighbours(sample, vectors):
    sources, targets = knn_edges(vectors, sample.folds[0]).numpy()
    assert set(sources) <= set(sample.folds[0].train)
    assert np.bincount(targets).tolist() == [10] * len(vectors)
    assert (sources != targets).all()


def test_sentence_vectors_come_in_the_order_of_their_texts(tiny_encoder):
    model = bare_encoder(Pretrained(pretrained=str(tiny_encoder), pooling="mean"))
    texts = ["Great", "The battery lasts 9 hours. Setup is easy", "Love it"]
    [together] = sentence_vectors(model, texts)
    for text, row in zip(texts, together, strict=True):
        assert row.numpy() == pytest.approx(sentence_vectors(model, [text])[0][0].numpy(), abs=0.05)


def test_simcse_spreads_texts_apart(tiny_encoder, sample):
    model = bare_encoder(Pretrained(pretrained=str(tiny_encoder), pooling="mean"))

    def likeness():
        return sentence_vectors(model, sample.texts(sample.folds[0].train))[0].corrcoef().mean()

    before = likeness()
    train_simcse(model, sample.spare_texts * 4, 640)
    assert likeness() < before


@pytest.mark.parametrize("task", ["usefulness", "complexity"])
def test_every_recipe_of_a_study_trains_its_task(task):
    recipes = [s.load() for s in load_study(task).systems.values() if isinstance(s, FineTuned)]
    assert {head for recipe in recipes for head in recipe.heads} == {task}


def test_a_plan_owns_up_to_each_departure(tmp_path):
    budget = Budget(2, True, {"dbmdz/bert-base-turkish-cased": "some/other"})
    systems = load_study("usefulness").systems
    fusion, frozen = (plan(systems[name], budget, tmp_path) for name in ("concat", "bert-lr"))
    swap = "other for bert-base-turkish-cased"
    assert fusion.departures == [swap, "2 of 5 epochs", "token embeddings frozen"]
    assert fusion.settings["encoders"]["bert"]["pretrained"] == "some/other"
    assert fusion.settings["training"]["epochs"] == 2
    assert frozen.departures == [swap]
    assert plan(systems["concat"], Budget(epochs=5), tmp_path).departures == []


def test_a_point_of_the_sweep_has_its_own_rate(tmp_path):
    planned = plan(load_study("complexity").systems["rate-2e-4"], Budget(), tmp_path)
    assert planned.settings["training"]["transformer_rate"] == 2e-4
