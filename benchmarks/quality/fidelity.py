"""How well each explainer agrees with the Shapley values of the served model."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from tqdm import tqdm

from benchmarks.quality.explained import Explained, explained
from benchmarks.quality.explainers import EXPLAINERS, Explainer
from benchmarks.quality.tables import mean_and_error, table
from reviewlens import Scorer
from reviewlens.modelkit.exact import MAX_ENUMERATED_WORDS, shapley_values
from reviewlens.modelkit.shapley import Game, weightiest
from reviewlens.modelkit.verdicts import Floats
from reviewlens.modelkit.windows import Window
from reviewlens.trainer.measures import spearman

# Each band's lengths, and its sample as a multiple of the size asked for: short texts are cheap.
_BANDS = {"6 to 10 words": (range(6, 11), 3), "15 to 30 words": (range(15, 31), 1)}
_HEAD, _REFERENCE = "One-pass head", "Reference"
_PAIRS_A_QUARTER = 4
_ROUNDS = range(4, 17)
_CONVERGED = 0.97
_TOP = 3


@dataclass(frozen=True)
class _CountedGame(Game):
    passes: list[int] = field(default_factory=list)

    def payoffs(self, coalitions: Sequence[Window]) -> Floats:
        self.passes.append(len(coalitions))
        return super().payoffs(coalitions)


@dataclass(frozen=True)
class _Run:
    values: Floats
    passes: int
    seconds: float


@dataclass(frozen=True)
class _Trial:
    """Every method's values for one review."""

    runs: dict[str, _Run]
    reference: _Run
    """A row of exact values, or a row for each half of the sample."""


def top_overlap(ours: Floats, theirs: Floats) -> float:
    """The share of the three weightiest words that both have."""
    return len({*weightiest(ours, _TOP)} & {*weightiest(theirs, _TOP)}) / _TOP


def reference(game: Game, review: Explained, random: np.random.Generator) -> Floats:
    """A row of exact values, or the two halves of a sample that grows until it is stable."""
    if len(review.window) <= MAX_ENUMERATED_WORDS:
        return shapley_values(game, review.window)[None, :, review.column]
    quarters = np.zeros((2, 2, len(review.window)))
    for rounds in range(1, _ROUNDS.stop):
        drawn = game.sample([review.window] * 4, _PAIRS_A_QUARTER, random)
        quarters += np.array(drawn)[..., review.column].reshape(quarters.shape)
        if rounds in _ROUNDS and spearman(*quarters.sum(axis=0)) >= _CONVERGED:
            break
    # Halved the other way: the halves that stopped the sampling agree by construction.
    return np.asarray(quarters.mean(axis=1) / rounds)


def report(scorer: Scorer, texts: Mapping[str, Sequence[str]], size: int) -> Iterator[str]:
    """Both measures of agreement by length, task and language, then what each method costs."""
    groups = explained(scorer, texts)
    trials: dict[str, dict[str, list[_Trial]]] = {band: {} for band in _BANDS}
    for band, (lengths, multiple) in _BANDS.items():
        for name, reviews in groups.items():
            sample = [r for r in reviews if len(r.window) in lengths][: size * multiple]
            progress = tqdm(sample, f"{name}, {band}", leave=False, disable=None)
            trials[band][name] = [_trial(scorer, r, seed) for seed, r in enumerate(progress)]
    methods = [*EXPLAINERS, _HEAD]
    for title, measure in {"Spearman": spearman, "Top-three overlap": top_overlap}.items():
        yield table(
            [title, "Reviews", *methods, "Reference's halves"],
            (
                [name, str(len(group)), *_agreement(group, measure)]
                for band in trials
                for name, group in ({f"**{band}**": _pooled(trials[band])} | trials[band]).items()
                if group
            ),
        )
    yield table(
        ["Cost a review", *methods, _REFERENCE],
        ([band, *_costs(group)] for band in trials if (group := _pooled(trials[band]))),
    )


def _trial(scorer: Scorer, review: Explained, seed: int) -> _Trial:
    random = np.random.default_rng(seed)

    def run(explainer: Explainer) -> _Run:
        game = _CountedGame(scorer.network, scorer.manifest.calibration)
        start = time.perf_counter()
        values = explainer(game, review, random)
        return _Run(values, sum(game.passes), time.perf_counter() - start)

    runs = {name: run(explainer) for name, explainer in EXPLAINERS.items()}
    start = time.perf_counter()
    scorer.score([review.text])
    runs[_HEAD] = _Run(review.estimates, 1, time.perf_counter() - start)
    return _Trial(runs, run(reference))


def _pooled(groups: Mapping[str, Sequence[_Trial]]) -> list[_Trial]:
    return [trial for group in groups.values() for trial in group]


def _agreement(trials: Sequence[_Trial], measure: Callable[[Floats, Floats], float]) -> list[str]:
    scores = [
        [measure(run.values, trial.reference.values.mean(axis=0)) for run in trial.runs.values()]
        for trial in trials
    ]
    halves = [measure(*t.reference.values) for t in trials if len(t.reference.values) == 2]
    return [
        *map(mean_and_error, np.transpose(scores)),
        mean_and_error(halves) if halves else "exact",
    ]


def _costs(trials: Sequence[_Trial]) -> list[str]:
    costs = [[(r.passes, r.seconds) for r in (*t.runs.values(), t.reference)] for t in trials]
    # A median leaves out the first call, in which shap compiles.
    return [
        f"{passes:,.0f} {'pass' if passes == 1 else 'passes'}, {seconds * 1000:,.0f} ms"
        for passes, seconds in np.median(costs, axis=0)
    ]
