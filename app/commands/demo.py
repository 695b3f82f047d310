"""`reviewlens demo`."""

import click

from reviewlens.commands.options import bundle_option


@click.command()
@bundle_option
def demo(bundle: str) -> None:
    """Send sample reviews through the consumer, on an embedded broker."""
    import asyncio

    from reviewlens.demo.round_trip import round_trip, sample_reviews
    from reviewlens.pages.terminal import print_table

    reviews = sample_reviews()
    click.echo(f"Sending {len(reviews)} model-written reviews through the consumer...", err=True)
    print_table(asyncio.run(round_trip(reviews, bundle)))
