"""From a window's logits to probabilities, and from a text's windows to the one that decides."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reviewlens.schemas.manifest import Calibration

Floats = NDArray[np.float64]


def calibrated(logits: Floats, calibration: Calibration) -> Floats:
    """Logits whose softmax is calibrated."""
    scaled: Floats = calibration.scale * logits + calibration.bias
    return scaled


def probabilities(logits: Floats, calibration: Calibration) -> Floats:
    """Calibrated probabilities, a row for each row of logits."""
    scaled = calibrated(logits, calibration)
    odds: Floats = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def evidence(logits: Floats) -> Floats:
    """Log-odds against the first label, `useless` or `not_stated`. Unlike a probability they
    never round to 0 or 1, so they still order the surest windows."""
    against: Floats = np.logaddexp.reduce(logits[..., 1:], axis=-1) - logits[..., 0]
    return against


def deciding_windows(strength: Floats, counts: Sequence[int]) -> list[int]:
    """For texts with `counts` consecutive windows each, the index of each one's strongest."""
    chosen, start = [], 0
    for count in counts:
        chosen.append(start + (int(strength[start : start + count].argmax()) if count > 1 else 0))
        start += count
    return chosen
