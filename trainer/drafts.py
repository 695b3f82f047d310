"""Replacing a file in one step, so that a kill or a fault leaves the old one whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def drafting(target: Path, tag: str) -> Iterator[IO[bytes]]:
    """A stream whose bytes become `target` if the block ends well.

    Writers that may overlap need tags of their own. One that repeats its tag clears the draft
    that a kill left behind.
    """
    draft = target.with_name(f".reviewlens-{tag}.part")
    draft.unlink(missing_ok=True)
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
