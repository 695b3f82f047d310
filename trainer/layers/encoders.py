"""The two kinds of encoder: a transformer, and a bag of character n-grams."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedModel

from reviewlens.modelkit.feeds import PADDING
from reviewlens.schemas.manifest import NgramSpec, TransformerSpec

_ATTENTION = "reviewlens"
_MASKED = -10_000.0
# In these, only attention mixes tokens once they are embedded, so all else can skip the padding.
_PACKABLE = ("bert", "distilbert", "roberta", "xlm-roberta")
_NGRAM_SIZES = (3, 4, 5)
_HASH_BASE = 1009


class Encoding(NamedTuple):
    """What an encoder makes of a batch of windows."""

    sentence: Tensor
    """[windows, width]"""
    states: Tensor
    """[windows, positions, width]"""
    present: Tensor
    """[windows, positions]: false for padding, which comes last."""
    words: Tensor
    """[windows, words, word_width]: what the SHAP head reads."""


def words_present(feed: Mapping[str, Tensor]) -> Tensor:
    """[windows, words]: false for padding."""
    return feed["spelling"][..., 0] > 0


class TransformerEncoder(nn.Module):
    """A BERT-like model from transformers."""

    def __init__(self, name: str, spec: TransformerSpec, body: PreTrainedModel) -> None:
        super().__init__()
        self.name = name
        self.pooling = spec.pooling
        self.body = body
        body.pooler = None  # type: ignore[assignment]
        body.set_attn_implementation(_ATTENTION)
        layers = body.config.num_hidden_layers
        self.read_layers = sorted({0, layers // 2, layers})
        self.width: int = body.config.hidden_size
        self.word_width = self.width * len(self.read_layers)

    def forward(self, feed: Mapping[str, Tensor]) -> Encoding:
        owners = feed[f"{self.name}_words"]
        present = owners != PADDING
        hidden = self._hidden_states(feed[f"{self.name}_ids"], present)
        states = hidden[-1].float()
        sentence = states[:, 0] if self.pooling == "cls" else _means(present[:, None], states)[:, 0]
        numbers = torch.arange(feed["spelling"].shape[1], device=owners.device)
        read = torch.cat([layer.detach() for layer in hidden], dim=-1).float()
        return Encoding(
            sentence, states, present, _means(owners[:, None] == numbers[:, None], read)
        )

    def _hidden_states(self, ids: Tensor, present: Tensor) -> list[Tensor]:
        """Those of `read_layers`. In torch, the batch passes as one row of its real tokens."""
        mask = torch.where(present, 0.0, _MASKED).to(self.body.dtype)
        run = partial(
            self.body,
            input_ids=ids,
            attention_mask=mask[:, None, None, :].expand(-1, 1, ids.shape[1], -1),
            output_hidden_states=True,
        )
        if torch.onnx.is_in_onnx_export() or self.body.config.model_type not in _PACKABLE:
            hidden = run().hidden_states
            return [hidden[layer] for layer in self.read_layers]
        embeddings = self.body.get_submodule("embeddings")
        with embeddings.register_forward_hook(lambda _, __, states: states[present][None]):
            hidden = run(packed_from=present).hidden_states
        return [_unpacked(hidden[layer], present) for layer in self.read_layers]


class NgramEncoder(nn.Module):
    """Sums the embeddings of each word's character n-grams, which it hashes inside the graph."""

    def __init__(self, spec: NgramSpec) -> None:
        super().__init__()
        self.buckets = spec.buckets
        self.width = self.word_width = spec.width
        # Zeros, so that an n-gram that training never saw says nothing. Row 0 is for padding.
        self.table = nn.Embedding.from_pretrained(
            torch.zeros(spec.buckets + 1, spec.width), freeze=False, padding_idx=0
        )

    def forward(self, feed: Mapping[str, Tensor]) -> Encoding:
        spelling = hashes = feed["spelling"]
        rows = []
        for size in range(2, max(_NGRAM_SIZES) + 1):
            last = spelling[..., size - 1 :]
            hashes = hashes[..., :-1] * _HASH_BASE + last
            if size in _NGRAM_SIZES:
                hashes = hashes % self.buckets
                rows.append(torch.where(last > 0, hashes + 1, 0))
        words = self.table(torch.cat(rows, dim=-1)).sum(dim=2)
        present = words_present(feed)
        count = present.float().sum(dim=1, keepdim=True).clamp(min=1)
        return Encoding(words.sum(dim=1) / count.sqrt(), words, present, words.detach())


def _means(members: Tensor, states: Tensor) -> Tensor:
    weights = members.float()
    return (weights / weights.sum(dim=-1, keepdim=True).clamp(min=1)) @ states


def _unpacked(row: Tensor, present: Tensor) -> Tensor:
    """[1, tokens, ...] becomes [windows, positions, ...], with zeros for padding."""
    return row.new_zeros(*present.shape, *row.shape[2:]).index_put_((present,), row[0])


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor, **options: Any
) -> tuple[Tensor, None]:
    """Attention that exports as one ONNX operator, and so needs no pattern to be fused."""
    scale = options.get("scaling")
    if (present := options.pop("packed_from", None)) is not None:
        query, key, value = (
            _unpacked(part.transpose(1, 2), present).transpose(1, 2) for part in (query, key, value)
        )
        return _attend(module, query, key, value, mask, **options)[0][present][None], None
    if not torch.onnx.is_in_onnx_export():
        attended = nn.functional.scaled_dot_product_attention(
            query, key, value, mask.to(query.dtype), options.get("dropout", 0.0), scale=scale
        )
        return attended.transpose(1, 2), None
    heads = query.shape[1]
    query, key, value = (part.transpose(1, 2).flatten(2) for part in (query, key, value))
    attended, *_ = torch.onnx.ops.attention(
        query, key, value, mask, q_num_heads=heads, kv_num_heads=heads, scale=scale
    )
    return attended, None


AttentionInterface.register(_ATTENTION, _attend)
