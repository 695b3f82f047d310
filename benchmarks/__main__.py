"""Time reviewlens beside its peers: in one run, in turns, on the same cores and reviews."""

import json
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import click
from rich.console import Console
from rich.progress import track

from benchmarks.parts import EACH_ROUND, ONCE, Bench
from benchmarks.peers import ENGINES, Peer
from benchmarks.targets import table
from reviewlens.files.reading import read_reviews
from reviewlens.modelkit.bundle import Bundle, Device
from reviewlens.schemas.reviews import Review
from tests.kafka.broker import Broker

_PARTS = [part.__name__ for part in EACH_ROUND + ONCE]
# Enough for the broker's JVM to compile its busy paths.
_WARM_UP_SHARE = 4


@click.command(help=__doc__)
@click.argument("reviews", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--peers", "python", type=Path, help="The peers' Python. Without it, none runs.")
@click.option("--bundle", default="starter", show_default=True)
@click.option("--larger-bundle", help="A bundle that --bundle should outrun ten times.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True)
@click.option(
    "--only", type=click.Choice(_PARTS), multiple=True, default=_PARTS, help="Repeatable."
)
@click.option("--limit", type=click.IntRange(1), help="Use a sample of this many reviews.")
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print every round's figures as JSON.")
def main(
    reviews: Path,
    python: Path | None,
    bundle: str,
    larger_bundle: str | None,
    device: Device,
    only: tuple[str, ...],
    limit: int | None,
    rounds: int,
    as_json: bool,
) -> None:
    texts, manifest = _texts(reviews, limit), Bundle.open(bundle).manifest
    each_round, once = ([p for p in parts if p.__name__ in only] for parts in (EACH_ROUND, ONCE))
    figures = defaultdict(list)
    with ExitStack() as closing:
        engines = [*(ENGINES if each_round else ()), *({"shap"} & {*only})] if python else []
        peers = {e: closing.enter_context(Peer(python, e, manifest, texts)) for e in engines}
        for peer in peers.values():
            peer.rate(["Warming up."])
        folder = Path(closing.enter_context(TemporaryDirectory()))
        broker = closing.enter_context(Broker(folder)) if "stream" in only else None
        shap = peers.pop("shap", None)
        bench = Bench(bundle, device, texts, peers, shap, broker, larger_bundle)
        if each_round:
            list(each_round[0](replace(bench, texts=texts[::_WARM_UP_SHARE])))
        for part in track(each_round * rounds + once, "Timing", console=Console(stderr=True)):
            for name, value in part(bench):
                figures[name].append(value)
    Console(stderr=as_json, width=110).print(table(figures))
    if as_json:
        click.echo(json.dumps(figures, indent=1))


def _texts(reviews: Path, limit: int | None) -> list[str]:
    rows = (row.review for row in read_reviews(reviews))
    texts = [row.text for row in rows if isinstance(row, Review) and row.text]
    if not texts:
        raise click.BadParameter("it has no review with a text", param_hint="REVIEWS")
    kept = Random(0).sample(range(len(texts)), min(limit or len(texts), len(texts)))
    return [texts[at] for at in sorted(kept)]


main()
