"""How `train` and `validate` end: the gates, the report and the exit status."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewlens.commands.data_options import page_option
from reviewlens.schemas.errors import ReviewlensError

if TYPE_CHECKING:
    from reviewlens.schemas.validation import Validation

against_option = click.option(
    "--against", metavar="BUNDLE", help="Fail if significantly worse than this bundle."
)
report_option = page_option("--report", default="validation.html")


def conclude(validation: "Validation", report: Path) -> None:
    """Write the report, list the gates, and raise if one failed."""
    from reviewlens.pages.rendering import page_and_figures, write_figures
    from reviewlens.pages.validation import write_validation

    page, figures = page_and_figures(report)
    write_figures(validation, figures)
    write_validation(validation, page)
    for gate in validation.gates:
        mark = click.style("pass", "green") if gate.passed else click.style("FAIL", "red")
        click.echo(f"{mark}  {gate.name:<24} {gate.value:7.4f}  {gate.bound}")
    for task, measured in validation.tasks.items():
        click.echo(f"Macro-F1 of {task}: {measured.subsets[0].f1:.3f}")
    click.echo(f"The report is in {page} and {figures}.")
    if failed := [gate.name for gate in validation.gates if not gate.passed]:
        raise ReviewlensError(f"the bundle failed {', '.join(failed)}")
