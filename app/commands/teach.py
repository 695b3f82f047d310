"""`reviewlens teach`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewlens.commands.data_options import check_spares_data, data_options
from reviewlens.commands.options import in_a_folder, output_path
from reviewlens.extras import needs_extra

if TYPE_CHECKING:
    from reviewlens.files.labelled import LabelledFiles


@click.command()
@click.argument("teachers", metavar="TEACHER...", nargs=-1, required=True)
@data_options
@click.option(
    "--out",
    required=True,
    type=output_path,
    callback=in_a_folder,
    help="The file to write, such as soft-labels.json.xz.",
)
def teach(teachers: tuple[str, ...], data: Path, files: "LabelledFiles", out: Path) -> None:
    """Write large models' soft labels, for `train --soft-labels`.

    Each TEACHER is a bundle's folder, or a recipe to train first. The file holds their mean for
    each training and unlabelled review, by review_id and without its text.
    """
    from reviewlens.files.soft_labels import write_soft_labels
    from reviewlens.modelkit.bundle import Bundle
    from reviewlens.trainer.recipe import load_recipe

    check_spares_data([out], data, "--out")
    chosen = [Bundle.open(name) if Path(name).is_dir() else load_recipe(name) for name in teachers]
    corpus = files.corpus(data)
    corpus.check()
    with needs_extra("train"):
        from reviewlens.trainer.teaching import soft_labels
    with soft_labels(chosen, corpus, out.with_name(f"{out.name}.checkpoints")) as labels:
        write_soft_labels(labels, out)
    click.echo(f"Soft labels of {len(labels):,} reviews are in {out}.")
