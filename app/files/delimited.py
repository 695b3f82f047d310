"""Records from CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

from reviewlens.files.columns import Wanted
from reviewlens.files.records import Record
from reviewlens.files.source import MAX_ROW_CHARACTERS, Source, lines
from reviewlens.files.tables import HEAD_ROWS, column_names, possible_headers, width
from reviewlens.schemas.reviews import BadReviewError, Reason

# A tie goes to the first, so the commas in a table of one column stay in its text.
_DELIMITERS = "\t,;|"
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_delimited(source: Source, wanted: Wanted) -> Iterator[Record]:
    head, text = source.text(windows=True)
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    # A sniffer would count the commas in the reviews. The header is the better witness.
    heads = {delimiter: _head_rows(head, delimiter) for delimiter in _DELIMITERS}
    choices = [(h, d) for d, rows in heads.items() for h in possible_headers(rows, wanted)]
    if not choices:
        return
    header, delimiter = max(choices, key=lambda choice: choice[0])
    names = column_names(header, wanted)
    text_at = names.index(wanted.text_column(header.names))
    spaced = any(cell.startswith(" ") for cell in heads[delimiter][header.index][1:])
    rows = _rows(lines(text), delimiter=delimiter, skipinitialspace=spaced)
    for number, cells in islice(enumerate(rows, 1), header.index + 1, None):
        if cells is None:
            yield _bad(
                number, Reason.STRAY_QUOTE, "close each quoted cell, and double a quote in it"
            )
        elif not (filled := width(cells)):
            continue
        elif filled > len(names) or len(cells) <= text_at:
            yield _bad(
                number,
                Reason.CELL_COUNT,
                f"the header has {len(names)} and the row {len(cells)}; "
                f"put quotes around a cell that holds {delimiter!r} or a line break",
            )
        elif _UNDECODED.search("".join(cells)):
            detail = f"the row is not {text.encoding}; correct it, or name the file's --encoding"
            yield _bad(number, Reason.NOT_UTF8, detail)
        else:
            pairs = zip_longest(names, cells[: len(names)])
            yield Record(number, {name: cell or None for name, cell in pairs})


def _head_rows(head: str, delimiter: str) -> list[list[str]]:
    rows = _rows(io.StringIO(head), delimiter=delimiter, skipinitialspace=False)
    return [cells or [] for cells in islice(rows, HEAD_ROWS)]


def _rows(source: Iterator[str], **dialect: Any) -> Iterator[list[str] | None]:
    """Each row's cells, or None for a row whose quotes make no sense."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in source:
            taken.append(line)
            yield line

    reader = csv.reader(remembered(), strict=True, **dialect)
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells is None or _are_whole_rows(taken, cells, dialect["delimiter"]):
            # A stray quote has swallowed the rows after it.
            yield from (_alone(line, dialect) for line in taken)
        else:
            yield cells
        taken.clear()


def _are_whole_rows(taken: list[str], cells: list[str], delimiter: str) -> bool:
    if len(taken) == 1 or delimiter != "\t":
        return False
    return all(0 < line.count("\t") == len(cells) - 1 for line in taken)


def _alone(line: str, dialect: dict[str, Any]) -> list[str] | None:
    try:
        return next(csv.reader([line], strict=True, **dialect))
    except csv.Error:
        # Many programs write TSV with no quoting, so there a stray quote is part of the text.
        return line.rstrip("\n").split("\t") if dialect["delimiter"] == "\t" else None


def _bad(number: int, reason: Reason, detail: str) -> Record:
    return Record(number, BadReviewError(reason, detail))
