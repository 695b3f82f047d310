"""One text's explanation, word by word, for a terminal or as a page."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.columns import Columns
from rich.console import Console
from rich.style import Style
from rich.text import Text

from reviewlens.modelkit.words import split_words
from reviewlens.pages.rendering import write_page
from reviewlens.pages.terminal import printable
from reviewlens.schemas.events import ModelId
from reviewlens.schemas.results import Result, Term

Method = Literal["estimated", "exact", "sampled"]

_METHODS: dict[Method, str] = {
    "estimated": "SHAP values estimated in one pass, as in the stream.",
    "exact": "Exact Shapley values, from every subset of the words.",
    "sampled": "Shapley values sampled from permutations: too many words to try every subset.",
}
_NEUTRAL = ColorTriplet(238, 238, 238)
_FOR, _AGAINST = ColorTriplet(40, 200, 140), ColorTriplet(255, 140, 60)
# Below it no word takes the full colour, so that noise does not look like a reason.
_LEAST_SCALE = 0.1


@dataclass(frozen=True)
class _Judgement:
    task: str
    label: str
    probability: float
    detail: str
    towards: str
    base_value: float | None
    terms: list[Term]

    def weight(self, term: Term) -> float:
        return abs(term.shap) / max(_LEAST_SCALE, abs(self.terms[0].shap))

    def pieces(self, text: str) -> Iterator[tuple[str, Term | None]]:
        """All of `text` in order, each word with its term."""
        at = 0
        for term in sorted(self.terms, key=lambda term: term.start):
            yield text[at : term.start], None
            yield term.term, term
            at = term.end
        yield text[at:], None

    @property
    def equation(self) -> str:
        base = self.base_value or 0
        return (
            f"empty text {base:.3f}, words {self.probability - base:+.3f}: "
            f"probability of {self.towards} {self.probability:.3f}"
        )


def print_explanation(text: str, result: Result, method: Method) -> None:
    """Each judgement, the text with its words coloured, and every word's value."""
    console = Console(highlight=False)
    for judged in _judgements(result):
        heading = f"{judged.task}: {judged.label.replace('_', ' ')}"
        console.print(Text.assemble((heading, "bold"), f" {judged.detail}"))
        if judged.terms:
            pieces = [
                (printable(part), _colour(judged, term)) for part, term in judged.pieces(text)
            ]
            values = [
                Text.assemble((f"{term.shap:+.3f}", _colour(judged, term)), f" {term.term}")
                for term in judged.terms
            ]
            console.print(Text.assemble(*pieces), Text(), sep="\n")
            console.print(Columns(values, padding=(0, 3), column_first=True))
            console.print(Text(judged.equation, "dim"))
        console.print()
    console.print(Text(_note(text, result, method), "dim"))


def write_explanation(
    text: str, result: Result, method: Method, model: ModelId, path: Path
) -> None:
    """The same as a page."""
    judgements, note = list(_judgements(result)), _note(text, result, method)
    write_page("explanation.html", path, text=text, judgements=judgements, note=note, model=model)


def _judgements(result: Result) -> Iterator[_Judgement]:
    if u := result.usefulness:
        detail = f"(score {u.score:.2f}, rank {u.rank:.0f})"
        yield _Judgement("Usefulness", u.label, u.score, detail, "useful", u.base_value, u.terms)
    if c := result.complexity:
        detail = f"(confidence {c.confidence:.2f}{f', {c.appraisal}' if c.appraisal else ''})"
        yield _Judgement(
            "Complexity", c.label, c.confidence, detail, c.label, c.base_value, c.terms
        )


def _note(text: str, result: Result, method: Method) -> str:
    if result.status == "no_text":
        return "Not scored: there is no text."
    if result.status == "unsupported_language":
        return f"Not scored: the bundle lacks the text's language ({result.language})."
    words = len(split_words(text))
    if any(0 < len(judged.terms) < words for judged in _judgements(result)):
        return f"{_METHODS[method]} Only the part of the text that decided has values."
    return _METHODS[method]


def _colour(judged: _Judgement, term: Term | None) -> Style:
    if term is None:
        return Style()
    shade = blend_rgb(_NEUTRAL, _FOR if term.shap > 0 else _AGAINST, judged.weight(term))
    return Style(color="#000000", bgcolor=Color.from_triplet(shade))
