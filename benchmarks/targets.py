"""What each figure is held to, and the table that shows whether it got there."""

import statistics
from collections.abc import Mapping, Sequence

from rich.table import Table

from tests.kafka.hosts import MODES

_AT_LEAST = {
    "Kafka to Kafka / faster peer": 2,
    "Scorer.score / faster peer": 1,
    "Scorer.score / transformers + shap": 500,
    "useful arithmetic / INT8 products alone": 0.5,
    "Kafka to Kafka / Scorer.score": 0.8,
    "exactly-once / at-least-once": 0.85,
    "score FILE / Scorer.score": 0.9,
    "Scorer.score / larger bundle": 10,
}
_SERVE = {"idle event, ms": 25, "p99 at half load, ms": 150, "ready, s": 2, "peak memory, MB": 400}
_AT_MOST = {
    "--help: s": 0.3,
    **{f"serve {mode}: {name}": most for mode in MODES for name, most in _SERVE.items()},
}


def table(figures: Mapping[str, Sequence[float]]) -> Table:
    """Each figure's median and spread over the rounds, beside its target if it has one."""
    shown = Table("Measure", "Median", "Least", "Most", "Target", box=None)
    for column in shown.columns[1:4]:
        column.justify = "right"
    for name, values in figures.items():
        median = statistics.median(values)
        numbers = (f"{n:,.{2 if median < 100 else 0}f}" for n in (median, min(values), max(values)))
        shown.add_row(name, *numbers, verdict(name, median))
    return shown


def verdict(name: str, value: float) -> str:
    """The target of the figure called `name`, and whether `value` meets it."""
    if name in _AT_LEAST:
        return f"at least {_AT_LEAST[name]}: {'met' if value >= _AT_LEAST[name] else 'MISSED'}"
    if name in _AT_MOST:
        return f"at most {_AT_MOST[name]}: {'met' if value <= _AT_MOST[name] else 'MISSED'}"
    return ""
