"""Seeing through a review that is padded with copies of itself, or of a part of itself."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from reviewlens.modelkit.words import Word

# Less than this is emphasis, and is read as it is written.
_LEAST_WORDS = 5
_LEAST_SHARE = 1 / 3


def first_copies(words: Sequence[Word]) -> Sequence[int]:
    """The places of the words to read: all, less any passage that only repeats the one before."""
    spelt, every = [word.lower() for word, _ in words], range(len(words))
    most_kept = (1 - _LEAST_SHARE) * len(spelt)
    if len(spelt) < _LEAST_WORDS or len(set(spelt)) > most_kept or not (period := _period(spelt)):
        return every
    kept: list[int] = []
    for echoes, run in groupby(every, lambda at: at >= period and spelt[at] == spelt[at - period]):
        places = list(run)
        kept += places[len(places) // period * period :] if echoes else places
    return kept if len(kept) <= most_kept else every


def _period(spelt: Sequence[str]) -> int:
    """The commonest distance at which a pair of words comes back, or 0 if none does."""
    seen: dict[tuple[str, str], int] = {}
    distances = Counter[int]()
    for at, pair in enumerate(pairwise(spelt)):
        if pair in seen:
            distances[at - seen[pair]] += 1
        seen[pair] = at
    return max(distances, key=distances.__getitem__, default=0)
