"""Rounding a layer's weights so that its outputs change little (GPTQ, Frantar et al. 2023)."""

import numpy as np
from numpy.typing import NDArray

_Matrix = NDArray[np.float32]
# Keeps the rounding from fitting the few texts that the moments were taken from.
_DAMPING = 0.03


def rounded_together(weights: _Matrix, moments: _Matrix, limit: int) -> NDArray[np.int8]:
    """Whole numbers within `limit` for `weights`, which has a row for each input.

    `moments` is the sum of the inputs' outer products. Rows are rounded one by one, the busiest
    input's first, and each makes up for the errors so far as well as its input predicts theirs.
    """
    energy = moments.diagonal()
    order = energy.argsort(kind="stable")
    damping = np.eye(len(order)) * (_DAMPING * energy.mean() + 1e-12)
    lower = np.linalg.cholesky(moments[np.ix_(order, order)] + damping)
    carried = np.ascontiguousarray((lower / lower.diagonal()).T, np.float32)
    codes, errors = np.zeros(weights.shape, np.int8), np.zeros(weights.shape, np.float32)
    for place in reversed(range(len(order))):
        row, done = order[place], slice(place + 1, None)
        wanted = weights[row] + carried[place, done] @ errors[done]
        codes[row] = wanted.round().clip(-limit, limit)
        errors[place] = weights[row] - codes[row]
    return codes
