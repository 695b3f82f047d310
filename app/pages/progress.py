"""What standard error shows while a file is read: a progress bar, and the bad rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

from reviewlens.files.reading import Row, read_reviews, shown_name
from reviewlens.pages.terminal import printable
from reviewlens.schemas.reviews import BadReviewError


class FileProgress:
    """Follows the reading of one file. The bar shows only on a terminal."""

    def __init__(self, path: Path, *, bar: bool = True) -> None:
        self.bad_rows = 0
        self._path = path
        self._console = Console(stderr=True)
        self._bar = Progress(
            *Progress.get_default_columns()[1:3],
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not (bar and self._console.is_terminal),
        )
        self._task = self._bar.add_task("", total=None)

    def read(self, keep: tuple[str, ...] | None, **options: Any) -> Iterator[Row]:
        """The good rows of `read_reviews`. The others are named and counted."""
        row, unseen = None, set(keep or ())
        for row in read_reviews(self._path, keep=keep, on_progress=self._advance, **options):
            if isinstance(row.review, BadReviewError):
                self.refuse(row, str(row.review))
            else:
                unseen.difference_update(row.review.extra)
                yield row
        if row is None:
            self._say(f"{shown_name(self._path)} has no rows.")
        elif unseen:
            names = " or ".join(map(repr, sorted(unseen)))
            self._say(f"No review in {shown_name(self._path)} has {names}; check --keep-fields.")

    def refuse(self, row: Row, reason: str) -> None:
        self.bad_rows += 1
        self._say(f"{shown_name(self._path)}, row {row.number}: {reason}")

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()
        if self.bad_rows:
            self._say(f"Left out {self.bad_rows:,} bad row{'s' * (self.bad_rows > 1)}.")

    def _advance(self, share: float | None) -> None:
        if share is not None:
            self._bar.update(self._task, total=1, completed=share)

    def _say(self, message: str) -> None:
        self._console.out(printable(message), highlight=False)
