"""The folder in which a run keeps what a restart needs."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

import torch

from reviewlens.schemas.errors import ReviewlensError
from reviewlens.trainer.drafts import drafting


class Workspace:
    """Checkpoints of one run. Those of a run with other inputs are never read."""

    def __init__(self, root: Path, *inputs: str) -> None:
        self.folder = root / hashlib.sha256("\0".join(inputs).encode()).hexdigest()[:16]
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ReviewlensError(
                f"cannot keep checkpoints in {root}: {error.strerror}; choose another --out"
            ) from error

    def load(self, name: str) -> Any:
        """What was saved under `name`, or None."""
        path = self.folder / f"{name}.pt"
        return torch.load(path, "cpu", weights_only=True) if path.exists() else None

    def save(self, name: str, value: object) -> None:
        """Save tensors and plain values. A kill leaves the earlier ones whole."""
        with drafting(self.folder / f"{name}.pt", name) as stream:
            torch.save(value, stream)

    def remove(self) -> None:
        """Delete this run's checkpoints, and their root unless it holds anything else."""
        shutil.rmtree(self.folder)
        if not any(self.folder.parent.iterdir()):
            self.folder.parent.rmdir()
