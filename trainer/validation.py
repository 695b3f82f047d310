"""Judging a bundle on the test reviews, through the scorer that will serve it."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.metrics import confusion_matrix
from tqdm import tqdm

from reviewlens.modelkit.scorer import Scorer
from reviewlens.modelkit.verdicts import Floats
from reviewlens.schemas.results import Result, Task
from reviewlens.schemas.validation import Gate, Subset, TaskFigures, Validation
from reviewlens.trainer import gates
from reviewlens.trainer.baseline import tfidf_probabilities
from reviewlens.trainer.corpus import LABELS, Corpus, DataError, Example, labelled
from reviewlens.trainer.measures import NO_LABEL, Labels, labels_of, macro_f1, reliability
from reviewlens.trainer.recipe import Gates

_SCORED_ALONE = 1000
_LEAST_SUBSET = 50


def validate(scorer: Scorer, corpus: Corpus, against: Scorer | None = None) -> Validation:
    """Run every gate, with the limits of the bundle's own recipe."""
    limits = Gates.model_validate(scorer.manifest.recipe.get("gates", {}))
    tasks = list(scorer.manifest.calibration)
    if not any(labelled(corpus.test, task) for task in tasks):
        raise DataError(f"no test review has a label for {' or '.join(tasks)}")
    texts = [example.text for example in corpus.test]
    results = scorer.score(texts)
    outcome = gates.batch_gates(scorer, texts[:_SCORED_ALONE], results[:_SCORED_ALONE], limits)
    figures = {}
    for task in tqdm(tasks, "Gates", unit="task"):
        compared = gates.shap_values(scorer, task, texts, limits)
        if compared:
            outcome.append(gates.shap_gate(task, compared, limits))
        if test := labelled(corpus.test, task):
            own = [r for r, e in zip(results, corpus.test, strict=True) if task in e.labels]
            rivals = _rivals(task, corpus.train, [example.text for example in test], against)
            accuracy_gates, figures[task] = _accuracy(task, test, own, rivals, compared, limits)
            outcome += accuracy_gates
    return Validation(model=scorer.model, gates=outcome, tasks=figures)


def _rivals(
    task: Task, train: Sequence[Example], texts: Sequence[str], against: Scorer | None
) -> dict[str, Labels]:
    rivals = {"tfidf": tfidf_probabilities(train, texts, task).argmax(axis=1)}
    if against and task in against.manifest.calibration:
        rivals["against"] = gates.predictions(against.score(texts), task)
    return rivals


def _accuracy(
    task: Task,
    test: Sequence[Example],
    results: Sequence[Result],
    rivals: Mapping[str, Labels],
    compared: Sequence[Floats],
    limits: Gates,
) -> tuple[list[Gate], TaskFigures]:
    labels, ours = labels_of(test, task), gates.predictions(results, task)
    if (ours == NO_LABEL).all():
        raise DataError("no test review is in a language of the bundle")
    confidence, correct = gates.confidences(results, task), (ours == labels)[ours != NO_LABEL]
    outcome = [
        gates.calibration_gate(task, confidence, correct, limits),
        *(
            gates.rival_gate(task, name, labels, ours, them, limits)
            for name, them in rivals.items()
        ),
    ]
    sizes = Counter(group for example in test for group in example.groups)
    subsets = {"all": np.ones(len(test), bool)} | {
        group: np.array([group in example.groups for example in test])
        for group in sorted(sizes)
        if _LEAST_SUBSET <= sizes[group] < len(test)
    }
    return outcome, TaskFigures(
        labels=list(LABELS[task]),
        subsets=[
            Subset(
                name=name,
                reviews=rows.sum(),
                f1=macro_f1(labels[rows], ours[rows]),
                rivals={
                    rival: macro_f1(labels[rows], them[rows]) for rival, them in rivals.items()
                },
            )
            for name, rows in subsets.items()
        ],
        confusion=confusion_matrix(labels, ours, labels=range(len(LABELS[task]))).tolist(),
        reliability=reliability(confidence, correct).tolist(),
        shap_pairs=[pair for values in compared for pair in values.round(4).tolist()],
    )
