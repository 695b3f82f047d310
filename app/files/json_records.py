"""Records from JSON: one on each line, or laid out freely as in an array."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import IO

from reviewlens.files.records import BadFileError, Record
from reviewlens.files.source import Source, lines
from reviewlens.schemas.reviews import MAX_DEPTH, BadReviewError, parse_json

_ARRAY = re.compile(r"\s*\[\s*([{\]]|$)")
_INDENTED_OBJECT = re.compile(r'\s*\{ *\n\s+"')
_BLOCK = 1 << 16


def read_json(source: Source) -> Iterator[Record]:
    head, text = source.text(windows=False)
    if _ARRAY.match(head):
        return _read_values(text, level=1)
    if _INDENTED_OBJECT.match(head):
        return _read_values(text, level=0)
    return _read_lines(text)


def _read_lines(text: IO[str]) -> Iterator[Record]:
    for number, line in enumerate(lines(text), 1):
        if not line.isspace():
            try:
                value = parse_json(_utf8(line.rstrip("\n")))
            except BadReviewError as error:
                value = error
            yield Record(number, value)


def _read_values(text: IO[str], level: int) -> Iterator[Record]:
    """The values that lie `level` brackets deep."""
    import ijson

    blocks = ijson.from_iter(map(_utf8, iter(partial(text.read, _BLOCK), "")))
    builder, depth, number = ijson.ObjectBuilder(), 0, 1
    try:
        # With `use_float`, ijson would refuse an id of 20 digits.
        for event, value in ijson.basic_parse(blocks, multiple_values=True):
            depth -= event.startswith("end_")
            inside = depth >= level
            depth += event.startswith("start_")
            if depth > level + MAX_DEPTH:
                raise BadFileError(f"row {number} is nested more than {MAX_DEPTH} deep")
            if inside:
                builder.event(event, float(value) if isinstance(value, Decimal) else value)
                if depth == level:
                    yield Record(number, builder.value)
                    builder, number = ijson.ObjectBuilder(), number + 1
    except (ijson.JSONError, ValueError, ArithmeticError, SystemError):
        # Its message would quote the review. For a number of thousands of digits, ijson's C
        # parser leaves a ValueError pending, which Python may raise as a SystemError.
        raise BadFileError(
            f"its JSON breaks at row {number}; look there for a NaN, a huge number, a stray "
            "comma or quote, an early end, or a letter that needs --encoding"
        ) from None


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
