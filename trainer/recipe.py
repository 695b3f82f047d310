"""A recipe: which models to train, how, and what a bundle must reach."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    Tag,
    ValidationError,
    model_validator,
)

from reviewlens.schemas.errors import ReviewlensError, first_problem
from reviewlens.schemas.manifest import EncoderName, HeadSpec, NgramSpec, Strict
from reviewlens.schemas.results import Task

_SHIPPED = Path(__file__).parent / "recipes"


class RecipeError(ReviewlensError):
    """A recipe cannot be read, or asks for the impossible."""


class Pretrained(Strict):
    """A transformer encoder to fine-tune."""

    pretrained: str
    """A Hugging Face model or a folder."""
    config: dict[str, Any] = Field(default_factory=dict)
    """Overrides of its configuration. A lower `num_hidden_layers` keeps the first layers."""
    pooling: Literal["cls", "mean"] = "cls"
    vocabulary: PositiveInt | None = None
    """Prune a SentencePiece vocabulary to this many pieces."""
    folded: bool = False
    """While pruning, merge the pieces that differ only in letter case and diacritics."""

    @model_validator(mode="after")
    def _folds_while_pruning(self) -> Self:
        if self.folded and not self.vocabulary:
            raise ValueError("folded needs a vocabulary size")
        return self


def _encoder_kind(encoder: Any) -> str:
    kind = encoder.get("kind") if isinstance(encoder, dict) else getattr(encoder, "kind", None)
    return "ngrams" if kind == "ngrams" else "transformer"


EncoderRecipe = Annotated[
    Annotated[Pretrained, Tag("transformer")] | Annotated[NgramSpec, Tag("ngrams")],
    Discriminator(_encoder_kind),
]


class Training(Strict):
    """How the classifiers are fitted, with AdamW."""

    epochs: PositiveInt = 4
    batch_size: PositiveInt = 32
    patience: PositiveInt | None = None
    """Stop after this many epochs without a better validation F1. The best epoch is kept."""
    transformer_rate: PositiveFloat = 5e-5
    ngram_rate: PositiveFloat = 3e-3
    head_rate: PositiveFloat = 1e-3
    encoder_rates: dict[EncoderName, PositiveFloat] = Field(default_factory=dict)
    """Learning rates for single encoders, by name."""
    schedule: Literal["linear", "cosine", "constant_with_warmup"] = "linear"
    warmup: float = Field(default=0.06, ge=0, le=1)
    weight_decay: NonNegativeFloat = 0.01
    frozen_embeddings: bool = False
    """Leave the transformers' token embeddings as they are, which saves time and memory."""
    class_weights: dict[Task, NonNegativeFloat] = Field(default_factory=dict)
    """Weigh each class by its inverse frequency to this power: 1 balances, 0 does nothing."""
    solo_weight: NonNegativeFloat = 0
    """Weight of a loss on each fused encoder alone, so that none leans on the others."""
    temperature: PositiveFloat = 1
    """Soft labels' log-odds are divided by this, which shows more of a teacher's doubts."""
    padded: float = Field(default=0, ge=0, le=1)
    """The share of reviews that each epoch repeats, or pads with empty reviews or an emoji."""


class Explaining(Strict):
    """How the amortized SHAP head is fitted."""

    width: PositiveInt = 96
    texts: PositiveInt = 20_000
    max_words: PositiveInt = 64
    """Longer texts are cut to this length: a target's cost grows with its square."""
    pairs: PositiveInt = 1
    """Antithetic pairs of permutations for each text."""
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    rate: PositiveFloat = 2e-3


class Gates(Strict):
    """What a bundle must reach."""

    export_gap: float = 0.005
    """Largest mean gap between the graph's probabilities and torch's."""
    int8_cost: float = 0.005
    """Largest loss of macro-F1 to INT8, and to fp16."""
    batch_score_gap: float = 0.005
    batch_rank_gap: float = 1.0
    calibration_error: float = 0.05
    shap_spearman: float = 0.6
    """Least mean rank correlation between the one-pass SHAP values and exact ones."""
    shap_texts: PositiveInt = 60
    significance: float = Field(default=0.025, ge=0, lt=0.5)
    """One-sided level at which a bundle counts as worse than a rival."""
    kept_agreement: float = 0.95
    """Least agreement with the `--from` bundle on a task that has no new labels."""


class Recipe(Strict):
    """With `--from`, the bundle's own encoders, heads and sizes replace those given here."""

    name: str | None = None
    """The bundle's name in events. By default, that of its folder."""
    seed: int = Field(default=0, ge=0)
    languages: list[str] | None = Field(default=None, min_length=1)
    """ISO 639 codes. By default, those that are common in the data."""
    window_tokens: int = Field(default=128, ge=16, le=512)
    notes: str = ""
    """Markdown for the model card: where the data comes from, and on what terms."""
    encoders: dict[EncoderName, EncoderRecipe] = Field(default_factory=dict)
    heads: dict[Task, HeadSpec] = Field(default_factory=dict)
    training: Training = Training()
    explainer: Explaining = Explaining()
    gates: Gates = Gates()

    @model_validator(mode="after")
    def _heads_name_encoders(self) -> Self:
        named = {name for head in self.heads.values() for name in head.encoders}
        if unknown := sorted({*named, *self.training.encoder_rates} - self.encoders.keys()):
            raise ValueError(f"there is no [encoders.{unknown[0]}]")
        return self


def load_recipe(source: str) -> Recipe:
    """The shipped recipe of that name, or the TOML file at that path."""
    shipped = {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}
    try:
        document = shipped.get(source, Path(source)).read_text(encoding="utf-8-sig")
        return Recipe.model_validate(tomllib.loads(document))
    except OSError as error:
        raise RecipeError(
            f"no recipe at {source}: give a TOML file or one of {', '.join(shipped)}"
        ) from error
    except ValidationError as error:
        raise RecipeError(f"recipe {source}: {first_problem(error)}") from error
    except ValueError as error:
        raise RecipeError(f"recipe {source} is not UTF-8 TOML: {error}") from error
