"""Running a study's systems one after another, from wherever the last run stopped."""

import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from reviewlens.schemas.errors import ReviewlensError
from reviewlens.trainer.studies.budget import Budget
from reviewlens.trainer.studies.catalogue import System
from reviewlens.trainer.studies.folds import Sample
from reviewlens.trainer.studies.results import HeldOut, Outcome, Results, Rows, Run
from reviewlens.trainer.studies.systems import Plan, plan
from reviewlens.trainer.studies.traits import traits_of
from reviewlens.trainer.workspace import Workspace

_DECIMALS = 4


def run_queue(
    sample: Sample,
    systems: Mapping[str, System],
    budget: Budget,
    results: Results,
    say: Callable[[str], None],
) -> list[str]:
    """Run the unfinished systems, and return those that failed. Processes can share a queue."""
    work = results.folder / ".work"
    with FileLock(work / "rows.lock"):
        results.claim(_rows(sample))
    failed = []
    for name, system in systems.items():
        try:
            with FileLock(work / f"{name}.lock", blocking=False):
                if results.path(name).exists():
                    say(f"{name}: finished earlier; delete {results.path(name)} to run it again")
                    continue
                planned = plan(system, budget, work / "vectors")
                outcomes = []
                for number in range(len(sample.folds[: system.folds])):
                    say(f"{name}: fold {number + 1}")
                    outcomes.append(_outcome(planned, sample, number, work / name))
                run = Run(settings=planned.settings, departures=planned.departures, folds=outcomes)
                results.write(name, run)
                shutil.rmtree(work / name)
        except Timeout:
            say(f"{name}: another process is running it")
        except ReviewlensError as error:
            say(f"{name}: {error}")
            failed.append(name)
    return failed


def _outcome(planned: Plan, sample: Sample, number: int, folder: Path) -> Outcome:
    inputs = json.dumps(planned.settings), sample.checksum(), str(number)
    finished = Workspace(folder, *inputs)
    if (saved := finished.load("outcome")) is None:
        # A checkpoint can take gigabytes, so it goes as soon as its fold is done.
        checkpoints = Workspace(folder / "checkpoints", *inputs)
        outcome = planned.fit(sample, sample.folds[number], checkpoints)
        saved = outcome.model_dump() | {"scores": np.round(outcome.scores, _DECIMALS).tolist()}
        finished.save("outcome", saved)
        checkpoints.remove()
    return Outcome.model_validate(saved)


def _rows(sample: Sample) -> Rows:
    folds = []
    for fold in sample.folds:
        traits = [traits_of(text) for text in sample.texts(fold.held_out)]
        folds.append(
            HeldOut(
                labels="".join(map(str, sample.labels[fold.held_out])),
                traits={name: "".join(str(int(row[name])) for row in traits) for name in traits[0]},
            )
        )
    return Rows(checksum=sample.checksum(), folds=folds)
