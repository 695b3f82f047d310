"""What the models say about one text."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

Task = Literal["usefulness", "complexity"]
Status = Literal["scored", "no_text", "unsupported_language"]
UsefulnessLabel = Literal["useless", "useful"]
ComplexityLabel = Literal["not_stated", "simple", "complex"]
Appraisal = Literal["appreciation", "judgment"]
Probability = Annotated[float, Field(ge=0, le=1)]

# The order of each tuple is the order of the model's outputs.
USEFULNESS_LABELS: tuple[UsefulnessLabel, ...] = get_args(UsefulnessLabel)
COMPLEXITY_LABELS: tuple[ComplexityLabel, ...] = get_args(ComplexityLabel)
APPRAISALS: tuple[Appraisal, ...] = get_args(Appraisal)


class Frozen(BaseModel):
    """An immutable model whose field docstrings reach its JSON Schema."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


class Term(Frozen):
    """A word and its share of a score. `text[start:end] == term`, counted in code points."""

    term: str
    start: int
    end: int
    shap: float
    """Positive points to `useful`, or to the complexity label."""


class Usefulness(Frozen):
    """Whether the review tells another buyer something about the product."""

    label: UsefulnessLabel
    score: Probability
    """Calibrated probability of `useful`. Equals `base_value`, the terms' `shap` and `rest`."""
    rank: Annotated[float, Field(ge=0, le=100)]
    """Percentage of the bundle's reference reviews that score lower."""
    base_value: Probability
    """The score of the empty text."""
    rest: float
    """Sum of the SHAP values of the words that `terms` leaves out."""
    terms: list[Term]
    """The words with the largest absolute SHAP value, largest first."""


class ComplexityScores(Frozen):
    """Calibrated probability of each complexity label."""

    not_stated: Probability
    simple: Probability
    complex: Probability


class Complexity(Frozen):
    """How hard the reviewer finds the product to set up, learn or operate."""

    label: ComplexityLabel
    confidence: Probability
    """Probability of `label`. Equals `base_value`, the terms' `shap` and `rest`."""
    scores: ComplexityScores
    appraisal: Appraisal | None
    """Whether the review values the ease itself, or judges whom it suits."""
    base_value: Probability | None
    """The empty text's probability of `label`. Null for `not_stated`."""
    rest: float | None
    """Sum of the SHAP values of the words that `terms` leaves out. Null for `not_stated`."""
    terms: list[Term]
    """The words with the largest absolute SHAP value, largest first. Empty for `not_stated`."""


class Result(Frozen):
    """Both judgements of a text. Each is null unless scored, or if the bundle lacks its task."""

    status: Status
    language: str | None
    """ISO 639 code. Null when there is no text."""
    usefulness: Usefulness | None
    complexity: Complexity | None

    def judgement(self, task: Task) -> Usefulness | Complexity | None:
        """One task's part of the result."""
        return self.usefulness if task == "usefulness" else self.complexity
