"""Texts in, results out."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from os import PathLike
from typing import Self

import numpy as np

from reviewlens.modelkit.batching import Batcher
from reviewlens.modelkit.bundle import Bundle, BundleError, Device, graph_file
from reviewlens.modelkit.judging import Judge, Passage
from reviewlens.modelkit.language import detect_language, identifier
from reviewlens.modelkit.network import Network, Outputs
from reviewlens.modelkit.repeats import first_copies
from reviewlens.modelkit.shapley import GAMES, Game
from reviewlens.modelkit.verdicts import Floats, evidence
from reviewlens.modelkit.windows import Window, Windowing
from reviewlens.modelkit.words import split_words, word_starts
from reviewlens.schemas.events import ModelId
from reviewlens.schemas.results import Result
from reviewlens.schemas.reviews import checked_text

_NO_TEXT = Result(status="no_text", language=None, usefulness=None, complexity=None)
# Characters in a chunk of texts, for each token of the network's budget: some sixteen runs' worth.
_CHUNK_CHARACTERS = 64
# In log-odds. Another CPU's rounding or fp16 stays well inside it; wrong arithmetic does not.
_PROBE_TOLERANCE = 0.75


class Scorer:
    """Scores and explains texts with one bundle. Safe to share between threads and tasks."""

    def __init__(
        self,
        bundle: Bundle,
        device: Device = "cpu",
        threads: int | None = None,
        batch_size: int = 256,
        batch_wait_ms: float = 2.0,
    ) -> None:
        if batch_size < 1 or batch_wait_ms < 0:
            raise ValueError("batch_size must be positive, and batch_wait_ms not negative")
        self.manifest = manifest = bundle.manifest
        self.model = ModelId(name=manifest.name, version=manifest.version)
        self.windowing = Windowing(manifest.architecture, bundle.tokenizers())
        self.network = Network(
            bundle.folder / graph_file(device), manifest.architecture, device, threads
        )
        self.game = Game(self.network, manifest.calibration)
        [base_values] = self.game.payoffs([[]]).tolist()
        self._judge = Judge(manifest, dict(zip(GAMES, base_values, strict=True)))
        self._batcher = Batcher(self._score, batch_size, batch_wait_ms / 1000)

    @classmethod
    def load(
        cls,
        bundle: str | PathLike[str] = "starter",
        *,
        device: Device = "cpu",
        threads: int | None = None,
        batch_size: int = 256,
        batch_wait_ms: float = 2.0,
    ) -> Self:
        """Load `starter`, a folder or a Hugging Face repository, and check that it works here.

        `threads` defaults to the cores that the process may use. `batch_size` and
        `batch_wait_ms` bound the micro-batches that `ascore` callers share.
        """
        with ThreadPoolExecutor(1) as aside:
            # The language model takes as long to unpack as the bundle to load, and needs no GIL.
            language_model = aside.submit(identifier)
            scorer = cls(Bundle.open(bundle), device, threads, batch_size, batch_wait_ms)
        language_model.result()
        if not scorer._passes_probes():
            scorer.close()
            raise BundleError(
                f"the bundle {bundle} gives wrong scores for its own test texts on this {device}: "
                "its manifest was altered, or the hardware or ONNX Runtime computes it wrongly"
            )
        scorer.network.warm_up(scorer.windowing.of_text(scorer.manifest.probes[0].text)[0])
        return scorer

    def score(
        self,
        texts: Iterable[str | None],
        terms: int | None = 5,
        *,
        shapley: Callable[[Window], Floats] | None = None,
    ) -> list[Result]:
        """A result for each text, in order, with its `terms` weightiest words, or None for all.

        `shapley` replaces the bundle's one-pass estimates with values computed another way.
        """
        if terms is not None and terms < 0:
            raise ValueError("terms must be None or at least 0")
        return self._score(_checked(texts), terms, shapley)

    def submit(self, texts: Iterable[str | None]) -> Future[list[Result]]:
        """`score` off the calling thread, in a micro-batch shared with other callers."""
        # Checked here, so that a bad text fails its own caller and not its batch mates.
        return self._batcher.submit(_checked(texts))

    async def ascore_many(self, texts: Iterable[str | None]) -> list[Result]:
        """`score` without blocking the event loop."""
        return await asyncio.wrap_future(self.submit(texts))

    async def ascore(self, text: str | None) -> Result:
        """One text's result. Concurrent callers share micro-batches."""
        [result] = await self.ascore_many([text])
        return result

    def close(self) -> None:
        """Finish what was submitted, then stop the threads."""
        self._batcher.close()
        self.network.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _score(
        self,
        texts: Sequence[str | None],
        terms: int | None = 5,
        shapley: Callable[[Window], Floats] | None = None,
    ) -> list[Result]:
        """While the network runs one chunk, this thread judges the last and reads the next."""
        results: dict[int, Result] = {}
        running: deque[tuple[dict[int, Passage], Callable[[], Outputs]]] = deque()
        for chunk in _like_sized_chunks(texts, _CHUNK_CHARACTERS * self.network.budget):
            read = {at: self._read(texts[at]) for at in chunk}
            results |= {at: item for at, item in read.items() if isinstance(item, Result)}
            if passages := {at: item for at, item in read.items() if isinstance(item, Passage)}:
                running.append((passages, self.network.start(_windows(passages.values()))))
            if len(running) > 1:
                results |= self._judged(*running.popleft(), terms, shapley)
        for last in running:
            results |= self._judged(*last, terms, shapley)
        return [results[at] for at in range(len(texts))]

    def _judged(
        self,
        passages: dict[int, Passage],
        finish: Callable[[], Outputs],
        terms: int | None,
        shapley: Callable[[Window], Floats] | None,
    ) -> dict[int, Result]:
        outputs, windows = finish(), _windows(passages.values())
        shares = (lambda at: shapley(windows[at])) if shapley else outputs.shares.__getitem__
        results = self._judge.results([*passages.values()], outputs, shares, terms)
        return dict(zip(passages, results, strict=True))

    def _read(self, text: str | None) -> Passage | Result:
        if text is None or not text.strip():
            return _NO_TEXT
        words = split_words(text)
        starts = word_starts(text, words)
        if len(kept := first_copies(words)) < len(words):
            words, starts = [words[at] for at in kept], [starts[at] for at in kept]
        language = detect_language(words, self.manifest.languages)
        if language not in self.manifest.languages:
            return Result(
                status="unsupported_language", language=language, usefulness=None, complexity=None
            )
        return Passage(language, words, starts, self.windowing.of_words(words))

    def _passes_probes(self) -> bool:
        probes = self.manifest.probes
        logits = self.network.run([self.windowing.of_text(p.text)[0] for p in probes]).logits
        return all(
            np.allclose(
                evidence(logits[task]),
                evidence(np.array([probe.logits[task] for probe in probes])),
                atol=_PROBE_TOLERANCE,
            )
            for task in self.manifest.calibration
        )


def _like_sized_chunks(texts: Sequence[str | None], characters: int) -> list[list[int]]:
    """Indices, longest text first, so that each chunk's windows need little padding."""
    sizes = np.array([len(text or "") + 1 for text in texts])
    order = np.argsort(-sizes, kind="stable")
    cuts = np.flatnonzero(np.diff(sizes[order].cumsum() // characters)) + 1
    return [chunk.tolist() for chunk in np.split(order, cuts)]


def _windows(passages: Iterable[Passage]) -> list[Window]:
    return [window for passage in passages for window in passage.windows]


def _checked(texts: Iterable[str | None]) -> list[str | None]:
    if isinstance(texts, str | bytes):
        raise TypeError("expected a list of texts; for one text, pass [text]")
    return [checked_text(text) for text in texts]
