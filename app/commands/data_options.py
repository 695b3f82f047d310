"""The options of the commands that read labelled reviews."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from reviewlens.commands.options import encoding_option

_LABEL_COLUMNS = {"usefulness": "useful", "complexity": "complexity", "appraisal": "appraisal"}


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives `command` the path `data`, and `files`, the `LabelledFiles` that reads it."""

    @click.option(
        "--data",
        required=True,
        type=click.Path(exists=True, path_type=Path),
        help="A labelled file to split, or a folder of train, validation and test files.",
    )
    @click.option("--text-field", metavar="NAME", help="The column of the text.")
    @_column_option("useful", "useful or useless, or 1 or 0")
    @_column_option("complexity", "not_stated, simple or complex")
    @_column_option("appraisal", "appreciation or judgment")
    @click.option(
        "--label",
        "label_values",
        multiple=True,
        metavar="VALUE=LABEL",
        callback=_label_values,
        help="What a value in a label column means, such as Faydalı=useful. May be repeated.",
    )
    @encoding_option
    @wraps(command)
    def with_files(
        text_field: str | None, label_values: dict[str, str], encoding: str | None, **others: Any
    ) -> None:
        from reviewlens.files.labelled import LabelledFiles

        columns = {output: others.pop(f"{name}_field") for output, name in _LABEL_COLUMNS.items()}
        command(files=LabelledFiles(text_field, columns, label_values, encoding), **others)

    return with_files


def _column_option(name: str, labels: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    about = f"The column that says {labels}."
    return click.option(
        f"--{name}-field", default=name, show_default=True, metavar="NAME", help=about
    )


def _label_values(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    from reviewlens.trainer.corpus import LABELS

    known = [label for labels in LABELS.values() for label in labels]
    values = {value: label for value, _, label in (pair.rpartition("=") for pair in pairs)}
    if "" in values or not set(values.values()) <= set(known):
        raise click.BadParameter(f"write VALUE=LABEL, where LABEL is one of {', '.join(known)}")
    return values
