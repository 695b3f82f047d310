"""The one Markdown table of both studies, ours beside the papers'."""

from collections.abc import Sequence
from pathlib import Path

from reviewlens.files.atomic import replacing
from reviewlens.schemas.errors import ReviewlensError
from reviewlens.trainer.studies.comparison import Comparison

_START, _END = "<!-- study table -->", "<!-- end of study table -->"
_BASELINE = "tfidf"
_HEAD = [
    "| System | Accuracy | Paper's | F1 | Paper's | Negated | p against TF-IDF | Departures |",
    "|---|--:|--:|--:|--:|--:|--:|---|",
]


def study_table(comparisons: Sequence[Comparison]) -> str:
    """A row for each system, run or not, and then the sweep over learning rates."""
    lines, notes = [*_HEAD], []
    for comparison in comparisons:
        lines.append(f"| **{comparison.study.task.capitalize()}** |" + " |" * 7)
        lines += [f"| {' | '.join(_cells(comparison, name))} |" for name in comparison.systems]
        if sweep := comparison.accuracy_by_rate():
            points = [
                f"{'not run' if accuracy is None else _percent(accuracy)} at {rate:.0e}"
                for rate, accuracy in sweep.items()
            ]
            notes += ["", f"Accuracy by learning rate, on the first fold: {', '.join(points)}."]
    return "\n".join([*lines, *notes])


def insert_table(table: str, path: Path) -> None:
    """Replace what stands between the two markers in `path`."""
    before, _, rest = path.read_bytes().partition(_START.encode())
    _, end, after = rest.partition(_END.encode())
    if not end:
        raise ReviewlensError(f"{path} has no place for the table; add {_START} and then {_END}")
    with replacing(path) as stream:
        stream.write(before + f"{_START}\n\n{table}\n\n{_END}".encode() + after)


def _cells(comparison: Comparison, name: str) -> list[str]:
    system = comparison.systems[name]
    accuracy, f1 = (f"{n:.2f}" if n else "" for n in (system.paper_accuracy, system.paper_f1))
    if not (judged := comparison.judged.get(name)):
        return [system.title, "", accuracy, "", f1, "", "", "**not run**"]
    negated, baseline = judged.traits().get("negation"), comparison.judged.get(_BASELINE)
    return [
        system.title,
        _percent(judged.accuracy),
        accuracy,
        _percent(judged.f1),
        f1,
        _percent(negated[1]) if negated else "",
        p_value(judged.mcnemar(baseline)) if baseline and name != _BASELINE else "",
        "; ".join(judged.run.departures),
    ]


def p_value(p: float) -> str:
    """To three places."""
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"
