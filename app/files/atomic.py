"""Writing a file so that it is either whole or as it was."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from reviewlens.schemas.errors import ReviewlensError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes become `path` if the block ends well."""
    with naming_faults(path):
        if path.exists() and not path.is_file():
            # Renaming onto a device or a pipe would replace it with a file.
            with path.open("wb") as stream:
                yield stream
        else:
            yield from _draft(path.resolve())


@contextmanager
def naming_faults(output: Path | str) -> Iterator[None]:
    """Say which output failed. A closed pipe is no fault, and click ends on it quietly."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ReviewlensError(f"cannot write {output}: {error.strerror or error}") from error


def _draft(target: Path) -> Iterator[IO[bytes]]:
    draft = target.with_name(f".reviewlens-{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
