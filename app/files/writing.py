"""Scored rows as JSON Lines, CSV, xlsx or Parquet."""

import csv
import io
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from reviewlens.extras import needs_extra
from reviewlens.files.atomic import replacing
from reviewlens.files.flat import Cell, flattened, is_long_number
from reviewlens.files.reading import Row
from reviewlens.schemas.errors import ReviewlensError
from reviewlens.schemas.events import Event

Chunks = Iterable[list[tuple[Row, Event]]]

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_GROUP_ROWS = 8192


def write_file(chunks: Chunks, path: Path) -> None:
    """Write `path` in the format of its suffix. It appears whole or not at all."""
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise ReviewlensError(f"cannot write {path}: end its name in {', '.join(_WRITERS)}")
    with replacing(path) as stream:
        write(chunks, stream)


def write_json_lines(chunks: Chunks, stream: IO[bytes]) -> None:
    """An event on each line, flushed after each chunk."""
    serialize = Event.__pydantic_serializer__.to_json
    for chunk in chunks:
        stream.write(b"".join([serialize(event) + b"\n" for _, event in chunk]))
        stream.flush()


def _write_csv(chunks: Chunks, stream: IO[bytes]) -> None:
    # Without a byte-order mark, Excel reads UTF-8 in the Windows code page.
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    with flattened(chunks) as table:
        csv.writer(text).writerows(map(_inert, row) for row in chain([table.columns], table))
    text.detach()


def _inert(cell: Cell) -> Cell:
    """A spreadsheet runs a cell of CSV that starts like a formula, even in quotes."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _write_xlsx(chunks: Chunks, stream: IO[bytes]) -> None:
    import xlsxwriter

    with flattened(_within_a_sheet(chunks)) as table, tempfile.TemporaryDirectory() as scratch:
        if len(table.columns) > _SHEET_COLUMNS:
            raise _too_large(f"{_SHEET_COLUMNS:,} columns")
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        workbook = xlsxwriter.Workbook(built := Path(scratch, "book.xlsx"), options)
        dates: dict[type, object] = {
            date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
            datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        sheet = workbook.add_worksheet("Reviews")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(table.columns) - 1, 22)
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        with workbook:
            for number, row in enumerate(chain([table.columns], table)):
                for column, cell in enumerate(row):
                    if cell is not None:
                        _write_cell(sheet, number, column, cell, dates.get(type(cell)))
            sheet.autofilter(0, 0, number, len(table.columns) - 1)
        # Given `stream` itself, XlsxWriter would leave its archive open when the disk fills.
        with built.open("rb") as book:
            shutil.copyfileobj(book, stream)


def _write_cell(sheet: Any, row: int, column: int, cell: Cell, style: object) -> None:
    zoned = isinstance(cell, datetime) and cell.tzinfo is not None
    if not (isinstance(cell, str) or is_long_number(cell) or zoned):
        sheet.write(row, column, cell, style)
    elif len(text := str(cell)) > _CELL_CHARACTERS:
        raise _too_large(f"{_CELL_CHARACTERS:,} characters in a cell, as row {row + 1} has")
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup, and writes it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _within_a_sheet(chunks: Chunks) -> Chunks:
    rows = 0
    for chunk in chunks:
        if (rows := rows + len(chunk)) > _SHEET_ROWS:
            raise _too_large(f"{_SHEET_ROWS:,} reviews")
        yield chunk


def _too_large(limit: str) -> ReviewlensError:
    return ReviewlensError(f"xlsx cannot hold more than {limit}; write CSV or Parquet instead")


def _write_parquet(chunks: Chunks, stream: IO[bytes]) -> None:
    with needs_extra("parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq

    with flattened(chunks) as table:
        schema = pa.schema(
            (name, pa.infer_type(examples) if len(examples) == 1 else _mixed(examples))
            for name, examples in table.columns.items()
        )
        rows = iter(table)
        with pq.ParquetWriter(stream, schema) as writer:
            while group := list(islice(rows, _GROUP_ROWS)):
                columns = [
                    list(_as_text(cells) if kind == pa.string() else cells)
                    for kind, cells in zip(schema.types, zip(*group, strict=True), strict=True)
                ]
                writer.write_table(pa.table(columns, schema=schema))


def _mixed(examples: list[Cell]) -> str:
    numbers = set(map(type, examples)) == {int, float} and not any(map(is_long_number, examples))
    return "float64" if numbers else "string"


def _as_text(cells: Iterable[Cell]) -> Iterator[str | None]:
    return (None if cell is None else str(cell) for cell in cells)


_WRITERS: dict[str, Callable[[Chunks, IO[bytes]], None]] = {
    ".jsonl": write_json_lines,
    ".csv": _write_csv,
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
}
