"""Writing the output that a user named, so that it is either whole or as it was."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from reviewlens.schemas.errors import ReviewlensError
from reviewlens.trainer.drafts import drafting


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes become `path` if the block ends well."""
    with naming_faults(path):
        # Renaming onto a device or a pipe would replace it with a file.
        special = path.exists() and not path.is_file()
        opened = path.open("wb") if special else drafting(path.resolve(), secrets.token_hex(4))
        with opened as stream:
            yield stream


@contextmanager
def naming_faults(output: Path | str) -> Iterator[None]:
    """Say which output failed. A closed pipe is no fault, and click ends on it quietly."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ReviewlensError(f"cannot write {output}: {error.strerror or error}") from error
