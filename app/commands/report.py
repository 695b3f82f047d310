"""`reviewlens report`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from reviewlens.commands import options

if TYPE_CHECKING:
    from reviewlens.files.reading import Row
    from reviewlens.modelkit.bundle import Device
    from reviewlens.schemas.events import Event


@click.command()
@options.file_argument
@click.option(
    "-o",
    "--output",
    type=options.output_path,
    default="report.html",
    show_default=True,
    help="The page to write.",
)
@options.scoring_options
@click.pass_context
def report(
    ctx: click.Context, /, file: Path, output: Path, bundle: str, device: "Device", **reading: Any
) -> None:
    """Make a page about a file of reviews.

    It shows each product's best reviews and what makes it complex. FILE is anything that `score`
    reads. If it holds enriched events, their scores are used, unless --bundle is given.
    """
    from reviewlens.files.enriched import events_of
    from reviewlens.files.reading import shown_name
    from reviewlens.pages.progress import FileProgress
    from reviewlens.pages.report import write_report

    def scored(rows: "Iterable[Row]") -> "Iterator[Event]":
        from reviewlens.files.scoring import score_rows

        return (event for chunk in score_rows(rows, bundle, device) for _, event in chunk)

    options.check_output(output, file)
    afresh = ctx.get_parameter_source("bundle") is not ParameterSource.DEFAULT
    with FileProgress(file) as progress:
        rows = progress.read(keep=(), **reading)
        events = scored(rows) if afresh else events_of(rows, scored, progress.refuse)
        title = click.format_filename(shown_name(Path(file.name)))
        write_report(events, output, title=title)
    click.echo(f"Wrote {click.format_filename(output)}.", err=True)
    if progress.bad_rows:
        sys.exit(1)
