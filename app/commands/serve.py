"""`reviewlens serve`."""

import os
import threading
from functools import cache
from typing import Literal, get_args, get_origin

import click

from reviewlens.garbage import collect_less_often

_EXIT_SECONDS = 5


class _SettingsCommand(click.Command):
    """Makes its options when they are first needed, which the list of commands never does."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*_options(), *super().get_params(ctx)]


@cache
def _options() -> list[click.Parameter]:
    from reviewlens.consumer.settings import ServeSettings, flag

    options: list[click.Parameter] = []
    for name, field in ServeSettings.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else None
        default = ",".join(field.default) if isinstance(field.default, tuple) else field.default
        options.append(
            click.Option(
                [flag(name)],
                type=click.Choice(choices) if choices else str,
                metavar=None if choices else name.rpartition("_")[2].upper(),
                help=f"{field.description}  [default: {default}]" if default else field.description,
            )
        )
    return options


@click.command(cls=_SettingsCommand)
def serve(**flags: str | None) -> None:
    """Score reviews from a Kafka topic into another.

    Each option is also a variable: --input-topic is REVIEWLENS_INPUT_TOPIC.
    """
    import asyncio

    from reviewlens.consumer.settings import ServeSettings

    collect_less_often()
    settings = ServeSettings.load({k: v for k, v in flags.items() if v is not None})

    from reviewlens.consumer.member import GaveUpError
    from reviewlens.serving.host import run_host
    from reviewlens.serving.log_output import set_up_logs

    set_up_logs(settings)
    try:
        asyncio.run(run_host(settings))
    except GaveUpError:
        # Python joins the inference threads at exit, and they may be the very thing that hangs.
        last_resort = threading.Timer(_EXIT_SECONDS, os._exit, [1])
        last_resort.daemon = True
        last_resort.start()
        raise
