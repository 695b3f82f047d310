"""Running a bundle's graph over many windows, on every core."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reviewlens.modelkit.bundle import Device
from reviewlens.modelkit.feeds import Feed, by_token_budget, feed
from reviewlens.modelkit.session import OutOfMemoryError, Session
from reviewlens.modelkit.windows import Window, window_size
from reviewlens.schemas.manifest import Architecture

# On the CPU a batch's activations should stay in cache; a GPU needs enough work to fill it.
_TOKEN_BUDGET: dict[Device, int] = {"cpu": 512, "cuda": 32_768}
# With a mask, CUDA's fused attention takes only such lengths, and others a slower kernel.
_TOKEN_MULTIPLE: dict[Device, int] = {"cpu": 1, "cuda": 4}
_WINDOWS_AT_ONCE = 4096

_Run = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Outputs:
    """What the graph says of each window, in the order given."""

    logits: dict[str, NDArray[np.float64]]
    """A row for each window, under `usefulness`, `complexity` and `appraisal` where trained."""
    shares: list[NDArray[np.float32]]
    """For each window, a row for each word and a column for each of `shapley.GAMES`."""


class Network:
    """A graph and the threads that run it."""

    def __init__(
        self, graph: Path, architecture: Architecture, device: Device, threads: int | None
    ) -> None:
        self._session = Session(graph, device)
        self._feed = partial(feed, architecture=architecture, multiple=_TOKEN_MULTIPLE[device])
        self.budget = _TOKEN_BUDGET[device]
        """The most tokens in one run of the graph, with each window padded to the longest."""
        if threads is None:
            # Unlike the standard library's count, this one respects a container's CPU quota.
            from joblib import cpu_count

            threads = cpu_count() if device == "cpu" else 2
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="reviewlens-inference")

    def run(self, windows: Sequence[Window]) -> Outputs:
        """Score one or more windows, sorted by length and batched by a token budget."""
        return self.start(windows)()

    def logits(self, windows: Sequence[Window]) -> dict[str, NDArray[np.float64]]:
        """The logits alone, of any number of windows: few are held as arrays at a time."""
        # Windows of one size still differ in what each encoder reads, and are padded to the most.
        totals = [sum(len(ids) for piece in window for ids in piece.tokens) for window in windows]
        order = np.lexsort((totals, [window_size(window) for window in windows]))
        parts = np.array_split(order, math.ceil(len(windows) / _WINDOWS_AT_ONCE))
        runs = [self.run([windows[at] for at in part]).logits for part in parts]
        return {name: np.concatenate([r[name] for r in runs])[order.argsort()] for name in runs[0]}

    def start(self, windows: Sequence[Window]) -> Callable[[], Outputs]:
        """Begin `run`, and return the call that waits for its outputs."""
        batches = list(by_token_budget([window_size(window) for window in windows], self.budget))
        # Made here: on the graph's threads, each NumPy call would queue for the GIL anew.
        feeds = (self._feed([windows[at] for at in batch]) for batch in batches)
        return partial(_in_order, self._pool.map(self._run, feeds), batches, windows)

    def warm_up(self, window: Window) -> None:
        """Run one full batch, so that no review waits for a GPU's kernels and memory."""
        self.run([window] * (self.budget // window_size(window)))

    def close(self) -> None:
        """Stop the threads."""
        self._pool.shutdown()

    def _run(self, arrays: Feed) -> list[_Run]:
        """One batch. If memory runs out it is run in halves, and later batches are that small."""
        try:
            return [self._session.run(arrays)]
        except OutOfMemoryError:
            if not (half := len(arrays["spelling"]) // 2):
                raise
        runs = [
            run
            for rows in (slice(half), slice(half, None))
            for run in self._run({name: array[rows] for name, array in arrays.items()})
        ]
        # Only now: had even one window failed, the batch's size would not have been the cause.
        self.budget = min(self.budget, half * max(array.shape[1] for array in arrays.values()))
        return runs


def _in_order(
    answers: Iterable[list[_Run]], batches: Sequence[list[int]], windows: Sequence[Window]
) -> Outputs:
    runs = [run for parts in answers for run in parts]
    order = np.argsort(np.concatenate(batches))
    logits = {
        name: np.concatenate([run[name] for run in runs], dtype=np.float64)[order]
        for name in runs[0]
        if name != "shares"
    }
    shares = [row for run in runs for row in run["shares"]]
    return Outputs(
        logits, [shares[at][: len(window)] for at, window in zip(order, windows, strict=True)]
    )
