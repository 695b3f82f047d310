"""What a study leaves on disk: enough for every analysis, and no review's text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError

from reviewlens.schemas.errors import first_problem
from reviewlens.schemas.manifest import Strict
from reviewlens.trainer.drafts import drafting
from reviewlens.trainer.studies.catalogue import Study, StudyError

_Record = TypeVar("_Record", bound=Strict)


class HeldOut(Strict):
    """A fold's held-out reviews. Each string has a 0 or a 1 for each review."""

    labels: str
    traits: dict[str, str]


class Rows(Strict):
    """The reviews that every run in a folder was judged on."""

    checksum: str
    folds: list[HeldOut]


class Insight(Strict):
    """What a fine-tuned model goes by."""

    terms: dict[str, dict[str, float]]
    """For each class, the words with the largest mean SHAP value towards it."""
    points: list[tuple[float, float]]
    """Each held-out review's vector, on its first two principal components."""
    shares: dict[str, float]
    """Each encoder's part in the log-odds."""


class Outcome(Strict):
    """One fit."""

    scores: list[float]
    """For each held-out review, from 0 to 1. Above a half is the study's second class."""
    history: list[dict[str, float]] = Field(default_factory=list)
    chosen: dict[str, float | str] = Field(default_factory=dict)
    """What a grid search settled on."""
    insight: Insight | None = None


class Run(Strict):
    """One system, on all of its folds."""

    settings: dict[str, Any]
    departures: list[str]
    """How the settings differ from the catalogue's."""
    folds: list[Outcome]


@dataclass(frozen=True)
class Results:
    """The folder of one study, inside `root`."""

    root: Path
    study: Study

    @property
    def folder(self) -> Path:
        """It holds `rows.json`, and a file for each finished system."""
        return self.root / self.study.task

    def path(self, name: str) -> Path:
        """The file of a system's run."""
        return self.folder / f"{name}.json"

    def rows(self) -> Rows | None:
        """None before the study's first start."""
        return self._read("rows", Rows)

    def runs(self) -> dict[str, Run]:
        """The finished runs, in the catalogue's order."""
        return {name: run for name in self.study.systems if (run := self._read(name, Run))}

    def claim(self, rows: Rows) -> None:
        """Tie the folder to `rows`. Runs on other reviews could not be compared."""
        if (known := self.rows()) and known.checksum != rows.checksum and self.runs():
            raise StudyError(
                f"{self.folder} holds runs on other reviews or labels; give another --out"
            )
        self.write("rows", rows)

    def write(self, name: str, record: Rows | Run) -> None:
        """A kill leaves no half-written file."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with drafting(self.path(name), name) as stream:
            stream.write(record.model_dump_json(exclude_defaults=True).encode() + b"\n")

    def _read(self, name: str, kind: type[_Record]) -> _Record | None:
        try:
            return kind.model_validate_json(self.path(name).read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError as error:
            raise StudyError(
                f"{self.path(name)} is damaged: {first_problem(error)}; delete it to run it again"
            ) from error
