"""The one reader of review files."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from reviewlens.files.columns import Wanted, spelling
from reviewlens.files.formats import read_records
from reviewlens.files.records import BadFileError, Record
from reviewlens.files.source import Source
from reviewlens.schemas.reviews import BadReviewError, Review, ReviewFields

# JSON has no header, and its first objects may lack a field that the later ones have.
_ROWS_TO_FIND_COLUMNS = 1000
_ROWS_PER_PROGRESS = 256


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a file: its review, or the reason why it is not one."""

    number: int
    """As the user sees it: the line of JSON Lines, the row of a spreadsheet, else from 1."""
    review: Review | BadReviewError
    record: dict[str, Any]
    """Every column, under the file's own names."""
    fields: ReviewFields
    """Where in `record` the review was read from."""


def read_reviews(
    path: Path,
    *,
    text_field: str | None = None,
    id_field: str = "review_id",
    product_field: str = "product_id",
    keep: tuple[str, ...] | None = None,
    encoding: str | None = None,
    on_progress: Callable[[float | None], None] | None = None,
) -> Iterator[Row]:
    """The rows of `path` (`-` for standard input) in order, less the empty ones.

    Names match columns whatever their case and spacing. `extra` holds those of `keep` that the
    row has, or with None every column but the text and the ids. `on_progress` is told now and
    then what share has been read. A fault of the whole file raises `BadFileError`.
    """
    wanted = Wanted(text_field, id_field, product_field, keep)
    try:
        with ExitStack() as closing:
            source = Source(Path(path), encoding, closing)
            for count, row in enumerate(_rows(read_records(source, wanted), wanted)):
                if on_progress and count % _ROWS_PER_PROGRESS == 0:
                    on_progress(source.share_read(row.number))
                yield row
    except (BadFileError, OSError, EOFError, zlib.error, UnicodeError) as error:
        raise BadFileError(f"{shown_name(path)}: {_explained(error)}") from None


def shown_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def _explained(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "it is cut short, or in another encoding; name that with --encoding"
    if isinstance(error, EOFError | zlib.error):
        return "its gzip data is damaged or cut short; copy or export it again"
    return getattr(error, "strerror", None) or str(error)


def _rows(records: Iterator[Record], wanted: Wanted) -> Iterator[Row]:
    first, text = _find_text(records, wanted)
    fields_for = lru_cache(maxsize=256)(partial(_fields, wanted, text))
    for number, value in chain(first, records):
        record = value if isinstance(value, dict) else {}
        fields = fields_for(tuple(record))
        try:
            review = value if isinstance(value, BadReviewError) else fields.read(value)
        except BadReviewError as error:
            review = error
        if isinstance(review, Review) and wanted.keep not in (None, fields.keep):
            pairs = zip(wanted.keep or (), fields.keep, strict=True)
            extra = {name: review.extra[column] for name, column in pairs if column in review.extra}
            review = replace(review, extra=extra)
        yield Row(number, review, record, fields)


def _find_text(records: Iterator[Record], wanted: Wanted) -> tuple[list[Record], str]:
    """The name of the text's column, and the records that it took to learn it."""
    taken: list[Record] = []
    columns: dict[str, None] = {}
    for record in records:
        taken.append(record)
        if isinstance(record.value, dict):
            columns |= dict.fromkeys(record.value)
        found = wanted.text_columns(columns) and not wanted.missing_id(columns)
        if found or len(taken) == _ROWS_TO_FIND_COLUMNS:
            break
    if not columns:
        return taken, wanted.text or ReviewFields().text
    text = wanted.text_column(columns)
    if error := wanted.missing_id(columns):
        raise error
    return taken, text


def _fields(wanted: Wanted, text_name: str, columns: tuple[str, ...]) -> ReviewFields:
    own = (spelling(text_name, columns), *wanted.id_columns(columns))
    if wanted.keep is None:
        return ReviewFields(*own, keep=tuple(column for column in columns if column not in own))
    return ReviewFields(*own, keep=tuple(spelling(name, columns) for name in wanted.keep))
