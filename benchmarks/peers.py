"""Starting the peers and asking them to score."""

import json
import subprocess
from pathlib import Path

from reviewlens.schemas.manifest import Manifest

_CALIBRATION_TEXTS = 300


class Peer(subprocess.Popen[str]):
    """One engine of `peer.py`, with the encoders of `manifest`."""

    def __init__(self, python: Path, engine: str, manifest: Manifest, texts: list[str]) -> None:
        program = Path(__file__).with_name("peer.py")
        pipe = subprocess.PIPE
        super().__init__([python, "-P", program], stdin=pipe, stdout=pipe, text=True)
        recipes = manifest.recipe["encoders"]
        self._ask(
            {
                "engine": engine,
                "encoders": [recipes[name] for name in manifest.architecture.transformers],
                "window": manifest.architecture.window_tokens,
                "texts": texts[:_CALIBRATION_TEXTS],
            }
        )

    def rate(self, texts: list[str]) -> float:
        """Reviews a second, with the texts batched in the order given."""
        return len(texts) / self._ask(texts)

    def _ask(self, request: object) -> float:
        assert self.stdin and self.stdout
        print(json.dumps(request), file=self.stdin, flush=True)
        if not (answer := self.stdout.readline()):
            raise SystemExit("a peer failed; its error is above")
        return float(answer)
