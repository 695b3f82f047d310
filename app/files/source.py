"""A file or standard input as bytes or as text, unzipped and decoded."""

import gzip
import io
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TextIO

from reviewlens.files.records import BadFileError

MAX_ROW_CHARACTERS = 16_000_000
_HEAD_BYTES = 1 << 20
_GZIP = b"\x1f\x8b"


class Source:
    """An open input. `head` is as much of its start as one read gave, and is not consumed."""

    def __init__(self, path: Path, encoding: str | None, closing: ExitStack) -> None:
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        self.rows: int | None = None
        self._encoding = encoding
        self._closing = closing
        piped = str(path) == "-"
        self._file = closing.enter_context(
            io.FileIO(sys.stdin.fileno(), closefd=False) if piped else io.FileIO(path)
        )
        self._size = path.stat().st_size if not piped and path.is_file() else 0
        self._stream: io.BufferedReader = io.BufferedReader(self._file, _HEAD_BYTES)
        self._zipped = self._stream.peek().startswith(_GZIP)
        if self._zipped:
            self._stream = io.BufferedReader(gzip.GzipFile(fileobj=self._stream), _HEAD_BYTES)
        self.head = self._stream.peek()

    def share_read(self, row: int) -> float | None:
        """How far through the input `row` lies, from 0 to 1, where that can be known."""
        if self.rows:
            return row / self.rows
        return self._file.tell() / self._size if self._size else None

    def seekable(self) -> IO[bytes]:
        """The bytes, for a format whose index is at its end."""
        if self._size and not self._zipped:
            return self._stream
        copy = self._closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(self._stream, copy)
        copy.seek(0)
        return copy

    def text(self, *, windows: bool) -> tuple[str, TextIO]:
        """The head and the whole as text. Only with `windows` may it be in a Windows code page.

        Bytes that cannot be decoded become lone surrogates, which fail only their own row.
        """
        encoding = self._encoding or json.detect_encoding(self.head)
        if windows and not self._encoding and encoding == "utf-8":
            encoding = _utf8_or_windows(self.head)
        head = io.TextIOWrapper(io.BytesIO(self.head), encoding, "replace").read()
        whole = io.TextIOWrapper(self._stream, encoding, "surrogateescape")
        if head.startswith("\ufeff"):
            whole.read(1)
        return head.removeprefix("\ufeff"), whole


def lines(text: IO[str]) -> Iterator[str]:
    """Each line as soon as it is there. An endless one is refused before it fills the memory."""
    while line := text.readline(MAX_ROW_CHARACTERS + 1):
        if len(line) > MAX_ROW_CHARACTERS:
            raise BadFileError(
                f"a line is longer than {MAX_ROW_CHARACTERS:,} characters; put one review on each"
            )
        yield line


def _utf8_or_windows(head: bytes) -> str:
    from charset_normalizer import from_bytes

    # One line decides. Given the whole head, a single damaged byte would rule UTF-8 out.
    line = next((line for line in head.splitlines() if not line.isascii()), b"")
    return "utf-8" if from_bytes(line, cp_isolation=["utf_8"], threshold=10) else "cp1254"
