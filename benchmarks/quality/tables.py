"""Figures as Markdown."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from rich import box
from rich.console import Console
from rich.table import Table

LANGUAGES = {"tr": "Turkish", "en": "English"}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table."""
    laid_out = Table(*header, box=box.MARKDOWN)
    for row in rows:
        laid_out.add_row(*row)
    console = Console(width=1000, color_system=None, markup=False, emoji=False)
    with console.capture() as captured:
        console.print(laid_out)
    return captured.get().strip()


def mean_and_error(values: ArrayLike) -> str:
    """The mean of `values` ± its standard error."""
    sample = np.asarray(values)
    if len(sample) < 2:
        return "–"
    return f"{sample.mean():.3f} ± {sample.std(ddof=1) / np.sqrt(len(sample)):.3f}"


def share(flags: ArrayLike) -> str:
    """The percentage of `flags` that are set."""
    return f"{np.asarray(flags).mean():.1%}" if np.size(flags) else "–"
