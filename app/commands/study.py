"""`reviewlens study`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewlens.commands.data_options import TASKS, data_options
from reviewlens.extras import needs_extra
from reviewlens.schemas.errors import ReviewlensError

if TYPE_CHECKING:
    from reviewlens.files.labelled import LabelledFiles

_out_option = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder of results. Each study has a folder of its own in it.",
)


def _stand_ins(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    stand_ins = {name: other for name, _, other in (pair.partition("=") for pair in pairs)}
    if not all([*stand_ins, *stand_ins.values()]):
        raise click.BadParameter("write ENCODER=OTHER, each a Hugging Face model or a folder")
    return stand_ins


@click.group()
def study() -> None:
    """Reproduce the comparisons of the two papers."""


@click.command()
@data_options
@_out_option
@click.option("--only", multiple=True, metavar="SYSTEM", help="Run this system. May be repeated.")
@click.option(
    "--group",
    metavar="NAME=VALUE",
    help="The reviews to use: language=CODE, source=NAME or all. By default, the paper's kind.",
)
@click.option(
    "--epochs", type=click.IntRange(1), metavar="N", help="Fine-tune for at most this many epochs."
)
@click.option("--frozen-embeddings", is_flag=True, help="Do not fine-tune the token embeddings.")
@click.option(
    "--stand-in",
    "stand_ins",
    multiple=True,
    metavar="ENCODER=OTHER",
    callback=_stand_ins,
    help="Use another encoder in place of one that cannot be had. May be repeated.",
)
def _run(
    data: Path,
    files: "LabelledFiles",
    out: Path,
    only: tuple[str, ...],
    group: str | None,
    epochs: int | None,
    frozen_embeddings: bool,
    stand_ins: dict[str, str],
) -> None:
    """Run this study's unfinished systems, and write its page."""
    with needs_extra("studies"):
        from reviewlens.pages.study import write_study
        from reviewlens.trainer.studies.budget import Budget
        from reviewlens.trainer.studies.catalogue import load_study
        from reviewlens.trainer.studies.comparison import Comparison
        from reviewlens.trainer.studies.folds import draw_sample
        from reviewlens.trainer.studies.queue import run_queue
        from reviewlens.trainer.studies.results import Results

    paper = load_study(str(click.get_current_context().info_name))
    systems = paper.chosen(only)
    sample = draw_sample(paper, files.corpus(data), group or paper.group)
    budget = Budget(epochs, frozen_embeddings, stand_ins)
    results = Results(out, paper)
    try:
        failed = run_queue(sample, systems, budget, results, partial(click.echo, err=True))
    except OSError as error:
        raise ReviewlensError(
            f"cannot go on in {out}: {error}; mend that, and run again"
        ) from error
    click.echo(f"Wrote {write_study(Comparison.of(results), results.folder)}.", err=True)
    if failed:
        raise ReviewlensError(f"could not run {', '.join(failed)}; the reasons are above")


for _task in TASKS:
    study.add_command(_run, _task)


@study.command()
@_out_option
@click.option(
    "--into",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Markdown file whose table to replace. By default the table is printed.",
)
def report(out: Path, into: Path | None) -> None:
    """Make the table and the pages of the runs that have finished."""
    with needs_extra("studies"):
        from reviewlens.pages.study import write_study
        from reviewlens.pages.study_table import insert_table, study_table
        from reviewlens.trainer.studies.catalogue import load_study
        from reviewlens.trainer.studies.comparison import Comparison
        from reviewlens.trainer.studies.results import Results

    folders = [Results(out, load_study(task)) for task in TASKS]
    comparisons = [Comparison.of(results) for results in folders]
    if not any(comparison.judged for comparison in comparisons):
        raise ReviewlensError(f"{out} holds no finished run; give the --out of a study")
    for results, comparison in zip(folders, comparisons, strict=True):
        if comparison.judged:
            click.echo(f"Wrote {write_study(comparison, results.folder)}.", err=True)
    if into:
        insert_table(study_table(comparisons), into)
    else:
        click.echo(study_table(comparisons))
