"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


def _known_encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    if name is not None:
        try:
            "".encode(name)
        except LookupError:
            raise click.BadParameter(f"{name!r} is not an encoding; try utf-8 or cp1252") from None
    return name


def field_option(name: str, default: str | None, about: str) -> Callable[[_Command], _Command]:
    """`--NAME-field`, which names a column."""
    return click.option(
        f"--{name}-field", default=default, show_default=True, metavar="NAME", help=about
    )


text_option = field_option("text", None, "The column of the text, if its name is not a usual one.")
bundle_option = click.option(
    "--bundle",
    default="starter",
    show_default=True,
    metavar="NAME",
    help="The models: a folder, a Hugging Face repository or 'starter'.",
)
device_option = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"]),
    default="cpu",
    show_default=True,
    help="Where the models run.",
)
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_known_encoding,
    help="The file's encoding, if it is not UTF-8, UTF-16 or a Windows-1254 table.",
)
file_argument = click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
output_path = click.Path(dir_okay=False, path_type=Path)


def in_a_folder(ctx: click.Context, param: click.Parameter, path: Path) -> Path:
    """A callback that refuses a missing folder before the long work, and not after it."""
    if not path.resolve().parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}")
    return path


def check_output(output: Path, file: Path, flag: str = "--output") -> None:
    """Refuse to write over the input, whose bad rows and other sheets would be lost."""
    if output.exists() and file.exists() and output.samefile(file):
        raise click.BadParameter(f"{output} is the input file; give another name", param_hint=flag)


def scoring_options(command: _Command) -> _Command:
    """How to read a file of reviews, and what to score it with."""
    ids = field_option("id", "review_id", "The column of the review's id.")
    products = field_option("product", "product_id", "The column of the product's id.")
    return text_option(ids(products(encoding_option(bundle_option(device_option(command))))))
