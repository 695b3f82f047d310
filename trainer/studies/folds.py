"""A study's reviews, and which of them each fit may learn from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reviewlens.trainer.corpus import LABELS, Corpus, DataError, Example, duplicate_key
from reviewlens.trainer.measures import Labels, labels_of
from reviewlens.trainer.splits import grouped_splits
from reviewlens.trainer.studies.catalogue import Study

EVERY_REVIEW = "all"
# The inner searches have ten folds, and each needs both classes.
_INNER_FOLDS = 10
_MIN_OF_A_CLASS = 2 * _INNER_FOLDS


class Fold(NamedTuple):
    """Row numbers. Weights are fitted on `train` and chosen on `validation`."""

    train: Labels
    validation: Labels
    held_out: Labels


@dataclass(frozen=True)
class Sample:
    """What every system of a study is run on."""

    study: Study
    examples: Sequence[Example]
    labels: Labels
    """Each example's index in the study's two classes."""
    folds: Sequence[Fold]
    spare_texts: Sequence[str]
    """Like reviews that are in no fold, for training that needs no labels."""

    def part(self, rows: Labels) -> list[Example]:
        """The examples in `rows`."""
        return [self.examples[row] for row in rows]

    def texts(self, rows: Labels) -> list[str]:
        """The texts in `rows`."""
        return [example.text for example in self.part(rows)]

    def checksum(self) -> str:
        """Differs when a text, a label or a fold does."""
        return Corpus(
            *(self.part(np.concatenate(p)) for p in zip(*self.folds, strict=True))
        ).checksum


def draw_sample(study: Study, corpus: Corpus, group: str) -> Sample:
    """The reviews of `group` that have one of the study's two labels, divided as its paper does."""
    task, classes = study.task, [LABELS[study.task].index(name) for name in study.classes]

    def of_group(examples: Iterable[Example]) -> list[Example]:
        return [example for example in examples if group in (EVERY_REVIEW, *example.groups)]

    parts = [
        [
            replace(e, labels={task: e.labels[task]})
            for e in of_group(part)
            if e.labels.get(task) in classes
        ]
        for part in (corpus.train, corpus.validation, corpus.test)
    ]
    parts = parts[:1] if study.folds else _without_leaks(parts)
    _check(study, parts, group)
    examples = [example for part in parts for example in part]
    labels = (labels_of(examples, task) == classes[1]).astype(np.int64)
    if study.folds:
        folds = list(_nested([e.text for e in examples], labels, study.folds))
    else:
        folds = [Fold(*np.split(np.arange(len(examples)), np.cumsum([len(p) for p in parts[:2]])))]
    taken = {duplicate_key(example.text) for example in examples}
    spare = [e.text for e in of_group([*corpus.train, *corpus.unlabelled])]
    return Sample(
        study, examples, labels, folds, [t for t in spare if duplicate_key(t) not in taken]
    )


def _nested(texts: Sequence[str], labels: Labels, count: int) -> Iterator[Fold]:
    for rest, held_out in grouped_splits(texts, labels, count):
        train, validation = grouped_splits([texts[i] for i in rest], labels[rest], _INNER_FOLDS)[0]
        yield Fold(rest[train], rest[validation], held_out)


def _without_leaks(parts: Sequence[Sequence[Example]]) -> list[list[Example]]:
    """A text that several parts hold stays in the last of them."""
    last = {duplicate_key(e.text): index for index, part in enumerate(parts) for e in part}
    return [[e for e in part if last[duplicate_key(e.text)] == i] for i, part in enumerate(parts)]


def _check(study: Study, parts: Sequence[Sequence[Example]], group: str) -> None:
    needs = (("training", _MIN_OF_A_CLASS), ("validation", 1), ("test", 1))
    for part, (name, least) in zip(parts, needs, strict=False):
        for label in study.classes:
            index = LABELS[study.task].index(label)
            count = len({duplicate_key(e.text) for e in part if e.labels[study.task] == index})
            if count < least:
                advice = "" if group == EVERY_REVIEW else f", or give --group {EVERY_REVIEW}"
                raise DataError(
                    f"the {name} set has {count} distinct {label!r} reviews in the group "
                    f"{group} and needs {least}; label more{advice}"
                )
