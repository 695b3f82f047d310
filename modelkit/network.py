"""Running a bundle's graph over many windows, on every core."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reviewlens.modelkit.bundle import Device
from reviewlens.modelkit.feeds import by_token_budget, feed
from reviewlens.modelkit.session import OutOfMemoryError, Session
from reviewlens.modelkit.windows import Window, window_size
from reviewlens.schemas.manifest import Architecture

# On the CPU a batch's activations should stay in cache; a GPU needs enough work to fill it.
_TOKEN_BUDGET: dict[Device, int] = {"cpu": 512, "cuda": 32_768}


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
        self._architecture = architecture
        self._budget = _TOKEN_BUDGET[device]
        if threads is None:
            # Unlike the standard library's count, this one respects a container's CPU quota.
            from joblib import cpu_count

            threads = cpu_count() if device == "cpu" else 2
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="reviewlens-inference")

    def run(self, windows: Sequence[Window]) -> Outputs:
        """Score one or more windows, sorted by length and batched by a token budget."""
        batches = list(by_token_budget([window_size(window) for window in windows], self._budget))
        runs = [
            run
            for parts in self._pool.map(lambda at: self._run([windows[i] for i in at]), batches)
            for run in parts
        ]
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

    def warm_up(self, window: Window) -> None:
        """Run one full batch, so that no review waits for a GPU's kernels and memory."""
        self.run([window] * (self._budget // window_size(window)))

    def close(self) -> None:
        """Stop the threads."""
        self._pool.shutdown()

    def _run(self, windows: Sequence[Window]) -> list[dict[str, NDArray[np.float32]]]:
        """One batch. If memory runs out it is run in halves, and later batches are that small."""
        try:
            return [self._session.run(feed(windows, self._architecture))]
        except OutOfMemoryError:
            if not (half := len(windows) // 2):
                raise
        self._budget = min(self._budget, half * window_size(windows[0]))
        return self._run(windows[:half]) + self._run(windows[half:])
