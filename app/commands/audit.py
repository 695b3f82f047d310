"""`reviewlens audit`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewlens.commands import options
from reviewlens.commands.data_options import data_options
from reviewlens.extras import needs_extra
from reviewlens.schemas.errors import ReviewlensError

if TYPE_CHECKING:
    from reviewlens.files.labelled import LabelledFiles
    from reviewlens.trainer.audit.labels import Placed

_TASKS = ("usefulness", "complexity")


@click.command()
@data_options
@click.option("--task", type=click.Choice(_TASKS), help="By default, each task that has labels.")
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
@click.option(
    "-o",
    "--output",
    type=options.output_path,
    default="audit.html",
    callback=options.in_a_folder,
    show_default=True,
    help="The page to write. The same findings go beside it as JSON.",
)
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
        from reviewlens.trainer.audit import labels
        from reviewlens.trainer.audit.findings import Audit

        if topics:
            from reviewlens.trainer.audit.topics import topics_by_class
        if sentiment:
            from reviewlens.trainer.audit.sentiment import sentiment_by_class

    paths, page, figures = (
        labelled_paths(data),
        output.with_suffix(".html"),
        output.with_suffix(".json"),
    )
    for path in paths:
        options.check_output(page, path)
        options.check_output(figures, path)
    seconds = dict(zip(_TASKS, (second_useful_field, second_complexity_field), strict=True))
    labelled = {
        name: placed
        for name in ([task] if task else _TASKS)
        if (placed := _column(files, paths, name, files.label_fields[name])) or seconds[name]
    }
    if not labelled:
        raise ReviewlensError(
            f"no review has a {task or ' or '.join(_TASKS)} label; "
            "name the columns with --useful-field and --complexity-field"
        )
    # Whatever can refuse the labels comes before the slow steps.
    agreements = {
        name: labels.agreement(placed, _column(files, paths, name, second), name)
        for name, placed in labelled.items()
        if (second := seconds[name])
    }
    classes = {name: labels.by_class(placed, name) for name, placed in labelled.items()}
    tasks = {}
    for name, members in classes.items():
        more = {
            "agreement": agreements.get(name),
            "topics": topics_by_class(members, topic_encoder, per_class) if topics else None,
            "sentiment": sentiment_by_class(members, sentiment_model, per_class)
            if sentiment
            else None,
        }
        tasks[name] = labels.examine(labelled[name], name).model_copy(update=more)
        click.echo(f"{name.capitalize()}: {summary(tasks[name])}")
    write_audit(Audit(tasks=tasks), page, figures)
    click.echo(
        f"Wrote {click.format_filename(page)} and {click.format_filename(figures)}.", err=True
    )


def _column(files: "LabelledFiles", paths: list[Path], task: str, column: str) -> "Placed":
    reader = replace(files, label_fields={task: column})
    return {
        f"{click.format_filename(path.name)}, row {number}": example
        for path in paths
        for number, example in reader.numbered(path)
        if example.labels
    }
