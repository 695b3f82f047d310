"""`reviewlens score`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reviewlens.commands import options
from reviewlens.garbage import collect_less_often

if TYPE_CHECKING:
    from reviewlens.modelkit.bundle import Device


def _names(ctx: click.Context, param: click.Parameter, names: str | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    from pydantic import TypeAdapter

    from reviewlens.consumer.settings import Names

    return TypeAdapter(Names).validate_python(names)


@click.command()
@options.file_argument
@click.option(
    "-o",
    "--output",
    type=options.output_path,
    help="Write to this .jsonl, .csv, .xlsx or .parquet file.",
)
@click.option(
    "--keep-fields",
    "keep",
    metavar="NAMES",
    callback=_names,
    help="The columns to keep, separated by commas.  [default: all]",
)
@options.scoring_options
def score(file: Path, output: Path | None, bundle: str, device: "Device", **reading: Any) -> None:
    """Score a file of reviews.

    FILE is CSV, TSV, JSON Lines, a JSON array, xlsx or Parquet, gzipped or not, or - for standard
    input. The events come in its order: as a table on a terminal, and as JSON Lines in a pipe.
    A bad row is named on standard error, and makes the exit status 1.
    """
    from reviewlens.files.atomic import naming_faults
    from reviewlens.files.scoring import score_rows
    from reviewlens.files.writing import write_file, write_json_lines
    from reviewlens.pages.progress import FileProgress
    from reviewlens.pages.terminal import print_table

    collect_less_often()
    on_screen = output is None and sys.stdout.isatty()
    with FileProgress(file, bar=not on_screen) as progress:
        chunks = score_rows(progress.read(**reading), bundle, device)
        if output:
            options.check_output(output, file)
            write_file(chunks, output)
        elif on_screen:
            for count, chunk in enumerate(chunks):
                print_table((event for _, event in chunk), first=not count)
        else:
            with naming_faults("standard output"):
                write_json_lines(chunks, sys.stdout.buffer)
    if progress.bad_rows:
        sys.exit(1)
