"""`reviewlens train`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewlens.commands.data_options import data_options
from reviewlens.commands.verdict import against_option, conclude, report_option
from reviewlens.extras import needs_extra
from reviewlens.schemas.errors import ReviewlensError

if TYPE_CHECKING:
    from reviewlens.files.labelled import LabelledFiles


@click.command()
@click.argument("recipe")
@data_options
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The bundle's folder. A bundle already there is replaced only by one that passes.",
)
@click.option("--from", "base", metavar="BUNDLE", help="Adapt this bundle, such as 'starter'.")
@click.option(
    "--reference",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The reviews that ranks compare with. By default, those of --data.",
)
@click.option(
    "--soft-labels",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also learn from what `reviewlens teach` wrote of these reviews.",
)
@against_option
@report_option
def train(
    recipe: str,
    data: Path,
    files: "LabelledFiles",
    out: Path,
    base: str | None,
    reference: Path | None,
    soft_labels: Path | None,
    against: str | None,
    report: Path,
) -> None:
    """Train and validate a bundle on labelled reviews.

    RECIPE is a TOML file, or one of starter, paper and adapt (with --from). Run the same command
    again to carry on after an interruption.
    """
    from reviewlens.files.soft_labels import read_soft_labels
    from reviewlens.modelkit.bundle import Bundle
    from reviewlens.modelkit.scorer import Scorer
    from reviewlens.trainer.recipe import load_recipe

    steps, corpus = load_recipe(recipe), files.corpus(data)
    corpus.check()
    if soft_labels:
        corpus = corpus.taught(read_soft_labels(soft_labels))
    texts = [example.text for example in files.examples(reference)] if reference else None
    if texts == []:
        raise ReviewlensError(f"{reference} holds no review to compare ranks with")
    with needs_extra("train"):
        from reviewlens.trainer.pipeline import Run
    with ExitStack() as closing:
        rival = closing.enter_context(Scorer.load(against)) if against else None
        validation = Run(
            steps, corpus, out, Bundle.open(base) if base else None, texts, rival
        ).train()
    conclude(validation, report)
    click.echo(f"The bundle is in {out}.")
