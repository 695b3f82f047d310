"""Running a bundle's graph over many windows, on every core."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reviewlens.modelkit.bundle import Device
from reviewlens.modelkit.feeds import by_token_budget, feed
from reviewlens.modelkit.session import open_session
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
        self._session = open_session(graph, device)
        self._architecture = architecture
        self._budget = _TOKEN_BUDGET[device]
        self._names = [output.name for output in self._session.get_outputs()]
        if threads is None:
            # Unlike the standard library's count, this one respects a container's CPU quota.
            from joblib import cpu_count

            threads = cpu_count() if device == "cpu" else 2
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="reviewlens-inference")

    def run(self, windows: Sequence[Window]) -> Outputs:
        """Score one or more windows, sorted by length and batched by a token budget."""
        batches = list(by_token_budget([window_size(window) for window in windows], self._budget))
        runs = list(self._pool.map(lambda batch: self._run([windows[i] for i in batch]), batches))
        order = np.argsort(np.concatenate(batches))
        logits = {
            name: np.concatenate([run[name] for run in runs], dtype=np.float64)[order]
            for name in self._names
            if name != "shares"
        }
        shares = [row for run in runs for row in run["shares"]]
        return Outputs(
            logits, [shares[at][: len(window)] for at, window in zip(order, windows, strict=True)]
        )

    def close(self) -> None:
        """Stop the threads."""
        self._pool.shutdown()

    def _run(self, windows: Sequence[Window]) -> dict[str, NDArray[np.float32]]:
        arrays = self._session.run(self._names, feed(windows, self._architecture))
        return dict(zip(self._names, arrays, strict=True))
