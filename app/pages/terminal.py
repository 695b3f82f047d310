"""Events and explanations for a terminal. A review's escape codes and markup stay text."""

from collections.abc import Iterable, Sequence
from itertools import islice

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reviewlens.schemas.events import Event
from reviewlens.schemas.results import Term

_ROWS_AT_ONCE = 50
_SHOWN_CHARACTERS = 240
_SHOWN_TERMS = 3
_COLOURS = {"useful": "green", "useless": "red", "simple": "cyan", "complex": "magenta"}
# One character for one, so that the terms' offsets still hold.
_VISIBLE = {
    **{code: chr(0x2400 + code) for code in range(0x20)},
    **dict.fromkeys([*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\ufffd"),
    **dict.fromkeys(map(ord, "\t\n\r\u2028\u2029"), " "),
}


def printable(text: str) -> str:
    """`text` on one line, with a visible sign for each character that a terminal would obey."""
    return text.translate(_VISIBLE)


def print_table(events: Iterable[Event], *, first: bool = True) -> None:
    """A row for each event: its text, both judgements and the words that weigh most for each.

    Unless `first`, the rows continue a table that is already on the screen.
    """
    console = Console()
    remaining = iter(events)
    # A table is laid out in memory, so a long one is printed as several of the same widths.
    while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
        table = Table(
            box=box.HORIZONTALS, show_header=first, show_edge=False, show_lines=True, expand=True
        )
        table.add_column("Review", ratio=2, overflow="fold")
        table.add_column("Usefulness", ratio=1, overflow="fold")
        table.add_column("Complexity", ratio=1, overflow="fold")
        for event in chunk:
            table.add_row(_review(event), _usefulness(event), _complexity(event))
        if not first:
            console.rule(style="none")
        console.print(table)
        first = False


def _review(event: Event) -> Text:
    text = event.text or ""
    return Text(printable(text[:_SHOWN_CHARACTERS]) + ("…" if text[_SHOWN_CHARACTERS:] else ""))


def _usefulness(event: Event) -> Text:
    if (judged := event.usefulness) is None:
        return Text("" if event.status == "scored" else event.status.replace("_", " "), "dim")
    return _judgement(judged.label, judged.score, judged.terms)


def _complexity(event: Event) -> Text:
    if (judged := event.complexity) is None:
        return Text()
    if judged.label == "not_stated":
        return Text("not stated", "dim")
    return _judgement(judged.label, judged.confidence, judged.terms)


def _judgement(label: str, probability: float, terms: Sequence[Term]) -> Text:
    cell = Text.assemble((label, f"bold {_COLOURS[label]}"), f" {probability:.2f}")
    for term in terms[:_SHOWN_TERMS]:
        cell.append(f"\n{term.shap:+.2f} ", "dim").append(printable(term.term))
    return cell
