"""Plots that live inside a page."""

import io

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure


def svg(figure: Figure) -> Markup:
    """The figure as an `<svg>` element."""
    document = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "reviewlens"}):
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(document, format="svg", bbox_inches="tight", metadata=blank)
    return Markup("<svg" + document.getvalue().partition("<svg")[2])
