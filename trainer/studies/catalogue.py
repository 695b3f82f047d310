"""Which systems each paper compares, and the figures that it gives them."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from reviewlens.schemas.errors import ReviewlensError
from reviewlens.schemas.manifest import Strict
from reviewlens.schemas.results import Task
from reviewlens.trainer.recipe import Pretrained, Recipe, load_recipe

_FOLDER = Path(__file__).parent


class StudyError(ReviewlensError):
    """A study cannot be run, or its results cannot be read."""


class Entry(Strict):
    """A row of the comparison."""

    title: str
    paper_accuracy: float | None = None
    paper_f1: float | None = None
    folds: int | None = None
    """Run on this many folds only."""


class Tfidf(Entry):
    """The baseline of every comparison."""

    kind: Literal["tfidf"]


class FineTuned(Entry):
    """A recipe of `recipes/`."""

    kind: Literal["recipe"]
    recipe: str
    rate: float | None = None
    """Another learning rate for the recipe's transformers, as a point of the sweep."""

    def load(self) -> Recipe:
        """The recipe, as its file has it."""
        return load_recipe(str(_FOLDER / "recipes" / f"{self.recipe}.toml"))


class Frozen(Entry):
    """A classifier on the sentence vectors of an encoder that it does not change."""

    kind: Literal["frozen"]
    encoder: Pretrained
    classifier: Literal["logistic", "svm", "mlp", "graph_transformer", "gcn"]
    simcse_texts: int = 0
    """First train the encoder by unsupervised SimCSE, on this many texts outside the study."""


System = Annotated[Tfidf | FineTuned | Frozen, Field(discriminator="kind")]


class Study(Strict):
    """One paper's task and systems, the latter in the order in which they are run."""

    task: Task
    classes: tuple[str, str]
    """A system's score is for the second."""
    f1: Literal["macro", "binary"]
    group: str
    """The reviews that come closest to the paper's."""
    folds: int | None = None
    """Cross-validate on the training set. Without it, the data's own split is used."""
    explained: bool = False
    """Give fine-tuned systems SHAP terms, a map and their encoders' shares."""
    systems: dict[str, System]

    def chosen(self, names: tuple[str, ...]) -> dict[str, System]:
        """The systems of those names, in that order; all for none."""
        if unknown := [name for name in names if name not in self.systems]:
            raise StudyError(
                f"the {self.task} study has no system {unknown[0]!r}; "
                f"choose from {', '.join(self.systems)}"
            )
        return {name: self.systems[name] for name in names or self.systems}


def load_study(task: str) -> Study:
    """The study of `usefulness` or of `complexity`."""
    return Study.model_validate(tomllib.loads((_FOLDER / f"{task}.toml").read_text("utf-8")))
