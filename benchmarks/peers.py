"""Starting the peers and asking them to score."""

import json
import subprocess
from pathlib import Path

from reviewlens.schemas.manifest import Manifest

ENGINES = ("onnxruntime", "openvino")
# They set OpenVINO's scales, on which its speed does not depend.
_CALIBRATION_TEXTS = 32


class Peer(subprocess.Popen[str]):
    """One engine of `peer.py`, with the encoders of `manifest`. It builds in the background."""

    def __init__(self, python: Path, engine: str, manifest: Manifest, texts: list[str]) -> None:
        program = Path(__file__).with_name("peer.py")
        pipe = subprocess.PIPE
        super().__init__([python, "-P", program], stdin=pipe, stdout=pipe, text=True)
        transformers = manifest.architecture.transformers
        self._send(
            {
                "engine": engine,
                "encoders": [manifest.recipe["encoders"][name] for name in transformers],
                "window": manifest.architecture.window_tokens,
                "texts": texts[:_CALIBRATION_TEXTS],
            }
        )

    def rate(self, texts: list[str]) -> float:
        """Reviews a second, with the texts batched in the order given."""
        assert self.stdout
        self._send(texts)
        if not (seconds := self.stdout.readline()):
            raise SystemExit("a peer failed; its error is above")
        return len(texts) / float(seconds)

    def _send(self, request: object) -> None:
        print(json.dumps(request), file=self.stdin, flush=True)
