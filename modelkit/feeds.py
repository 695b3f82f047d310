"""From windows to the padded arrays that the torch model and its graphs take."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from reviewlens.modelkit.windows import Window
from reviewlens.schemas.manifest import Architecture, TransformerSpec

Feed = dict[str, NDArray[np.int64]]

SPELLING_LENGTH = 16
# In `<encoder>_words`, a token holds the index of its word, or one of these.
SPECIAL = -1
PADDING = -2
# Starting another run takes as long as padding this share of a full batch.
_RUN_COST = 0.05


def by_token_budget(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches of like size, longest first, each padded to at most `budget` tokens."""
    batch: list[int] = []
    padding = 0
    for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        if batch:
            longest = sizes[batch[0]]
            padding += longest - sizes[index]
            if padding > budget * _RUN_COST or longest * (len(batch) + 1) > budget:
                yield batch
                batch, padding = [], 0
        batch.append(index)
    if batch:
        yield batch


def feed(windows: Sequence[Window], architecture: Architecture, multiple: int = 1) -> Feed:
    """`spelling` holds each word's characters; each transformer gets `_ids` and `_words`, padded
    to a `multiple` of tokens."""
    pieces = list(chain.from_iterable(windows))
    word_counts = np.array([len(window) for window in windows])
    present = np.arange(max(1, word_counts.max())) < word_counts[:, None]
    spelling = np.zeros((*present.shape, SPELLING_LENGTH), np.int64)
    characters = np.array([piece.spelling for piece in pieces], dtype=f"U{SPELLING_LENGTH}")
    spelling[present] = characters.view(np.int32).reshape(-1, SPELLING_LENGTH)
    arrays = {"spelling": spelling}
    for position, (name, spec) in enumerate(architecture.transformers.items()):
        tokens = [piece.tokens[position] for piece in pieces]
        arrays[f"{name}_ids"], arrays[f"{name}_words"] = _pad(tokens, present, spec, multiple)
    return arrays


def _pad(
    tokens: Sequence[Sequence[int]],
    present: NDArray[np.bool_],
    spec: TransformerSpec,
    multiple: int,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    per_word = np.zeros(present.shape, np.int64)
    per_word[present] = list(map(len, tokens))
    last = per_word.sum(axis=1, keepdims=True) + 1
    columns = np.arange((last.max() // multiple + 1) * multiple)
    inner = (columns > 0) & (columns < last)
    ids = np.where(columns == last, spec.last_token, spec.pad_token)
    ids[:, 0] = spec.first_token
    ids[inner] = np.fromiter(chain.from_iterable(tokens), np.int64)
    words = np.where(columns <= last, SPECIAL, PADDING)
    words[inner] = present.nonzero()[1].repeat(per_word[present])
    return ids, words
