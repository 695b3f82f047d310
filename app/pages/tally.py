"""What a set of reviews adds up to: the count of each label, and the words behind it."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from reviewlens.modelkit.words import fold
from reviewlens.schemas.events import Event
from reviewlens.schemas.results import Term

# Small values in a great many reviews would put these at the top of every list.
_FUNCTION_WORDS = re.compile(
    "a|an|the|and|or|but|so|of|to|in|on|at|for|with|from|by|as|if|than|is|are|was|were|be|been"
    "|has|have|had|do|does|did|i|it|its|it's|my|me|we|our|you|your|he|she|they|this|that|very"
    "|ve|ile|ama|fakat|bir|bu|o|de|da|ki|mi|icin|gibi|kadar|daha|cok|en|ben|hem|ya"
)
_folded = lru_cache(maxsize=1 << 16)(fold)


@dataclass(slots=True)
class Word:
    """One word's part in a label, over all its spellings."""

    spelling: str
    shap: float = 0
    reviews: int = 0
    lead: int = 0

    def vote(self, spelling: str) -> None:
        """Boyer and Moore's majority vote, which finds the usual spelling with one counter."""
        if not self.lead:
            self.spelling = spelling
        self.lead += 1 if spelling == self.spelling else -1


class Tally:
    """Counts of the reviews that were added, by status and by label."""

    __slots__ = ("_words", "counts")

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._words: dict[str, dict[str, Word]] = {}

    def add(self, event: Event) -> None:
        self.counts[event.status] += 1
        if useful := event.usefulness:
            self.counts[useful.label] += 1
            self._weigh("usefulness", useful.terms)
        if ease := event.complexity:
            self.counts[ease.label] += 1
            self._weigh(ease.label, ease.terms)

    def words(self, label: str, count: int) -> list[Word]:
        """The words whose SHAP values add up to the most for `label`, largest first."""
        game = "usefulness" if label in ("useful", "useless") else label
        sign = -1 if label == "useless" else 1
        pushing = [word for word in self._words.get(game, {}).values() if sign * word.shap > 0]
        return heapq.nlargest(count, pushing, key=lambda word: abs(word.shap))

    def _weigh(self, game: str, terms: Iterable[Term]) -> None:
        seen = set()
        for term in terms:
            if _FUNCTION_WORDS.fullmatch(key := _folded(term.term)):
                continue
            words = self._words.setdefault(game, {})
            if (word := words.get(key)) is None:
                word = words[key] = Word(term.term)
            word.vote(term.term)
            word.shap += term.shap
            word.reviews += key not in seen
            seen.add(key)
