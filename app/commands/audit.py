"""`reviewlens audit`."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewlens.commands.data_options import TASKS, data_options, page_option
from reviewlens.extras import needs_extra
from reviewlens.schemas.errors import ReviewlensError

if TYPE_CHECKING:
    from reviewlens.files.labelled import LabelledFiles
    from reviewlens.trainer.audit.labels import Placed


@click.command()
@data_options
@click.option("--task", type=click.Choice(TASKS), help="By default, each task that has labels.")
@click.option(
    "--second-useful-field", metavar="NAME", help="A second labelling, for Cohen's kappa."
)
@click.option("--second-complexity-field", metavar="NAME", help="The same for complexity.")
@click.option("--topics/--no-topics", default=True, help="Find each class's topics.")
@click.option(
    "--topic-encoder",
    default="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    show_default=True,
    metavar="NAME",
    help="A Hugging Face model or a folder.",
)
@click.option("--sentiment/--no-sentiment", default=True, help="Set sentiment against the labels.")
@click.option(
    "--sentiment-model",
    default="distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    show_default=True,
    metavar="NAME",
    help="A Hugging Face model or a folder. It is given English reviews only.",
)
@click.option(
    "--per-class",
    default=500,
    show_default=True,
    type=click.IntRange(10),
    help="How many reviews of each class topics and sentiment are drawn from.",
)
@page_option("-o", "--output", default="audit.html")
def audit(
    data: Path,
    files: "LabelledFiles",
    task: str | None,
    second_useful_field: str | None,
    second_complexity_field: str | None,
    topics: bool,
    topic_encoder: str,
    sentiment: bool,
    sentiment_model: str,
    per_class: int,
    output: Path,
) -> None:
    """Show whether a set of labels can be trusted, and which rows to look at again."""
    with needs_extra("audit"):
        from reviewlens.files.labelled import labelled_paths
        from reviewlens.pages.audit import summary, write_audit
        from reviewlens.pages.rendering import page_and_figures
        from reviewlens.trainer.audit import labels
        from reviewlens.trainer.audit.findings import Audit

    seconds = {"usefulness": second_useful_field, "complexity": second_complexity_field}
    with _rereadable(data) as copy:
        read = partial(_column, files, labelled_paths(copy))
        labelled = {
            name: placed
            for name in ([task] if task else TASKS)
            if (placed := read(name, files.label_fields[name])) or seconds[name]
        }
        agreements = {
            name: labels.agreement(placed, read(name, second), name)
            for name, placed in labelled.items()
            if (second := seconds[name])
        }
    if not labelled:
        raise ReviewlensError(
            f"no review has a {task or ' or '.join(TASKS)} label; "
            "name the columns with --useful-field and --complexity-field"
        )
    classes = {name: labels.by_class(placed, name) for name, placed in labelled.items()}
    # These take seconds to import, so whatever can refuse the labels has come first.
    with needs_extra("audit"):
        if topics:
            from reviewlens.trainer.audit.topics import topics_by_class
        if sentiment:
            from reviewlens.trainer.audit.sentiment import sentiment_by_class
    tasks = {}
    for name, members in classes.items():
        more = {
            "agreement": agreements.get(name),
            "topics": topics_by_class(members, topic_encoder, per_class) if topics else None,
            "sentiment": sentiment_by_class(members, sentiment_model, per_class)
            if sentiment
            else None,
        }
        tasks[name] = labels.examine(labelled[name], members, name).model_copy(update=more)
        click.echo(f"{name.capitalize()}: {summary(tasks[name])}")
    page, figures = page_and_figures(output)
    write_audit(Audit(tasks=tasks), page, figures)
    click.echo(
        f"Wrote {click.format_filename(page)} and {click.format_filename(figures)}.", err=True
    )


@contextmanager
def _rereadable(data: Path) -> Iterator[Path]:
    """Each column of labels takes a pass, and a pipe would give only the first."""
    if data.is_dir() or data.is_file():
        yield data
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "standard input")
        with click.open_file(data, "rb") as pipe, copy.open("wb") as stream:
            shutil.copyfileobj(pipe, stream)
        yield copy


def _column(files: "LabelledFiles", paths: list[Path], task: str, column: str) -> "Placed":
    reader = replace(files, label_fields={task: column})
    return {
        f"{click.format_filename(path.name)}, row {number}": example
        for path in paths
        for number, example in reader.numbered(path)
        if example.labels
    }
