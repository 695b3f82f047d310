"""The outcome of validating a bundle. It holds figures, and no review."""

from pydantic import computed_field

from reviewlens.schemas.events import ModelId
from reviewlens.schemas.results import Frozen, Task


class Gate(Frozen):
    """A measured value and the limit that it must keep to."""

    name: str
    about: str
    value: float
    limit: float
    at_most: bool

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return self.value <= self.limit if self.at_most else self.value >= self.limit

    @property
    def bound(self) -> str:
        return f"{'at most' if self.at_most else 'at least'} {self.limit:.4g}"


class Subset(Frozen):
    """Macro-F1 on some of the test reviews."""

    name: str
    reviews: int
    f1: float
    rivals: dict[str, float]


class TaskFigures(Frozen):
    """How one task does on the test reviews."""

    labels: list[str]
    subsets: list[Subset]
    """All reviews first, then each language and source."""
    confusion: list[list[int]]
    """A row for each true label and a column for each predicted one."""
    reliability: list[list[float]]
    """Mean confidence, accuracy and count, for each occupied tenth of the confidence scale."""
    shap_pairs: list[tuple[float, float]]
    """Each sampled word's exact Shapley value and its one-pass estimate."""


class Validation(Frozen):
    """`validation.json`."""

    model: ModelId
    gates: list[Gate]
    tasks: dict[Task, TaskFigures]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return all(gate.passed for gate in self.gates)
