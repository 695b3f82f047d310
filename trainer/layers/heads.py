"""What sits on the encoders: fusion, the classifiers and the SHAP head."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from reviewlens.modelkit.shapley import GAMES
from reviewlens.schemas.manifest import HeadSpec
from reviewlens.trainer.layers.encoders import Encoding
from reviewlens.trainer.layers.recurrent import BiGRU


class Fusion(nn.Module):
    """Joins sentence vectors by concatenation, a learned weighted sum or attention."""

    def __init__(self, kind: str, widths: Sequence[int]) -> None:
        super().__init__()
        self.kind = kind
        self.width = sum(widths) if kind == "concat" else max(widths)
        if kind != "concat":
            self.projections = nn.ModuleList(
                nn.Identity() if width == self.width else nn.Linear(width, self.width)
                for width in widths
            )
        if kind == "weighted_sum":
            self.weights = nn.Parameter(torch.zeros(len(widths)))
        if kind == "attention":
            self.attention = nn.Linear(self.width * len(widths), len(widths))

    def forward(self, vectors: Sequence[Tensor]) -> Tensor:
        if self.kind == "concat":
            return torch.cat(list(vectors), dim=-1)
        stacked = torch.stack(
            [project(v).float() for project, v in zip(self.projections, vectors, strict=True)], 1
        )
        weights = self.attention(stacked.flatten(1)) if self.kind == "attention" else self.weights
        return (weights.softmax(dim=-1)[..., None] * stacked).sum(dim=1)


class Head(nn.Module):
    """Turns one task's encoders into a vector: an optional BiGRU, fusion and dropout."""

    def __init__(self, spec: HeadSpec, widths: Sequence[int]) -> None:
        super().__init__()
        self.spec = spec
        self.recurrent = BiGRU(widths[0], spec.gru) if spec.gru else None
        self.widths = [2 * spec.gru or widths[0], *widths[1:]]
        self.fusion = Fusion(spec.fusion, self.widths)
        self.dropout = nn.Dropout(spec.dropout)

    def forward(self, encodings: Sequence[Encoding]) -> tuple[Tensor, list[Tensor]]:
        """The fused vector, and those that went into it."""
        vectors = [encoding.sentence for encoding in encodings]
        if self.recurrent:
            present = encodings[0].present
            every, vectors[0] = self.recurrent(encodings[0].states, present)
            if self.spec.readout == "max":
                # A GRU's states lie above -1.
                vectors[0] = torch.where(present[..., None], every, -1.0).amax(dim=1)
        return self.dropout(self.fusion(vectors)), vectors


class Explainer(nn.Module):
    """Predicts each word's Shapley value in each game from the scoring pass's hidden states."""

    def __init__(self, word_width: int, logits: int, width: int) -> None:
        super().__init__()
        self.words = nn.Sequential(nn.Dropout(0.1), nn.Linear(word_width, width))
        self.context = nn.Sequential(nn.Linear(2 * logits + 2, width), nn.GELU())
        self.mix = nn.Sequential(nn.LayerNorm(width), nn.GELU())
        self.recurrent = BiGRU(width, width // 2)
        self.shares = nn.Sequential(
            nn.Linear(2 * width + width // 2 * 2, width), nn.GELU(), nn.Linear(width, len(GAMES))
        )

    def forward(self, words: Tensor, logits: Tensor, present: Tensor) -> Tensor:
        """[windows, words, games]. Only differences count: `shapley.settle` sets the sum."""
        count = present.float().sum(dim=1, keepdim=True).clamp(min=1)
        summary = torch.cat([logits / 4, logits.tanh(), count.log() / 2, 1 / count], dim=1)
        context = self.context(summary)[:, None]
        own = self.mix(self.words(words) + context)
        around, _ = self.recurrent(own, present)
        shares: Tensor = self.shares(torch.cat([own, around, own * context], dim=-1))
        # The more words share a score, the less each one gets.
        return shares / count.sqrt()[..., None]
