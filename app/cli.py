"""The `reviewlens` command."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from reviewlens.schemas.errors import ReviewlensError

_COMMANDS = (
    "demo",
    "serve",
    "score",
    "explain",
    "report",
    "schema",
    "train",
    "teach",
    "validate",
    "audit",
    "study",
)


class _Commands(click.Group):
    """Imports only the command that is asked for, and shows our errors as one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"reviewlens.commands.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ReviewlensError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="reviewlens")
def main() -> None:
    """Score product reviews for usefulness and complexity, with the words that say why."""
    # Outside UTF-8, as in a redirect on Windows, a Turkish letter or an emoji would raise.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
