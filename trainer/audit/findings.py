"""What an audit finds."""

from reviewlens.schemas.manifest import Strict


class Agreement(Strict):
    """Between two label columns, on the rows that have both."""

    kappa: float | None
    """Cohen's. None where both columns hold one and the same label throughout."""
    labels: list[str]
    counts: list[list[int]]
    """A row for each label in the first column, and a column for each in the second."""


class Suspect(Strict):
    """A row whose label a model disputes, having learnt from other texts' labels alone."""

    place: str
    text: str
    label: str
    likelier: str
    probability: float
    """That of `likelier`."""


class Topic(Strict):
    """A cluster of like reviews."""

    words: list[str]
    shares: dict[str, float]
    """For each class, the share of its reviews that fall in this topic."""


class Sentiment(Strict):
    """How a sentiment model reads each class's English reviews."""

    tones: list[str]
    counts: dict[str, list[int]]


class Findings(Strict):
    """The audit of one task's labels."""

    counts: dict[str, int]
    learnt_f1: float
    """The macro-F1 of TF-IDF under cross-validation."""
    suspects: list[Suspect]
    """Every disputed row, the least likely label first."""
    conflicts: list[list[str]]
    """The places of texts that are repeated with different labels."""
    terms: dict[str, dict[str, float]]
    agreement: Agreement | None = None
    topics: list[Topic] | None = None
    sentiment: Sentiment | None = None


class Audit(Strict):
    """`audit.json`."""

    tasks: dict[str, Findings]
