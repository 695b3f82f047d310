"""`reviewlens explain`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewlens.commands import options
from reviewlens.extras import needs_extra

if TYPE_CHECKING:
    from reviewlens.modelkit.bundle import Device
    from reviewlens.modelkit.scorer import Scorer
    from reviewlens.pages.explanation import Method
    from reviewlens.schemas.results import Result


@click.command()
@click.argument("text")
@click.option(
    "--exact",
    is_flag=True,
    help="Compute the values with the shap library: exact up to 12 words, sampled above.",
)
@click.option("--html", type=options.output_path, help="Write the explanation as a page.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@options.bundle_option
@options.device_option
def explain(
    text: str, exact: bool, html: Path | None, as_json: bool, bundle: str, device: "Device"
) -> None:
    """Show every word's share of a review's scores.

    TEXT is the review, or - for standard input.
    """
    from pydantic_core import to_json

    from reviewlens.modelkit.scorer import Scorer
    from reviewlens.pages.explanation import print_explanation, write_explanation
    from reviewlens.schemas.reviews import checked_text

    text = _piped_text() if text == "-" else text
    checked_text(text)
    with Scorer.load(bundle, device=device) as scorer:
        result, method = _explained(scorer, text, exact)
    if html:
        write_explanation(text, result, method, scorer.model, html)
    if as_json:
        click.echo(to_json({"text": text, **dict(result), "model": scorer.model, "method": method}))
    elif not html:
        print_explanation(text, result, method)


def _piped_text() -> str:
    from reviewlens.schemas.reviews import MAX_TEXT_LENGTH

    most = 4 * MAX_TEXT_LENGTH + len("\ufeff\r\n".encode())
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise click.ClickException(f"the text is over the limit of {MAX_TEXT_LENGTH:,} characters")
    return data.decode("utf-8-sig", "surrogateescape").rstrip("\r\n")


def _explained(scorer: "Scorer", text: str, exact: bool) -> "tuple[Result, Method]":
    if not exact:
        return scorer.score([text], terms=None)[0], "estimated"
    with needs_extra("explain"):
        from reviewlens.modelkit.exact import explain_exactly
    result, sampled = explain_exactly(scorer, text)
    return result, "sampled" if sampled else "exact"
