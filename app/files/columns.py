"""Which of a file's columns are meant, however their names are spelled."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from reviewlens.files.records import BadFileError
from reviewlens.modelkit.words import fold
from reviewlens.schemas.reviews import ReviewFields

USUAL_TEXT_COLUMNS = (
    "text",
    "review",
    "body",
    "comment",
    "reviewText",
    "review_body",
    "reviews.text",
    "yorum",
    "metin",
)
_DEFAULTS = ReviewFields()
_LISTED_COLUMNS = 30
_LISTED_CHARACTERS = 32


@dataclass(frozen=True, slots=True)
class Wanted:
    """The columns as the user named them. With no `text`, any usual name will do."""

    text: str | None
    review_id: str
    product_id: str
    keep: tuple[str, ...] | None

    def text_columns(self, columns: Collection[str]) -> list[str]:
        """Those of `columns` that could hold the text."""
        if self.text is not None:
            return _matches(self.text, columns)
        return [column for column in columns if _key(column) in _USUAL_KEYS]

    def text_column(self, columns: Collection[str]) -> str:
        """The one column that holds the text, or an error that lists them all."""
        found = self.text_columns(columns)
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"{' and '.join(map(repr, found))} could each hold the text"
        elif self.text is None:
            problem = "no column has a usual name for the text"
        else:
            problem = f"no column is named {self.text!r}"
        raise _choose(problem, "--text-field", columns)

    def missing_id(self, columns: Collection[str]) -> BadFileError | None:
        """The error for an id column that the user named and that is not there."""
        for flag, name, default in (
            ("--id-field", self.review_id, _DEFAULTS.review_id),
            ("--product-field", self.product_id, _DEFAULTS.product_id),
        ):
            if name != default and not _matches(name, columns):
                return _choose(f"no column is named {name!r}", flag, columns)
        return None

    def id_columns(self, columns: Collection[str]) -> tuple[str, str]:
        return spelling(self.review_id, columns), spelling(self.product_id, columns)


def spelling(name: str, columns: Collection[str]) -> str:
    """`name` as `columns` spell it, or unchanged if none does."""
    return next(iter(_matches(name, columns)), name)


def _matches(name: str, columns: Collection[str]) -> list[str]:
    if name in columns:
        return [column for column in columns if column == name]
    if alike := [column for column in columns if _key(column) == _key(name)]:
        return alike
    return [name] if name.partition(".")[0] in columns else []


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name))) or name


_USUAL_KEYS = frozenset(map(_key, USUAL_TEXT_COLUMNS))


def _choose(problem: str, flag: str, columns: Iterable[str]) -> BadFileError:
    names = [repr(column[:_LISTED_CHARACTERS]) for column in columns if column]
    listed = ", ".join(names[:_LISTED_COLUMNS]) + (", …" if names[_LISTED_COLUMNS:] else "")
    return BadFileError(f"{problem}. Its columns are {listed or 'unnamed'}; name one with {flag}")
