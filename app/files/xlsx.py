"""Records from an Excel workbook."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain, islice, zip_longest
from typing import Any
from zipfile import BadZipFile

import openpyxl

from reviewlens.files.columns import Wanted
from reviewlens.files.records import BadFileError, Record
from reviewlens.files.source import Source
from reviewlens.files.tables import HEAD_ROWS, column_names, possible_headers, unnamed, width

# How a workbook stores a control character, and an underscore that would look like one.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_EXACT_DIGITS = 15
# openpyxl has no error of its own for a workbook that it cannot parse.
_DAMAGED = (BadZipFile, LookupError, OSError, RuntimeError, SyntaxError, TypeError, ValueError)


def read_xlsx(source: Source, wanted: Wanted) -> Iterator[Record]:
    """The first visible sheet that has a text column, and any other with the same header."""
    # It warns of each style and extension that it would drop if it saved the workbook.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        workbook = openpyxl.load_workbook(source.seekable(), read_only=True, data_only=True)
        sheets = [_rows(sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        yield from _records(sheets, wanted)
    except _DAMAGED:
        raise BadFileError(
            "it is damaged, or a zip archive other than an xlsx workbook; save it as xlsx or CSV"
        ) from None


def _records(sheets: list[Iterator[list[Any]]], wanted: Wanted) -> Iterator[Record]:
    tables = []
    for rows in sheets:
        head = list(islice(rows, HEAD_ROWS))
        # Unlike delimited text, a sheet leaves out a row's last cells when they are empty.
        size = max(map(len, head), default=0)
        padded = [row + [None] * (size - len(row)) for row in head]
        if header := max(possible_headers(padded, wanted), default=None):
            tables.append((header, chain(head, rows)))
    if not tables:
        return
    first = max((header for header, _ in tables), key=lambda header: header.names_text)
    names = column_names(first, wanted)
    as_text = {wanted.text_column(first.names), *wanted.id_columns(names)}.intersection(names)
    for header, table in tables:
        if header.names != first.names:
            continue
        for number, cells in islice(enumerate(table, 1), header.index + 1, None):
            if filled := width(cells):
                beyond = map(unnamed, range(len(names) + 1, filled + 1))
                record = dict(zip_longest([*names, *beyond], cells[: max(filled, len(names))]))
                yield Record(number, record | {name: _text(record[name]) for name in as_text})


def _rows(sheet: Any) -> Iterator[list[Any]]:
    # Some programs state a wrong size, at which openpyxl would stop.
    sheet.reset_dimensions()
    for row in sheet.iter_rows():
        yield [_shown(cell) for cell in row]


def _shown(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value) or None
    if isinstance(value, float) and value.is_integer() and abs(value) < 10**_EXACT_DIGITS:
        value = int(value)
    if type(value) is int and (digits := cell.number_format).startswith("00"):
        return value if digits.strip("0") else f"{value:0{len(digits)}}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date()
    return value


def _text(value: object) -> object:
    """What a spreadsheet took for a number or a date. One that has lost digits stays a fault."""
    rounded = isinstance(value, float) and abs(value) >= 10**_EXACT_DIGITS
    return value if value is None or rounded else str(value)
