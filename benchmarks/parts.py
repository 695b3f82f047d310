"""The parts of the benchmark. Each times reviewlens, and straight after it what it is held to,
so that a slow spell of the machine falls on both sides of a ratio."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from benchmarks.arithmetic import int8_operations_a_second, useful_operations
from benchmarks.peers import Peer
from benchmarks.processes import time_help, time_score
from benchmarks.streaming import time_serve
from reviewlens import Scorer
from reviewlens.modelkit.bundle import Bundle, Device
from reviewlens.schemas.reviews import MAX_TEXT_LENGTH
from tests.kafka.broker import Broker
from tests.kafka.hosts import MODES

Figures = Iterator[tuple[str, float]]

_SHAP_TEXTS = 8
_LONGEST_TEXTS = 10
_LARGER_BUNDLE_TEXTS = 300
_FILE_REVIEWS = 100_000


@dataclass(frozen=True)
class Bench:
    """What is timed, on what, and beside what."""

    bundle: str
    device: Device
    texts: list[str]
    peers: Mapping[str, Peer]
    shap: Peer | None
    broker: Broker | None
    larger_bundle: str | None


def stream(bench: Bench) -> Figures:
    """Kafka to Kafka, and the peers on the reviews as they arrive."""
    assert bench.broker
    rates = []
    for delivery in MODES:
        settings = {"bundle": bench.bundle, "device": bench.device, "delivery": delivery}
        figures = time_serve(bench.broker, bench.texts, **settings)
        rates.append(figures["reviews/s"])
        yield from ((f"serve {delivery}: {name}", value) for name, value in figures.items())
    at_least_once, exactly_once = rates
    yield "exactly-once / at-least-once", exactly_once / at_least_once
    yield "Kafka to Kafka / Scorer.score", at_least_once / _rate(bench, bench.texts)
    yield from _against_peers(bench, "Kafka to Kafka", at_least_once, "unsorted", bench.texts)


def score(bench: Bench) -> Figures:
    """`Scorer.score`, the peers on the reviews sorted by length, and the CPU's own limit."""
    rate = _rate(bench, bench.texts)
    yield "Scorer.score: reviews/s", rate
    operations = useful_operations(Bundle.open(bench.bundle), bench.texts) / len(bench.texts)
    yield "useful arithmetic: GFLOP/s", rate * operations / 1e9
    if bench.device == "cpu":
        yield "INT8 products alone: GFLOP/s", (most := int8_operations_a_second()) / 1e9
        yield "useful arithmetic / INT8 products alone", rate * operations / most
    if bench.larger_bundle:
        sample = _spread(bench.texts, _LARGER_BUNDLE_TEXTS)
        yield "larger bundle: reviews/s", (slower := _rate(bench, sample, bench.larger_bundle))
        yield "Scorer.score / larger bundle", _rate(bench, sample) / slower
    yield from _against_peers(bench, "Scorer.score", rate, "sorted", sorted(bench.texts, key=len))
    yield "--help: s", time_help()


def lengths(bench: Bench) -> Figures:
    """The reviews' shortest quarter, their longest tenth, and them joined up to the limit."""
    by_length, joined = sorted(bench.texts, key=len), " ".join(bench.texts)
    starts = range(0, len(joined), MAX_TEXT_LENGTH)[:_LONGEST_TEXTS]
    samples = {
        "short": by_length[: len(by_length) // 4 + 1],
        "long": by_length[-(len(by_length) // 10 + 1) :],
        "longest": [joined[start : start + MAX_TEXT_LENGTH] for start in starts],
    }
    for size, sample in samples.items():
        yield f"Scorer.score, {size}: reviews/s", (rate := _rate(bench, sample))
        yield from _against_peers(bench, f"Scorer.score, {size}", rate, f"sorted, {size}", sample)


def shap(bench: Bench) -> Figures:
    """transformers with shap's default text explainer, which fails on a single word."""
    if bench.shap:
        sample = _spread([text for text in bench.texts if len(text.split()) > 1], _SHAP_TEXTS)
        yield "transformers + shap: reviews/s", (theirs := bench.shap.rate(sample))
        yield "Scorer.score / transformers + shap", _rate(bench, bench.texts) / theirs


def file(bench: Bench) -> Figures:
    """`reviewlens score`. Its file repeats the reviews, so `Scorer.score` gets them twice too."""
    options = f"--bundle={bench.bundle}", f"--device={bench.device}"
    with Scorer.load(bench.bundle, device=bench.device) as scorer:
        scorer.score(bench.texts)
        before = _timed(scorer, bench.texts)
        rate, early, late = time_score(bench.texts, _FILE_REVIEWS, *options)
        after = _timed(scorer, bench.texts)
    yield "score FILE: reviews/s", rate
    yield "score FILE: peak memory after a fifth, MB", early
    yield "score FILE: peak memory at the end, MB", late
    yield "score FILE / Scorer.score", rate / statistics.mean([before, after])


EACH_ROUND: list[Callable[[Bench], Figures]] = [stream, score, lengths]
ONCE: list[Callable[[Bench], Figures]] = [shap, file]


def _rate(bench: Bench, texts: list[str], bundle: str | None = None) -> float:
    # A new scorer remembers no word's tokens.
    with Scorer.load(bundle or bench.bundle, device=bench.device) as scorer:
        return _timed(scorer, texts)


def _timed(scorer: Scorer, texts: list[str]) -> float:
    start = time.perf_counter()
    scorer.score(texts)
    return len(texts) / (time.perf_counter() - start)


def _against_peers(bench: Bench, ours: str, rate: float, order: str, texts: list[str]) -> Figures:
    theirs = {engine: peer.rate(texts) for engine, peer in bench.peers.items()}
    yield from ((f"{engine} {order}: reviews/s", value) for engine, value in theirs.items())
    if theirs:
        yield f"{ours} / faster peer", rate / max(theirs.values())


def _spread(texts: list[str], count: int) -> list[str]:
    """At most `count` texts, of every length."""
    by_length, count = sorted(texts, key=len), min(count, len(texts))
    return [by_length[(2 * n + 1) * len(by_length) // (2 * count)] for n in range(count)]
