"""Pruning a SentencePiece vocabulary, which is most of a small multilingual encoder's size."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from reviewlens.modelkit.windows import written
from reviewlens.modelkit.words import fold, split_words
from reviewlens.trainer.recipe import RecipeError

_WORD_START = "▁"


def prune(
    tokenizer: Tokenizer, embeddings: Tensor, texts: Iterable[str], size: int, *, folded: bool
) -> tuple[Tokenizer, Tensor]:
    """A tokenizer of at most `size` pieces that suits `texts`, and its rows of `embeddings`."""
    document = json.loads(tokenizer.to_str())
    if document["model"]["type"] != "Unigram":
        raise RecipeError(
            f"only a SentencePiece vocabulary can be pruned, not {document['model']['type']}; "
            "remove `vocabulary` from this encoder"
        )
    pieces = document["model"]["vocab"]
    # The special tokens that lead the vocabulary keep their ids, which the model relies on.
    added = {token["id"] for token in document["added_tokens"]}
    specials = next(index for index in range(len(pieces)) if index not in added)
    sources = defaultdict(list)
    for index, (piece, _) in enumerate(pieces):
        if index not in added and (merged := fold(piece) if folded else piece):
            sources[merged].append(index)
    scores = {
        piece: math.log(sum(math.exp(pieces[index][1]) for index in indices))
        for piece, indices in sources.items()
    }

    words = Counter(word for text in texts for word in split_words(text))
    use = _use(_rebuilt(document, specials, scores), words, folded=folded)
    kept = _most_needed(scores, use)[: size - specials]
    original_use = _use(tokenizer, words, folded=False)

    def row(piece: str) -> Tensor:
        # Spellings count by their use in the texts; the prior settles those that have none.
        indices = sources[piece]
        weights = [original_use[pieces[i][0]] + math.exp(pieces[i][1]) for i in indices]
        return torch.tensor([weight / sum(weights) for weight in weights]) @ embeddings[indices]

    return (
        _rebuilt(document, specials, {piece: scores[piece] for piece in kept}),
        torch.cat([embeddings[:specials], torch.stack([row(piece) for piece in kept])]),
    )


def _most_needed(scores: Mapping[str, float], use: Counter[str]) -> list[str]:
    """Single characters, then pieces by their use, then other likely ones in that alphabet."""
    letters = Counter[str]()
    for piece, count in use.items():
        letters.update(dict.fromkeys(piece, count))
    common = {letter for letter, count in letters.items() if count * 10_000 > letters.total()}
    return sorted(
        (piece for piece in scores if piece in use or set(piece) <= {*common, _WORD_START}),
        key=lambda piece: (len(piece) > 1, -use[piece], -scores[piece]),
    )


def _use(tokenizer: Tokenizer, words: Counter[tuple[str, str]], *, folded: bool) -> Counter[str]:
    strings = [written(word, folded=folded) for word in words]
    use = Counter[str]()
    for encoding, count in zip(
        tokenizer.encode_batch(strings, add_special_tokens=False), words.values(), strict=True
    ):
        for piece in encoding.tokens:
            use[piece] += count
    return use


def _rebuilt(document: dict[str, Any], specials: int, scores: Mapping[str, float]) -> Tokenizer:
    model = document["model"] | {"vocab": [*document["model"]["vocab"][:specials], *scores.items()]}
    added = [token for token in document["added_tokens"] if token["id"] < specials]
    return Tokenizer.from_str(json.dumps(document | {"model": model, "added_tokens": added}))
