"""The checks that need nothing but the labels and their texts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from sklearn.pipeline import make_pipeline
from tqdm import tqdm

from reviewlens.trainer.audit.findings import Agreement, Findings, Suspect
from reviewlens.trainer.baseline import tfidf_classifier, tfidf_features
from reviewlens.trainer.corpus import (
    LABELS,
    MIN_EXAMPLES,
    DataError,
    Example,
    duplicate_key,
    sampled,
)
from reviewlens.trainer.measures import labels_of, macro_f1
from reviewlens.trainer.splits import grouped_splits
from reviewlens.trainer.terms import class_terms

# Labelled reviews by their place, such as `train.csv, row 7`.
Placed = Mapping[str, Example]

_FOLDS = 5
_EXPLAINED_TEXTS = 1500


def by_class(examples: Placed, task: str) -> dict[str, list[Example]]:
    """The classes that occur. Raises `DataError` unless a model can tell them apart."""
    classes = {
        label: members
        for index, label in enumerate(LABELS[task])
        if (members := [e for e in examples.values() if e.labels[task] == index])
    }
    if len(classes) < 2:
        raise DataError(
            f"every {task} label is {next(iter(classes))!r}; an audit needs two classes"
        )
    for label, members in classes.items():
        if (count := len({duplicate_key(e.text) for e in members})) < MIN_EXAMPLES:
            raise DataError(
                f"{count} distinct reviews have {task} {label!r} and an audit needs "
                f"{MIN_EXAMPLES}; label more, or leave that task out with --task"
            )
    return classes


def agreement(first: Placed, second: Placed, task: str) -> Agreement:
    """Cohen's kappa between two labellings of the same rows."""
    if not (shared := [place for place in first if place in second]):
        raise DataError(f"no row has both {task} labels; check the name of the second column")
    pair = [labels_of([side[place] for place in shared], task) for side in (first, second)]
    return Agreement(
        kappa=cohen_kappa_score(*pair) if len(np.unique(pair)) > 1 else None,
        labels=list(LABELS[task]),
        counts=confusion_matrix(*pair, labels=range(len(LABELS[task]))).tolist(),
    )


def examine(placed: Placed, classes: Mapping[str, Sequence[Example]], task: str) -> Findings:
    """What TF-IDF learns from the labels, and which it disputes. `classes` is from `by_class`."""
    names, places, examples = list(classes), list(placed), list(placed.values())
    texts = [example.text for example in examples]
    labels = np.unique(labels_of(examples, task), return_inverse=True)[1]
    features = tfidf_features()
    rows = features.fit_transform(texts)
    unseen = np.zeros((len(examples), len(names)))
    for fitted, held_out in tqdm(grouped_splits(texts, labels, _FOLDS), task, unit="fold"):
        model = tfidf_classifier().fit(rows[fitted], labels[fitted])
        unseen[held_out] = model.predict_proba(rows[held_out])
    predicted = unseen.argmax(axis=1)
    suspects = [
        Suspect(
            place=places[row],
            text=texts[row],
            label=names[labels[row]],
            likelier=names[predicted[row]],
            probability=unseen[row].max(),
        )
        for row in unseen[np.arange(len(labels)), labels].argsort(kind="stable")
        if predicted[row] != labels[row]
    ]
    predict = make_pipeline(features, tfidf_classifier().fit(rows, labels)).predict_proba
    return Findings(
        counts={label: len(members) for label, members in classes.items()},
        learnt_f1=macro_f1(labels, predicted),
        suspects=suspects,
        conflicts=_conflicts(placed, task),
        terms=class_terms(predict, names, _balanced_texts(classes), _EXPLAINED_TEXTS),
    )


def drawn(examples: Sequence[Example], limit: int) -> list[str]:
    """The texts of at most `limit` examples, the same ones each time."""
    return sampled([example.text for example in examples], limit)


def _balanced_texts(classes: Mapping[str, Sequence[Example]]) -> list[str]:
    return [
        t for members in classes.values() for t in drawn(members, _EXPLAINED_TEXTS // len(classes))
    ]


def _conflicts(placed: Placed, task: str) -> list[list[str]]:
    repeats = defaultdict(list)
    for place, example in placed.items():
        repeats[duplicate_key(example.text)].append(place)
    return [
        places
        for places in repeats.values()
        if len({placed[place].labels[task] for place in places}) > 1
    ]
