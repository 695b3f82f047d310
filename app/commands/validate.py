"""`reviewlens validate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewlens.commands.data_options import data_options
from reviewlens.commands.options import device_option
from reviewlens.commands.verdict import against_option, conclude, report_option
from reviewlens.extras import needs_extra

if TYPE_CHECKING:
    from reviewlens.files.labelled import LabelledFiles
    from reviewlens.modelkit.bundle import Device


@click.command()
@click.argument("bundle")
@data_options
@against_option
@report_option
@device_option
def validate(
    bundle: str,
    data: Path,
    files: "LabelledFiles",
    against: str | None,
    report: Path,
    device: "Device",
) -> None:
    """Run a bundle's gates on labelled reviews; exit 1 if one fails."""
    from reviewlens.modelkit.scorer import Scorer

    corpus = files.corpus(data)
    corpus.check()
    with needs_extra("train"):
        from reviewlens.trainer import validation
    with ExitStack() as closing:
        scorer = closing.enter_context(Scorer.load(bundle, device=device))
        rival = closing.enter_context(Scorer.load(against, device=device)) if against else None
        conclude(validation.validate(scorer, corpus, rival), report)
