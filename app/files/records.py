"""What the reader of every format yields, and how it refuses a whole file."""

from typing import NamedTuple

from reviewlens.schemas.errors import ReviewlensError


class Record(NamedTuple):
    """A row as its format gives it: a mapping, another JSON value or a `BadReviewError`."""

    number: int
    value: object


class BadFileError(ReviewlensError):
    """The file cannot be read, or no further. The reader adds the file's name."""
