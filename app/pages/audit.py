"""The page of an audit."""

from pathlib import Path

from reviewlens.pages.rendering import write_figures, write_page
from reviewlens.trainer.audit.findings import Audit, Findings

_SHOWN_ROWS = 50


def summary(findings: Findings) -> str:
    """One task's findings in a few sentences, with no review's text."""
    kappa = findings.agreement.kappa if findings.agreement else None
    return (
        f"{sum(findings.counts.values()):,} labels. "
        + ("" if kappa is None else f"Cohen's kappa is {kappa:.2f}. ")
        + f"TF-IDF learns them to a macro-F1 of {findings.learnt_f1:.2f} and disputes "
        f"{len(findings.suspects):,}. Repeated texts with different labels: "
        f"{len(findings.conflicts):,}."
    )


def write_audit(audit: Audit, page: Path, figures: Path) -> None:
    """The page lists the first rows to look at, and the JSON all of them."""
    write_page("audit.html", page, audit=audit, summary=summary, shown=_SHOWN_ROWS)
    write_figures(audit, figures)
