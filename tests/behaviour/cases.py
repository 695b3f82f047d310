"""The behavioural suite: the texts of `cases.toml` made into reviews, and what each must get."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from random import Random

from reviewlens import Result, Scorer
from reviewlens.schemas.results import USEFULNESS_LABELS

MEDIAN_RANK = 50
REPEATS = (2, 5, 20)
PRAISES = (1, 3, 10)
FILLER_WORDS = 3000

_WRITTEN = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Case:
    kind: str
    language: str
    label: str
    text: str
    about: str
    """The text, or how a long one was made."""
    padded: bool = False
    """Whether its rank must also stay at or under the median."""
    reason_from: int = 0
    """The weightiest term must start here or later."""

    def fault(self, result: Result) -> str | None:
        """What is wrong with `result`, if anything."""
        judged = result.usefulness if self.label in USEFULNESS_LABELS else result.complexity
        if judged is None:
            return f"`{result.status}`"
        if judged.label != self.label:
            return f"`{judged.label}`"
        if self.padded and judged.rank > MEDIAN_RANK:
            return f"ranked {judged.rank:.0f}"
        if self.reason_from and judged.terms[0].start < self.reason_from:
            return "for its filler"
        return None


def cases() -> Iterator[Case]:
    """Every case, by kind and then by language."""
    for kind, languages in _WRITTEN["kinds"].items():
        for language, labelled in languages.items():
            for label, texts in labelled.items():
                written = [Case(kind, language, label, text, text) for text in texts]
                yield from _BUILT.get(kind, iter)(written)


def faults(scorer: Scorer, checked: Sequence[Case]) -> dict[Case, str]:
    """The cases that `scorer` fails, each with what it got."""
    results = scorer.score([case.text for case in checked])
    pairs = zip(checked, results, strict=True)
    return {case: fault for case, result in pairs if (fault := case.fault(result))}


def repeated(text: str, times: int) -> str:
    return " ".join([text] * times)


def praised(text: str, language: str, phrases: int) -> str:
    """`text` and some phrases of praise, the same ones each time."""
    return " ".join([text, *Random(text).sample(_WRITTEN["praise"][language], phrases)])


def _filler(language: str, seed: str) -> str:
    random, words = Random(seed), []
    while len(words) < FILLER_WORDS:
        words += random.choice(_WRITTEN["filler"][language]).split()
    return " ".join(words)


def _with_filler_alone(written: Sequence[Case]) -> list[Case]:
    text = _filler(written[0].language, "")
    return [*written, replace(written[0], text=text, about="The filler alone")]


def _after_filler(written: Sequence[Case]) -> Iterator[Case]:
    for case in written:
        filler = _filler(case.language, case.text)
        yield replace(case, text=f"{filler} {case.text}", reason_from=len(filler))


def _repeated(written: Sequence[Case]) -> Iterator[Case]:
    for case, times in zip(written, cycle(REPEATS)):
        text = repeated(case.text, times)
        yield replace(case, text=text, about=f"{case.text} × {times}", padded=True)


def _praised(written: Sequence[Case]) -> Iterator[Case]:
    for case, phrases in zip(written, cycle(PRAISES)):
        text = praised(case.text, case.language, phrases)
        yield replace(case, text=text, about=f"{case.text} + praise × {phrases}", padded=True)


_BUILT = {
    "Long and empty": _with_filler_alone,
    "Useful sentence after filler": _after_filler,
    "Padded by repetition": _repeated,
    "Padded with praise": _praised,
}
