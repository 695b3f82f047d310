"""From words to tokens, in windows that the encoders can read whole."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tokenizers import Tokenizer

from reviewlens.modelkit.repeats import first_copies
from reviewlens.modelkit.words import Word, fold, punctuation, split_words
from reviewlens.schemas.manifest import Architecture

MAX_WORD_TOKENS = 12
_MAX_WORD_LENGTH = 64
_REMEMBERED_WORDS = 32_768
# In a text that fills more windows than this, one telling sentence would drown in its window.
_MOST_FULL_WINDOWS = 3
_SHORT_WINDOW_SHARE = 0.5


class Piece(NamedTuple):
    """A word as the encoders see it. It does not depend on the words around it."""

    tokens: tuple[tuple[int, ...], ...]
    """Token ids for each transformer, in the architecture's order."""
    spelling: str
    size: int
    ends_sentence: bool


# Any subset of a window's pieces is a window too, which is how the game deletes words.
Window = Sequence[Piece]


def window_size(window: Window) -> int:
    """The most tokens that any encoder reads for `window`, its two special tokens included."""
    return sum([piece.size for piece in window]) + 2


def written(word: Word, *, folded: bool) -> str:
    """The string that a tokenizer is given for a word."""
    spelt = word[0][:_MAX_WORD_LENGTH] + punctuation(word[1])
    # Byte-level vocabularies mark the start of a word by the space before it.
    return " " + (fold(spelt) if folded else unicodedata.normalize("NFC", spelt))


class Windowing:
    """Cuts texts into windows for one architecture."""

    def __init__(self, architecture: Architecture, tokenizers: Mapping[str, Tokenizer]) -> None:
        self._tokenizers = [
            (tokenizers[name], spec.folded) for name, spec in architecture.transformers.items()
        ]
        self._room = architecture.window_tokens - 2
        self._remembered = lru_cache(_REMEMBERED_WORDS)(self._piece)

    def of_text(self, text: str) -> list[Window]:
        """The windows of `text`, less its padding by repetition."""
        words = split_words(text)
        return self.of_words([words[at] for at in first_copies(words)])

    def of_words(self, words: Sequence[Word]) -> list[Window]:
        """Consecutive windows that hold every word once; one empty window for no words."""
        pieces = [
            # Remembering giant words would let input decide how much memory is held.
            self._remembered(word)
            if len(word[0]) + len(word[1]) <= _MAX_WORD_LENGTH
            else self._piece(word)
            for word in words
        ]
        room, size = self._room, window_size(pieces) - 2
        if size <= room:
            return [pieces]
        if size > _MOST_FULL_WINDOWS * room:
            room = max(MAX_WORD_TOKENS, int(room * _SHORT_WINDOW_SHARE))
        windows: list[Window] = []
        start = 0
        while start < len(pieces):
            stop = _window_end(pieces, start, room)
            windows.append(pieces[start:stop])
            start = stop
        return windows

    def _piece(self, word: Word) -> Piece:
        tokens = tuple(
            tuple(
                tokenizer.encode(written(word, folded=folded), add_special_tokens=False).ids[
                    :MAX_WORD_TOKENS
                ]
            )
            for tokenizer, folded in self._tokenizers
        )
        return Piece(
            tokens=tokens,
            spelling=f"<{fold(word[0][:_MAX_WORD_LENGTH])}>",
            size=max([1, *map(len, tokens)]),
            ends_sentence=not set(".!?…").isdisjoint(punctuation(word[1])),
        )


def _window_end(pieces: Sequence[Piece], start: int, room: int) -> int:
    used = sentence_end = 0
    for index in range(start, len(pieces)):
        used += pieces[index].size
        if used > room:
            return sentence_end or index
        if pieces[index].ends_sentence and 2 * used > room:
            sentence_end = index + 1
    return len(pieces)
