"""Time reviewlens beside its peers: in one run, in turns, on the same cores and reviews."""

import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from rich.console import Console
from rich.progress import track
from rich.table import Table

from benchmarks.peers import Peer
from benchmarks.streaming import time_serve
from reviewlens import Scorer
from reviewlens.files.reading import read_reviews
from reviewlens.modelkit.bundle import Bundle
from reviewlens.schemas.reviews import MAX_TEXT_LENGTH, Review
from tests.kafka.broker import Broker
from tests.kafka.hosts import MODES

ENGINES = ("onnxruntime", "openvino")
_SHAP_TEXTS = 8
_LONGEST_TEXTS = 10
_SERVE_UNITS = {"rate": "reviews/s", "idle": "ms", "p99": "ms", "ready": "s", "memory": "MB"}


@click.command(help=__doc__)
@click.argument("reviews", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--peers", "python", required=True, type=Path, help="The peers' Python.")
@click.option("--bundle", default="starter", show_default=True)
@click.option("--rounds", default=5, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print every round's figures as JSON.")
def main(reviews: Path, python: Path, bundle: str, rounds: int, as_json: bool) -> None:
    rows = (row.review for row in read_reviews(reviews))
    texts = [row.text for row in rows if isinstance(row, Review) and row.text]
    manifest = Bundle.open(bundle).manifest
    figures = defaultdict(list)
    with ExitStack() as closing:
        peers = {
            engine: closing.enter_context(Peer(python, engine, manifest, texts))
            for engine in (*ENGINES, "shap")
        }
        broker = closing.enter_context(Broker(Path(closing.enter_context(TemporaryDirectory()))))
        # The first round warms the peers and the broker up, and is not counted.
        for number in track(range(rounds + 1), "Rounds", console=Console(stderr=True)):
            measured = dict(_round(broker, bundle, peers, texts))
            for name, value in (measured | _ratios(measured)).items() if number else ():
                figures[name].append(value)
    if as_json:
        click.echo(json.dumps(figures, indent=1))
        return
    table = Table("Measure", "Median", "Least", "Most", box=None)
    for name, values in figures.items():
        table.add_row(name, *(f"{of(values):,.2f}" for of in (statistics.median, min, max)))
    Console(width=120).print(table)


def _round(
    broker: Broker, bundle: str, peers: dict[str, Peer], texts: list[str]
) -> Iterator[tuple[str, float]]:
    for delivery in MODES:
        for name, value in time_serve(broker, bundle, delivery, texts).items():
            yield f"serve {delivery}: {name}, {_SERVE_UNITS[name]}", value
    for engine in ENGINES:
        yield f"{engine} unsorted: reviews/s", peers[engine].rate(texts)
    for size, sample in _samples(texts).items():
        # A new scorer remembers no word's tokens.
        with Scorer.load(bundle) as scorer:
            start = time.perf_counter()
            scorer.score(sample)
            yield f"Scorer.score {size}: reviews/s", len(sample) / (time.perf_counter() - start)
        for engine in ENGINES:
            yield f"{engine} sorted {size}: reviews/s", peers[engine].rate(sorted(sample, key=len))
    yield "transformers + shap: reviews/s", peers["shap"].rate(_spread(texts, _SHAP_TEXTS))
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "reviewlens", "--help"], check=True, capture_output=True)
    yield "--help: s", time.perf_counter() - start


def _samples(texts: list[str]) -> dict[str, list[str]]:
    """The reviews, their shortest quarter, their longest tenth, and them joined to the limit."""
    by_length, joined = sorted(texts, key=len), " ".join(texts)
    starts = range(0, len(joined), MAX_TEXT_LENGTH)[:_LONGEST_TEXTS]
    return {
        "all": texts,
        "short": by_length[: len(texts) // 4 + 1],
        "long": by_length[-(len(texts) // 10 + 1) :],
        "longest": [joined[start : start + MAX_TEXT_LENGTH] for start in starts],
    }


def _spread(texts: list[str], count: int) -> list[str]:
    """Texts of every length. shap's default explainer fails on a single word."""
    by_length = sorted((text for text in texts if len(text.split()) > 1), key=len)
    return [by_length[(2 * n + 1) * len(by_length) // (2 * count)] for n in range(count)]


def _ratios(measured: dict[str, float]) -> dict[str, float]:
    """Within one round, so that a slow spell of the machine falls on both sides."""

    def peer(how: str) -> float:
        return max(measured[f"{engine} {how}: reviews/s"] for engine in ENGINES)

    kafka, exactly_once = (measured[f"serve {mode}: rate, reviews/s"] for mode in MODES)
    ours = {size: measured[f"Scorer.score {size}: reviews/s"] for size in _samples([""])}
    return {
        "Kafka to Kafka / faster peer, unsorted": kafka / peer("unsorted"),
        **{
            f"Scorer.score / faster peer, sorted {size}": rate / peer(f"sorted {size}")
            for size, rate in ours.items()
        },
        "Scorer.score / transformers + shap": ours["all"]
        / measured["transformers + shap: reviews/s"],
        "Kafka to Kafka / Scorer.score": kafka / ours["all"],
        "exactly-once / at-least-once": exactly_once / kafka,
    }


main()
