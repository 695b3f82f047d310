"""The manifest: what a bundle holds, how to read it and how to tell that it is whole."""

import hashlib
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from reviewlens.schemas.results import Frozen, Task

FORMAT_VERSION = 1

EncoderName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9]*$")]
FileName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]


class Strict(Frozen):
    """A model that refuses unknown fields, so that a typo is not ignored."""

    model_config = ConfigDict(extra="forbid")


class TransformerSpec(Strict):
    """A transformer encoder and the way its tokenizer is fed."""

    kind: Literal["transformer"] = "transformer"
    config: dict[str, Any]
    """The transformers configuration."""
    pooling: Literal["cls", "mean"]
    folded: bool
    """Whether the vocabulary ignores letter case and diacritics."""
    first_token: int
    last_token: int
    pad_token: int


class NgramSpec(Strict):
    """A bag of hashed character n-grams."""

    kind: Literal["ngrams"] = "ngrams"
    buckets: int = Field(default=131_071, ge=2)
    width: int = Field(default=32, ge=1)


class HeadSpec(Strict):
    """A classifier over one or more encoders."""

    encoders: list[EncoderName] = Field(min_length=1)
    fusion: Literal["concat", "weighted_sum", "attention"] = "concat"
    gru: int = Field(default=0, ge=0)
    """Units in each direction of a BiGRU over the first encoder's states; 0 for none."""
    readout: Literal["last", "max"] = "last"
    """What stands for the BiGRU's states: each direction's last, or each unit's largest."""
    dropout: float = Field(default=0.1, ge=0, lt=1)


class Architecture(Strict):
    """Enough to rebuild the torch model around the bundle's weights."""

    encoders: dict[EncoderName, Annotated[TransformerSpec | NgramSpec, Field(discriminator="kind")]]
    heads: dict[Task, HeadSpec] = Field(min_length=1)
    appraisal: bool
    """Whether the complexity head was trained to tell appreciation from judgment."""
    window_tokens: int
    explainer_width: int

    @property
    def transformers(self) -> dict[str, TransformerSpec]:
        """The encoders that read tokens."""
        return {
            name: spec for name, spec in self.encoders.items() if isinstance(spec, TransformerSpec)
        }


class Calibration(Strict):
    """Probabilities are the softmax of `scale * logits + bias`."""

    scale: float = Field(gt=0)
    bias: list[float]


class Probe(Strict):
    """A text and the logits that a working runtime gives it."""

    text: str
    logits: dict[Task, list[float]]


class Manifest(Strict):
    """`manifest.json`."""

    format_version: Literal[1] = 1
    name: str
    languages: list[str] = Field(min_length=1)
    checksums: dict[FileName, str]
    """SHA-256 of each graph, weight file and tokenizer."""
    architecture: Architecture
    calibration: dict[Task, Calibration]
    rank_reference: list[float]
    """Evenly spaced quantiles of the reference reviews' raw log-odds of being useful."""
    probes: list[Probe] = Field(min_length=1)
    recipe: dict[str, Any]
    data_checksum: str
    metrics: dict[str, float]

    @model_validator(mode="after")
    def _covers_its_tasks(self) -> Self:
        if self.calibration.keys() != self.architecture.heads.keys():
            raise ValueError("each task needs one calibration")
        if any(probe.logits.keys() != self.calibration.keys() for probe in self.probes):
            raise ValueError("each probe needs logits for each task")
        if "usefulness" in self.calibration and len(self.rank_reference) < 2:
            raise ValueError("usefulness needs a rank reference")
        return self

    @property
    def version(self) -> str:
        """A hash of everything that bears on a result."""
        parts = {"languages", "checksums", "architecture", "calibration", "rank_reference"}
        return hashlib.sha256(self.model_dump_json(include=parts).encode()).hexdigest()[:16]
