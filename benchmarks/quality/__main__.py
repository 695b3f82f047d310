"""Measure a bundle's scores and explanations on held-out reviews, and print Markdown tables.

DATA is a folder of labelled train, validation and test files, with a `language` column.
"""

from contextlib import ExitStack
from pathlib import Path

import click

from benchmarks.quality import accuracy, behaviour, deletion, fidelity, padding, retyping
from benchmarks.quality.tables import LANGUAGES
from reviewlens import ReviewlensError, Scorer
from reviewlens.commands.options import device_option
from reviewlens.files.labelled import LabelledFiles, labelled_paths
from reviewlens.modelkit.bundle import Device
from reviewlens.trainer.corpus import Example, sampled

_PARTS = ("accuracy", "typing", "padding", "behaviour", "fidelity", "deletion")
_SEMEVAL_FILE = "semeval16-usability.jsonl"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--bundle",
    "bundles",
    multiple=True,
    default=["starter"],
    show_default=True,
    help="May be repeated. Accuracy is measured for each, and the rest for the first.",
)
@click.option(
    "--part", "parts", multiple=True, type=click.Choice(_PARTS), help="Only this. May be repeated."
)
@click.option(
    "--split", type=click.Choice(["test", "validation"]), default="test", show_default=True
)
@click.option(
    "--fidelity-reviews",
    type=click.IntRange(min=1),
    default=16,
    show_default=True,
    help="Long reviews for each task and language. Three times as many short ones are added.",
)
@device_option
def main(
    data: Path,
    bundles: tuple[str, ...],
    parts: tuple[str, ...],
    split: str,
    fidelity_reviews: int,
    device: Device,
) -> None:
    try:
        with ExitStack() as closing:
            scorers = {
                name: closing.enter_context(Scorer.load(name, device=device)) for name in bundles
            }
            _print(data, scorers, parts or _PARTS, split, fidelity_reviews)
    except ReviewlensError as error:
        raise click.ClickException(str(error)) from error


def _print(
    data: Path, scorers: dict[str, Scorer], parts: tuple[str, ...], split: str, size: int
) -> None:
    for name, scorer in scorers.items():
        if len(scorer.manifest.calibration) < 2:
            raise ReviewlensError(f"{name} has one task; `reviewlens validate` measures that")
    files, (train, validation, test) = LabelledFiles(), labelled_paths(data)
    reviews = files.examples(test if split == "test" else validation)
    semeval = _semeval(data / _SEMEVAL_FILE) if split == "test" else []
    texts = _by_language(reviews)
    first, *_ = scorers.values()
    reports = {
        "accuracy": lambda: accuracy.report(scorers, files.examples(train), reviews, semeval),
        "typing": lambda: retyping.report(first, texts),
        "padding": lambda: padding.report(first, texts),
        "behaviour": lambda: behaviour.report(first),
        "fidelity": lambda: fidelity.report(first, texts, size),
        "deletion": lambda: deletion.report(first, texts),
    }
    versions = ", ".join(f"{name} `{scorer.model.version}`" for name, scorer in scorers.items())
    click.echo(f"Measured on {len(reviews):,} {split} reviews: {versions}.")
    for part in parts:
        click.echo(f"\n### {part.capitalize()}")
        for block in reports[part]():
            click.echo(f"\n{block}")


def _semeval(path: Path) -> list[Example]:
    files = LabelledFiles(
        label_fields={"complexity": "usability"},
        label_values={"positive": "simple", "negative": "complex"},
    )
    return files.examples(path) if path.exists() else []


def _by_language(reviews: list[Example]) -> dict[str, list[str]]:
    """Each language's texts, shuffled, so that the first few of any kind are a fair sample."""
    texts = {
        code: sampled([r.text for r in reviews if f"language={code}" in r.groups], len(reviews))
        for code in LANGUAGES
    }
    if not any(texts.values()):
        raise ReviewlensError(f"no review has {' or '.join(LANGUAGES)} in a `language` column")
    return texts


if __name__ == "__main__":
    main()
