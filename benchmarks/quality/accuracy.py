"""Agreement with the labels, for bundles side by side and TF-IDF."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import bootstrap

from benchmarks.quality.tables import table
from reviewlens import Scorer
from reviewlens.modelkit.verdicts import Floats
from reviewlens.schemas.results import Task
from reviewlens.trainer.baseline import tfidf_probabilities
from reviewlens.trainer.corpus import LABELS, Example
from reviewlens.trainer.measures import NO_LABEL, Labels, calibration_error, labels_of, macro_f1

_RESAMPLES = 1000
_SEMEVAL = "semeval"
_SIMPLE, _COMPLEX = map(LABELS["complexity"].index, ("simple", "complex"))

# For each task, a row of probabilities for each review: zeros where it was not scored.
_Scores = dict[Task, Floats]


def _f1(labels: Labels, scores: Floats) -> float:
    return macro_f1(labels, np.where(scores.any(axis=1), scores.argmax(axis=1), NO_LABEL))


def _simple_or_complex(labels: Labels, scores: Floats) -> float:
    lead = scores[:, _COMPLEX] - scores[:, _SIMPLE]
    return float(np.where(labels == _COMPLEX, lead > 0, lead < 0).mean())


def _calibration(labels: Labels, scores: Floats) -> float:
    scored = scores.any(axis=1)
    return calibration_error(scores.max(axis=1)[scored], (scores.argmax(axis=1) == labels)[scored])


@dataclass(frozen=True)
class _Measure:
    name: str
    task: Task
    of: Callable[[Labels, Floats], float]
    group: str | None = None

    def covers(self, example: Example) -> bool:
        least = _SIMPLE if self.of is _simple_or_complex else 0
        grouped = self.group in example.groups if self.group else _SEMEVAL not in example.groups
        return grouped and example.labels.get(self.task, NO_LABEL) >= least


_MEASURES = (
    _Measure("Usefulness, `eticaret`", "usefulness", _f1, "source=eticaret"),
    _Measure("Usefulness, Turkish", "usefulness", _f1, "language=tr"),
    _Measure("Usefulness, English", "usefulness", _f1, "language=en"),
    _Measure("Complexity, English", "complexity", _f1, "language=en"),
    _Measure("Complexity, Turkish", "complexity", _f1, "language=tr"),
    _Measure(
        "Simple or complex, English, accuracy", "complexity", _simple_or_complex, "language=en"
    ),
    _Measure("SemEval usability, accuracy", "complexity", _simple_or_complex, _SEMEVAL),
    _Measure("Usefulness, calibration error", "usefulness", _calibration),
    _Measure("Complexity, calibration error", "complexity", _calibration),
)


def report(
    scorers: Mapping[str, Scorer],
    train: Sequence[Example],
    reviews: Sequence[Example],
    semeval: Sequence[Example],
) -> Iterator[str]:
    """Each measure with its 95% interval, and the first bundle's lead over each other one."""
    examples = [*reviews, *(Example(e.text, e.labels, (_SEMEVAL,)) for e in semeval)]
    texts = [example.text for example in examples]
    systems = [_scores(scorer, texts) for scorer in scorers.values()]
    systems.append({task: tfidf_probabilities(train, texts, task) for task in systems[0]})
    first, *others = scorers
    leads = [f"{first} less {other}" for other in others]
    yield table(
        ["Macro-F1 unless named", "Reviews", *scorers, "TF-IDF + LR", *leads],
        filter(None, (_row(measure, examples, systems) for measure in _MEASURES)),
    )


def _scores(scorer: Scorer, texts: Sequence[str]) -> _Scores:
    usefulness, complexity = np.zeros((len(texts), 2)), np.zeros((len(texts), 3))
    for at, result in enumerate(scorer.score(texts, terms=0)):
        if result.usefulness and result.complexity:
            usefulness[at] = 1 - result.usefulness.score, result.usefulness.score
            complexity[at] = [score for _, score in result.complexity.scores]
    return {"usefulness": usefulness, "complexity": complexity}


def _row(measure: _Measure, examples: Sequence[Example], systems: Sequence[_Scores]) -> list[str]:
    covered = np.flatnonzero([measure.covers(example) for example in examples])
    if len(covered) < 2:
        return []
    labels = labels_of(examples, measure.task)

    def figures(rows: Labels) -> Floats:
        own = np.array([measure.of(labels[rows], s[measure.task][rows]) for s in systems])
        # Taken within one resample, so that the leads' intervals are paired.
        return np.concatenate([own, own[0] - own[1:-1]])

    interval = bootstrap(
        (covered,), figures, vectorized=False, n_resamples=_RESAMPLES, method="percentile", rng=0
    ).confidence_interval
    cells = zip(figures(covered), *interval, strict=True)
    return [
        measure.name,
        f"{len(covered):,}",
        *(f"{figure:.3f} ({low:.3f} to {high:.3f})" for figure, low, high in cells),
    ]
