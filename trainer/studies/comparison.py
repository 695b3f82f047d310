"""The analyses of a study, from its stored runs alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar

from reviewlens.modelkit.verdicts import Floats
from reviewlens.trainer.studies.catalogue import FineTuned, Study, StudyError, System
from reviewlens.trainer.studies.results import HeldOut, Results, Run

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Judged:
    """A run beside the labels. Its figures pool the held-out reviews of all its folds."""

    study: Study
    system: System
    run: Run
    held_out: Sequence[HeldOut]

    @cached_property
    def labels(self) -> Flags:
        """True for the study's second class."""
        return _flags([fold.labels for fold in self.held_out])

    @cached_property
    def scores(self) -> Floats:
        """The run's, in the order of `labels`."""
        return np.concatenate([fold.scores for fold in self.run.folds])

    @property
    def predicted(self) -> Flags:
        """True where the run chose the second class."""
        return self.scores > 0.5

    @property
    def correct(self) -> Flags:
        """True where it agrees with the label."""
        correct: Flags = self.predicted == self.labels
        return correct

    @property
    def accuracy(self) -> float:
        """From 0 to 1, as the other figures are."""
        return float(self.correct.mean())

    @property
    def f1(self) -> float:
        """Averaged as the study's paper does."""
        return float(metrics.f1_score(self.labels, self.predicted, average=self.study.f1))

    def precision_and_recall(self) -> tuple[float, float]:
        """Averaged like `f1`."""
        return tuple(
            metrics.precision_recall_fscore_support(
                self.labels, self.predicted, average=self.study.f1, zero_division=0
            )[:2]
        )

    def auc(self) -> float:
        """The area under the ROC curve."""
        return float(metrics.roc_auc_score(self.labels, self.scores))

    def confusion(self) -> list[list[int]]:
        """A row for each label and a column for each prediction."""
        counts: list[list[int]] = metrics.confusion_matrix(self.labels, self.predicted).tolist()
        return counts

    def fold_accuracies(self) -> list[float]:
        """In the folds' order."""
        ends = np.cumsum([len(fold.labels) for fold in self.held_out])
        return [float(part.mean()) for part in np.split(self.correct, ends[:-1])]

    def traits(self) -> dict[str, tuple[int, float]]:
        """For each trait that occurs: how many reviews have it, and the accuracy on those."""
        masks = {
            name: _flags([fold.traits[name] for fold in self.held_out])
            for name in self.held_out[0].traits
        }
        return {
            n: (int(m.sum()), float(self.correct[m].mean())) for n, m in masks.items() if m.any()
        }

    def losses(self, key: str) -> list[float]:
        """`loss` or `validation_loss` by epoch, as a mean over the folds that reached it."""
        histories = [fold.history for fold in self.run.folds]
        return [
            float(np.mean([history[epoch][key] for history in histories if epoch < len(history)]))
            for epoch in range(max(map(len, histories)))
        ]

    def mcnemar(self, other: "Judged") -> float:
        """The exact two-sided p-value of the two making errors equally often."""
        table = metrics.confusion_matrix(self.correct, other.correct, labels=[True, False])
        return float(mcnemar(table).pvalue)


@dataclass(frozen=True)
class Comparison:
    """A study's finished runs."""

    study: Study
    judged: dict[str, Judged]

    @classmethod
    def of(cls, results: Results) -> "Comparison":
        """Those in a folder."""
        study, rows, judged = results.study, results.rows(), {}
        for name, run in results.runs().items():
            system = study.systems[name]
            folds = rows.folds[: system.folds] if rows else []
            if [len(fold.labels) for fold in folds] != [len(fold.scores) for fold in run.folds]:
                raise StudyError(
                    f"{results.path(name)} does not match {results.path('rows')}; "
                    "restore both, or delete the first to run it again"
                )
            judged[name] = Judged(study, system, run, folds)
        return cls(study, judged)

    @property
    def systems(self) -> dict[str, System]:
        """The catalogue, less the points of the sweep over learning rates."""
        return {name: system for name, system in self.study.systems.items() if not system.folds}

    @property
    def finished(self) -> dict[str, Judged]:
        """The runs of `systems`, which were all judged on the same reviews."""
        return {name: self.judged[name] for name in self.systems if name in self.judged}

    def accuracy_by_rate(self) -> dict[float, float | None]:
        """The first fold's accuracy at each rate of the sweep; None where it has not been run."""
        recipes = {n: s for n, s in self.study.systems.items() if isinstance(s, FineTuned)}
        swept = {system.recipe for system in recipes.values() if system.rate}
        points = {
            system.rate or system.load().training.transformer_rate: (
                self.judged[name].fold_accuracies()[0] if name in self.judged else None
            )
            for name, system in recipes.items()
            if system.recipe in swept
        }
        return dict(sorted(points.items()))


def _flags(strings: Sequence[str]) -> Flags:
    return np.array([digit == "1" for string in strings for digit in string])
