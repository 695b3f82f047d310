"""The options of the commands that read labelled reviews."""

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from reviewlens.commands import options

# The values of `schemas.results.Task`, which would load pydantic for `--help`.
TASKS = ("usefulness", "complexity")
_LABEL_COLUMNS = {"usefulness": "useful", "complexity": "complexity", "appraisal": "appraisal"}


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives `command` the path `data`, and `files`, the `LabelledFiles` that reads it."""

    @click.option(
        "--data",
        required=True,
        type=click.Path(exists=True, allow_dash=True, path_type=Path),
        help="A labelled file to split, or a folder of train, validation and test files.",
    )
    @options.text_option
    @options.field_option("useful", "useful", "The column of useful or useless, or of 1 or 0.")
    @options.field_option("complexity", "complexity", "The column of not_stated, simple, complex.")
    @options.field_option("appraisal", "appraisal", "The column of appreciation or judgment.")
    @click.option(
        "--label",
        "label_values",
        multiple=True,
        metavar="VALUE=LABEL",
        callback=_label_values,
        help="What a value in a label column means, such as Faydalı=useful. May be repeated.",
    )
    @options.encoding_option
    @wraps(command)
    def with_files(
        text_field: str | None, label_values: dict[str, str], encoding: str | None, **others: Any
    ) -> None:
        from reviewlens.files.labelled import LabelledFiles

        columns = {output: others.pop(f"{name}_field") for output, name in _LABEL_COLUMNS.items()}
        command(files=LabelledFiles(text_field, columns, label_values, encoding), **others)

    return with_files


def page_option(*flags: str, default: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Below `data_options`: the name of a page, and of the JSON that goes beside it."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            *flags,
            default=default,
            show_default=True,
            type=options.output_path,
            callback=options.in_a_folder,
            help="The page to write. The same figures go beside it as JSON.",
        )
        @wraps(command)
        def sparing_data(data: Path, **others: Any) -> None:
            from reviewlens.pages.rendering import page_and_figures

            page = others[flags[-1].removeprefix("--")]
            check_spares_data(page_and_figures(page), data, flags[-1])
            command(data=data, **others)

        return sparing_data

    return decorate


def check_spares_data(outputs: Iterable[Path], data: Path, flag: str) -> None:
    """Refuse an output that would replace `data`, or be read as one of its parts."""
    from reviewlens.files.labelled import is_part

    for output in outputs:
        options.check_output(output, data, flag)
        if data.is_dir() and data.samefile(output.resolve().parent) and is_part(output.resolve()):
            raise click.BadParameter(
                f"{output} would be taken for a part of --data; give another name", param_hint=flag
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
