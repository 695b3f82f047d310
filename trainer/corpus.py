"""Labelled reviews, and their division into training, validation and test sets."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reviewlens.modelkit.words import fold, split_words
from reviewlens.schemas.errors import ReviewlensError
from reviewlens.schemas.results import APPRAISALS, COMPLEXITY_LABELS, USEFULNESS_LABELS

# The model's outputs: the two tasks, and the appraisal that goes with a stated complexity.
LABELS: dict[str, tuple[str, ...]] = {
    "usefulness": USEFULNESS_LABELS,
    "complexity": COMPLEXITY_LABELS,
    "appraisal": APPRAISALS,
}
MIN_EXAMPLES = 10
_HELD_OUT_PERCENT = 15
_SAMPLED_TEXTS = 10_000

# For some outputs, the log-odds of each label after the first against the first.
SoftLabel = Mapping[str, Sequence[float]]


class DataError(ReviewlensError):
    """The labelled reviews cannot make or judge a model."""


@dataclass(frozen=True, slots=True)
class Example:
    """A review's text and what is known about it."""

    text: str
    labels: Mapping[str, int] = field(default_factory=dict)
    """For each output that has a label, its index in `LABELS`."""
    groups: tuple[str, ...] = ()
    """The subsets that figures are also given for, such as `language=tr`."""
    review_id: str | None = None
    soft_label: SoftLabel = field(default_factory=dict)
    """What a larger model made of the text."""


@dataclass(frozen=True)
class Corpus:
    """Weights are fitted on `train` and chosen on `validation`; `test` only judges them."""

    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]
    unlabelled: Sequence[Example] = ()

    @classmethod
    def split(cls, examples: Iterable[Example]) -> "Corpus":
        """Divide by a hash of the text. Repeats stay together, and a review stays in its set when
        the file grows, so an older bundle is never judged on what it was trained on."""
        parts: tuple[list[Example], ...] = ([], [], [], [])
        train, validation, test, unlabelled = parts
        for example in examples:
            digest = hashlib.sha256(duplicate_key(example.text).encode()).digest()
            lot = int.from_bytes(digest[:8]) % 100 // _HELD_OUT_PERCENT
            if example.labels:
                {0: test, 1: validation}.get(lot, train).append(example)
            elif lot > 1:
                unlabelled.append(example)
        return cls(*parts)

    def in_languages(self, codes: Iterable[str]) -> "Corpus":
        """Less the reviews whose `language` column names another."""
        wanted = {f"language={code}" for code in codes}

        def suits(example: Example) -> bool:
            return {group for group in example.groups if group.startswith("language=")} <= wanted

        parts = (self.train, self.validation, self.test, self.unlabelled)
        return Corpus(*(list(filter(suits, part)) for part in parts))

    def taught(self, soft_labels: Mapping[str, SoftLabel]) -> "Corpus":
        """With `soft_labels`, by review id, on the training and the unlabelled reviews."""
        train, unlabelled = (
            [replace(e, soft_label=soft_labels.get(e.review_id or "", {})) for e in part]
            for part in (self.train, self.unlabelled)
        )
        if not any(example.soft_label for example in (*train, *unlabelled)):
            raise DataError("no review_id of the soft labels is that of a review to train on")
        return replace(self, train=train, unlabelled=unlabelled)

    @property
    def pupils(self) -> list[Example]:
        """The reviews that may have a soft label."""
        return [*self.train, *self.unlabelled]

    @property
    def lessons(self) -> list[Example]:
        """The reviews that weights are fitted on: those with a label or a soft label."""
        return [*self.train, *(example for example in self.unlabelled if example.soft_label)]

    @property
    def known_texts(self) -> list[str]:
        """Every text that training may look at."""
        return [example.text for example in (*self.train, *self.validation, *self.unlabelled)]

    @property
    def outputs(self) -> list[str]:
        """The keys of `LABELS` that the training set has labels for."""
        return [name for name in LABELS if any(name in e.labels for e in self.train)]

    @cached_property
    def checksum(self) -> str:
        """A SHA-256 of every text and label, whatever the format of their files."""
        digest = hashlib.sha256()
        for part in (self.train, self.validation, self.test, self.unlabelled):
            digest.update(json.dumps([(e.text, e.labels) for e in part], sort_keys=True).encode())
        for example in self.pupils:
            if example.soft_label:
                digest.update(json.dumps([example.text, example.soft_label]).encode())
        return digest.hexdigest()

    def check(self) -> None:
        """Raise `DataError` unless each labelled output can be both learnt and judged."""
        if not {"usefulness", "complexity"} & set(self.outputs):
            raise DataError(
                "no training review has a usefulness or complexity label; "
                "name the columns with --useful-field and --complexity-field"
            )
        for output in self.outputs:
            counts = Counter(example.labels[output] for example in labelled(self.train, output))
            for index, label in enumerate(LABELS[output]):
                if counts[index] < MIN_EXAMPLES:
                    raise DataError(
                        f"the training set has {counts[index]} reviews with {output} {label!r} "
                        f"and needs {MIN_EXAMPLES}; label more, or leave that column out"
                    )
            for name, part in (("validation", self.validation), ("test", self.test)):
                if output != "appraisal" and not labelled(part, output):
                    raise DataError(f"the {name} set has no {output} label; label more reviews")


def labelled(examples: Iterable[Example], output: str) -> list[Example]:
    """The examples that have a label for `output`."""
    return [example for example in examples if output in example.labels]


def duplicate_key(text: str) -> str:
    """The same for texts that differ only in case, diacritics, spacing and punctuation."""
    return " ".join(fold(word) for word, _ in split_words(text))


def sampled(texts: Sequence[str], limit: int = _SAMPLED_TEXTS) -> list[str]:
    """At most `limit` of `texts`, the same ones each time."""
    return [texts[index] for index in np.random.default_rng(0).permutation(len(texts))[:limit]]
