"""Scored rows as one flat table: the input's columns, then the judgements."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import IO

import pydantic_core

from reviewlens.files.reading import Row
from reviewlens.schemas.events import Event
from reviewlens.schemas.results import Term

Cell = str | bool | int | float | date | None

_JUDGEMENTS: dict[str, type] = {
    "status": str,
    "language": str,
    "usefulness_label": str,
    "usefulness_score": float,
    "usefulness_rank": float,
    "usefulness_terms": str,
    "complexity_label": str,
    "complexity_confidence": float,
    "complexity_appraisal": str,
    "complexity_terms": str,
    "model_version": str,
    "event_id": str,
}


class FlatTable:
    """Rows parked in `spool`, because the last row of JSON may still bring a new column."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._chunks = 0
        self._inputs: dict[str, dict[type, Cell]] = {}

    def add(self, scored: Iterable[tuple[Row, Event]]) -> None:
        chunk = [(_inputs(row, event), _judgements(event)) for row, event in scored]
        for inputs, _ in chunk:
            for name, cell in inputs.items():
                examples = self._inputs.setdefault(name, {})
                if type(cell) not in examples or is_long_number(cell):
                    examples[type(cell)] = cell
        pickle.dump(chunk, self._spool)
        self._chunks += 1

    @property
    def columns(self) -> dict[str, list[Cell]]:
        """Each column's name, with an example of each type that it holds."""
        columns: dict[str, list[Cell]] = {}
        for written, examples in self._inputs.items():
            name = written
            while name in _JUDGEMENTS or name in columns:
                name = f"input_{name}"
            columns[name] = [cell for cell in examples.values() if cell is not None]
        return columns | {name: [kind()] for name, kind in _JUDGEMENTS.items()}

    def __iter__(self) -> Iterator[list[Cell]]:
        self._spool.seek(0)
        for _ in range(self._chunks):
            for inputs, judgements in pickle.load(self._spool):
                yield [*map(inputs.get, self._inputs), *judgements]


def is_long_number(cell: Cell) -> bool:
    """Whether a spreadsheet, or a column of floats, could lose some of its digits."""
    return isinstance(cell, int) and abs(cell) >= 10**15


@contextmanager
def flattened(chunks: Iterable[Iterable[tuple[Row, Event]]]) -> Iterator[FlatTable]:
    """The table of all the `chunks`, kept on disk."""
    with tempfile.TemporaryFile() as spool:
        table = FlatTable(spool)
        for chunk in chunks:
            table.add(chunk)
        yield table


def _inputs(row: Row, event: Event) -> dict[str, Cell]:
    fields = row.fields
    own = {fields.review_id: event.review_id, fields.product_id: event.product_id}
    own = {name: value for name, value in own.items() if value is not None or name in row.record}
    own[fields.text] = event.text
    kept = {*fields.keep, *own}
    # The record has the columns' order and types; only the event has what a dotted path found.
    cells = {name: _cell(value) for name, value in row.record.items() if name in kept}
    nested = {name: _cell(event.extra.get(name)) for name in fields.keep if name not in cells}
    return cells | own | {name: cell for name, cell in nested.items() if cell is not None}


def _cell(value: object) -> Cell:
    if value is None or isinstance(value, str | date):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**63 else str(value)
    document = pydantic_core.to_json(value, bytes_mode="base64", inf_nan_mode="null")
    plain = pydantic_core.from_json(document)
    return document.decode() if isinstance(plain, dict | list) else plain


def _judgements(event: Event) -> list[Cell]:
    cells: list[Cell] = [event.status, event.language]
    if useful := event.usefulness:
        cells += [useful.label, round(useful.score, 4), useful.rank, _terms(useful.terms)]
    else:
        cells += [None] * 4
    if ease := event.complexity:
        cells += [ease.label, round(ease.confidence, 4), ease.appraisal, _terms(ease.terms)]
    else:
        cells += [None] * 4
    return [*cells, event.model.version, event.event_id]


def _terms(terms: Sequence[Term]) -> str | None:
    return ", ".join(f"{term.term} {term.shap:+.2f}" for term in terms) or None
