"""`reviewlens schema`."""

import json

import click


@click.command()
@click.option(
    "--asyncapi",
    is_flag=True,
    help="Print the AsyncAPI document, with the topics and fields of any REVIEWLENS_* variables.",
)
def schema(asyncapi: bool) -> None:
    """Print the JSON Schema of the events."""
    from reviewlens import specification
    from reviewlens.consumer.settings import Settings

    document = (
        specification.asyncapi(Settings.load({})) if asyncapi else specification.json_schema()
    )
    click.echo(json.dumps(document, indent=2))
