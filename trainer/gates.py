"""The checks that a bundle must pass. Each runs on the exported files."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from reviewlens.modelkit.exact import explain_exactly
from reviewlens.modelkit.scorer import Scorer
from reviewlens.modelkit.verdicts import Floats
from reviewlens.modelkit.words import split_words
from reviewlens.schemas.results import Complexity, Result, Task
from reviewlens.schemas.validation import Gate
from reviewlens.trainer.corpus import LABELS
from reviewlens.trainer.measures import (
    NO_LABEL,
    Labels,
    best_case_lead,
    calibration_error,
    chance_calibration_error,
    macro_f1,
    spearman,
)
from reviewlens.trainer.recipe import Gates

# Enough words to rank, and few enough to enumerate every coalition.
_SHAP_WORDS = range(6, 11)
# On a small set one borderline review is worth whole points of F1, whichever way it falls.
_TOLERATED_FLIPS = 2


def predictions(results: Sequence[Result], task: Task) -> Labels:
    """Each result's label, or `NO_LABEL` where the review was not scored."""
    judged = (result.judgement(task) for result in results)
    return np.array([LABELS[task].index(j.label) if j else NO_LABEL for j in judged], np.int64)


def confidences(results: Sequence[Result], task: Task) -> Floats:
    """The probability of each predicted label, less the reviews that were not scored."""
    judged = filter(None, (result.judgement(task) for result in results))
    return np.array(
        [j.confidence if isinstance(j, Complexity) else max(j.score, 1 - j.score) for j in judged]
    )


def export_gate(task: Task, in_torch: Floats, in_graph: Floats, limits: Gates) -> Gate:
    """The graph computes what the quantized torch model does."""
    gap = np.abs(softmax(in_torch, axis=1) - softmax(in_graph, axis=1)).max(axis=1).mean()
    about = "Mean gap between the probabilities of ONNX and torch"
    return Gate(
        name=f"{task}.export", about=about, value=gap, limit=limits.export_gap, at_most=True
    )


def precision_gate(
    task: Task, precision: str, labels: Labels, full: Labels, reduced: Labels, limits: Gates
) -> Gate:
    """Computing in INT8 or fp16 costs little against the trained floats."""
    cost = macro_f1(labels, full) - macro_f1(labels, reduced)
    few = (full != reduced).sum() <= _TOLERATED_FLIPS
    return Gate(
        name=f"{task}.{precision}",
        about=f"Macro-F1 lost to {precision.replace('int', 'INT')}",
        value=cost,
        limit=max(limits.int8_cost, cost) if few else limits.int8_cost,
        at_most=True,
    )


def batch_gates(
    scorer: Scorer, texts: Sequence[str], batched: Sequence[Result], limits: Gates
) -> list[Gate]:
    """A review scored alone gets the result that it got among others."""
    scores, ranks = [0.0], [0.0]
    for text, among in zip(texts, batched, strict=True):
        [alone] = scorer.score([text])
        if alone.usefulness and among.usefulness:
            scores.append(abs(alone.usefulness.score - among.usefulness.score))
            ranks.append(abs(alone.usefulness.rank - among.usefulness.rank))
        if alone.complexity and among.complexity:
            pairs = zip(alone.complexity.scores, among.complexity.scores, strict=True)
            scores += [abs(one - other) for (_, one), (_, other) in pairs]
    return [
        Gate(
            name=f"batch.{name}",
            about=f"Largest change of a {name} with its batch",
            value=max(gaps),
            limit=limit,
            at_most=True,
        )
        for name, gaps, limit in (
            ("score", scores, limits.batch_score_gap),
            ("rank", ranks, limits.batch_rank_gap),
        )
    ]


def calibration_gate(
    task: Task, confidence: Floats, correct: NDArray[np.bool_], limits: Gates
) -> Gate:
    """Probabilities mean what they say, as far as a test set of this size can tell."""
    return Gate(
        name=f"{task}.calibration",
        about="Expected calibration error",
        value=calibration_error(confidence, correct),
        limit=max(limits.calibration_error, chance_calibration_error(confidence)),
        at_most=True,
    )


def rival_gate(
    task: Task, rival: str, labels: Labels, ours: Labels, theirs: Labels, limits: Gates
) -> Gate:
    """The bundle is not significantly worse than a rival."""
    return Gate(
        name=f"{task}.{rival}",
        about=f"Upper confidence bound of the lead in macro-F1 over {rival}",
        value=best_case_lead(labels, ours, theirs, limits.significance),
        limit=0,
        at_most=False,
    )


def kept_gate(task: Task, before: Labels, after: Labels, limits: Gates) -> Gate:
    """Adapting did not make the bundle forget a task that had no new labels."""
    return Gate(
        name=f"{task}.kept",
        about="Agreement with the bundle that was adapted",
        value=(before == after).mean(),
        limit=limits.kept_agreement,
        at_most=False,
    )


def shap_values(scorer: Scorer, task: Task, texts: Sequence[str], limits: Gates) -> list[Floats]:
    """For short texts that get terms, each word's exact value beside its one-pass estimate.

    The openings of longer texts make up the number where short ones are few.
    """
    long_enough = [words for words in map(split_words, texts) if len(words) >= _SHAP_WORDS[0]]
    long_enough.sort(key=lambda words: len(words) not in _SHAP_WORDS)
    openings = ["".join(map("".join, words[: _SHAP_WORDS[-1]])) for words in long_enough]
    compared: list[Floats] = []
    for text in openings:
        [estimated] = scorer.score([text], terms=None)
        if (estimates := word_values(estimated, task)) and len(estimates) >= _SHAP_WORDS[0]:
            exact, _ = explain_exactly(scorer, text)
            compared.append(np.array([word_values(exact, task), estimates]).T)
        if len(compared) == limits.shap_texts:
            break
    return compared


def shap_gate(task: Task, compared: Sequence[Floats], limits: Gates) -> Gate:
    """The one-pass values rank a text's words as the exact ones do."""
    return Gate(
        name=f"{task}.shap",
        about=f"Mean Spearman correlation with exact Shapley values, on {len(compared)} texts",
        value=np.mean([spearman(*values.T) for values in compared]),
        limit=limits.shap_spearman,
        at_most=False,
    )


def word_values(result: Result, task: Task) -> list[float]:
    """The SHAP values of a task's terms, in the text's order."""
    judged = result.judgement(task)
    return [term.shap for term in sorted(judged.terms, key=lambda t: t.start)] if judged else []
