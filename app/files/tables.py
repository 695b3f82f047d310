"""What delimited text and worksheets share: finding the header, and naming the cells under it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from reviewlens.files.columns import Wanted

HEAD_ROWS = 50
# A title, or a label with its value, is narrower than this.
_TABLE_WIDTH = 3


@dataclass(frozen=True, order=True, slots=True)
class Header:
    """A row that may be the header. Of two, the greater is the likelier."""

    names_text: bool
    fits_rows: bool
    width: int
    height: int
    names: tuple[str, ...]

    @property
    def index(self) -> int:
        return -self.height


def possible_headers(head: Sequence[Sequence[Any]], wanted: Wanted) -> Iterator[Header]:
    """Each filled row of `head` that has no more than a title above it."""
    filled = [(index, row) for index, row in enumerate(head) if width(row)]
    widest = 0
    for position, (index, row) in enumerate(filled):
        if width(row) > widest:
            names = tuple("" if cell is None else str(cell).strip() for cell in row[: width(row)])
            below = [
                len(names) <= len(cells) <= len(row) + 1 for _, cells in filled[position + 1 :]
            ]
            fits = 2 * sum(below) > len(below) or position == len(filled) - 1 == 0
            yield Header(bool(wanted.text_columns(names)), fits, len(names), -index, names)
        # A row of group labels has gaps. A header has at most one, over an index column.
        if sum(cell not in (None, "") for cell in row) >= max(_TABLE_WIDTH, width(row) - 1):
            widest = max(widest, width(row))


def column_names(header: Header, wanted: Wanted) -> list[str]:
    """A distinct name for each column, once the header is known to have what is wanted."""
    wanted.text_column(header.names)
    if error := wanted.missing_id(header.names):
        raise error
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for position, written in enumerate(header.names, 1):
        name = stem = written or unnamed(position)
        while name in names:
            seen[stem] += 1
            name = f"{stem}_{seen[stem] + 1}"
        names[name] = None
    return list(names)


def unnamed(position: int) -> str:
    return f"column_{position}"


def width(cells: Sequence[Any]) -> int:
    """The number of cells up to the last that is not blank."""
    count = len(cells)
    while count and (cells[count - 1] is None or not str(cells[count - 1]).strip()):
        count -= 1
    return count
