"""The reviews that explanations are judged on, each with the stream's values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.quality.tables import LANGUAGES
from reviewlens import Result, Scorer
from reviewlens.modelkit.shapley import GAMES
from reviewlens.modelkit.verdicts import Floats
from reviewlens.modelkit.windows import Window
from reviewlens.modelkit.words import split_words
from reviewlens.schemas.results import Task
from reviewlens.trainer.gates import word_values


@dataclass(frozen=True)
class Explained:
    """One judgement of a review that fits in one window."""

    text: str
    window: Window
    column: int
    """The game that its terms explain, as an index of `GAMES`."""
    estimates: Floats
    """Each word's one-pass value, in the text's order."""


def explained(scorer: Scorer, texts: Mapping[str, Sequence[str]]) -> dict[str, list[Explained]]:
    """The judgements that have terms, in the order of `texts`, under their task and language."""
    results = {code: scorer.score(texts[code], terms=None) for code in texts}
    return {
        f"{task.capitalize()}, {LANGUAGES[code]}": [
            review
            for text, result in zip(texts[code], results[code], strict=True)
            if (review := _explained(scorer, text, result, task))
        ]
        for task in ("usefulness", "complexity")
        for code in texts
    }


def _explained(scorer: Scorer, text: str, result: Result, task: Task) -> Explained | None:
    judged = result.judgement(task)
    window, *_ = scorer.windowing.of_text(text)
    if len(window) < len(split_words(text)) or not judged or not judged.terms:
        return None
    game = "useful" if task == "usefulness" else judged.label
    return Explained(text, window, GAMES.index(game), np.array(word_values(result, task)))
