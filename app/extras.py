"""The message for a part of reviewlens that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from reviewlens.schemas.errors import ReviewlensError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ReviewlensError(
            f"{error.name} is not installed. In a clone of reviewlens, run: "
            f'pip install ".[{extra}]"'
        ) from error
