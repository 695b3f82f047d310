"""From the graph's outputs to each text's two judgements and their terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reviewlens.modelkit.network import Outputs
from reviewlens.modelkit.shapley import GAMES, settle, weightiest
from reviewlens.modelkit.verdicts import (
    Floats,
    calibrated,
    deciding_windows,
    evidence,
    probabilities,
)
from reviewlens.modelkit.windows import Window
from reviewlens.modelkit.words import Word
from reviewlens.schemas.manifest import Manifest
from reviewlens.schemas.results import APPRAISALS, COMPLEXITY_LABELS, Result, Task

# Given a window's index among all the passages' windows, an estimate for each word and game.
Attribution = Callable[[int], NDArray[np.floating]]


@dataclass(frozen=True, slots=True)
class Passage:
    """A text in a supported language, cut up for the network."""

    language: str
    words: Sequence[Word]
    starts: Sequence[int]
    windows: Sequence[Window]


@dataclass(frozen=True, slots=True)
class _Verdict:
    """One task's outcome for one passage."""

    passage: Passage
    window: int
    first_word: int
    scores: list[float]


@dataclass(frozen=True)
class Judge:
    """Applies a bundle's calibration, rank reference and base values."""

    manifest: Manifest
    base_values: dict[str, float]
    """The empty text's payoff in each of `GAMES`."""

    def results(
        self, passages: Sequence[Passage], outputs: Outputs, shares: Attribution, terms: int | None
    ) -> list[Result]:
        """A result for each passage, whose windows are the consecutive rows of `outputs`."""
        results: list[dict[str, Any]] = [
            {"status": "scored", "language": p.language, "usefulness": None, "complexity": None}
            for p in passages
        ]
        if "usefulness" in outputs.logits:
            ranks = self._ranks(outputs.logits["usefulness"])
            for result, verdict in zip(
                results, self._verdicts("usefulness", passages, outputs), strict=True
            ):
                result["usefulness"] = self._usefulness(verdict, ranks, shares, terms)
        if "complexity" in outputs.logits:
            for result, verdict in zip(
                results, self._verdicts("complexity", passages, outputs), strict=True
            ):
                result["complexity"] = self._complexity(verdict, outputs, shares, terms)
        return [Result.model_validate(result) for result in results]

    def _verdicts(
        self, task: Task, passages: Sequence[Passage], outputs: Outputs
    ) -> list[_Verdict]:
        logits, calibration = outputs.logits[task], self.manifest.calibration[task]
        counts = [len(passage.windows) for passage in passages]
        chosen = deciding_windows(evidence(calibrated(logits, calibration)), counts)
        scores = probabilities(logits[chosen], calibration).tolist()
        verdicts, first_window = [], 0
        for passage, window, row in zip(passages, chosen, scores, strict=True):
            first_word = sum(map(len, passage.windows[: window - first_window]))
            verdicts.append(_Verdict(passage, window, first_word, row))
            first_window += len(passage.windows)
        return verdicts

    def _ranks(self, logits: Floats) -> list[float]:
        reference = self.manifest.rank_reference
        ranks = np.interp(evidence(logits), reference, np.linspace(0, 100, len(reference)))
        return list(ranks.round(2).tolist())

    def _usefulness(
        self, verdict: _Verdict, ranks: Sequence[float], shares: Attribution, terms: int | None
    ) -> dict[str, Any]:
        score = verdict.scores[1]
        return {
            "label": "useful" if score >= 0.5 else "useless",
            "score": score,
            "rank": ranks[verdict.window],
            **self._explanation(verdict, "useful", score, shares, terms),
        }

    def _complexity(
        self, verdict: _Verdict, outputs: Outputs, shares: Attribution, terms: int | None
    ) -> dict[str, Any]:
        confidence = max(verdict.scores)
        label = COMPLEXITY_LABELS[verdict.scores.index(confidence)]
        judgement: dict[str, Any] = {
            "label": label,
            "confidence": confidence,
            "scores": dict(zip(COMPLEXITY_LABELS, verdict.scores, strict=True)),
            "appraisal": None,
        }
        if label == "not_stated":
            return judgement | {"base_value": None, "rest": None, "terms": []}
        if "appraisal" in outputs.logits:
            judgement["appraisal"] = APPRAISALS[
                outputs.logits["appraisal"][verdict.window].argmax()
            ]
        return judgement | self._explanation(verdict, label, confidence, shares, terms)

    def _explanation(
        self, verdict: _Verdict, game: str, score: float, shares: Attribution, terms: int | None
    ) -> dict[str, Any]:
        gain = score - self.base_values[game]
        values = settle(shares(verdict.window)[:, GAMES.index(game)], gain)
        largest = weightiest(values, terms)
        shaps = values[largest].tolist()
        words, starts = verdict.passage.words, verdict.passage.starts
        return {
            "base_value": self.base_values[game],
            "rest": gain - sum(shaps),
            "terms": [
                {
                    "term": words[at][0],
                    "start": starts[at],
                    "end": starts[at] + len(words[at][0]),
                    "shap": shap,
                }
                for at, shap in zip((largest + verdict.first_word).tolist(), shaps, strict=True)
            ],
        }
