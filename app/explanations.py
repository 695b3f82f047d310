"""A result as the shap library's own object, for its plots."""

from typing import TYPE_CHECKING

import numpy as np

from reviewlens.extras import needs_extra
from reviewlens.schemas.errors import ReviewlensError
from reviewlens.schemas.results import Result, Task

if TYPE_CHECKING:
    import shap

_ROUNDING = 1e-9


def to_explanation(result: Result, task: Task = "usefulness") -> "shap.Explanation":
    """The terms of a result or an event in the text's order, for `shap.plots.text` and `bar`.

    Unless it was scored with `terms=None`, a last feature holds the other words' sum.
    """
    with needs_extra("explain"):
        import shap

    if task not in ("usefulness", "complexity"):
        raise ValueError(f"task must be 'usefulness' or 'complexity', not {task!r}")
    judged = result.judgement(task)
    if judged is None or judged.rest is None:
        why = "its label is not_stated" if judged else "it is null"
        raise ReviewlensError(f"this result has no SHAP values for {task}: {why}")
    # Only the words go in. shap's text plot would not escape markup from the gaps between them.
    shares = [(term.term, term.shap) for term in sorted(judged.terms, key=lambda term: term.start)]
    if abs(judged.rest) > _ROUNDING or not shares:
        shares.append(("(other words)", judged.rest))
    return shap.Explanation(
        values=np.array([value for _, value in shares]),
        base_values=judged.base_value,
        data=np.array([f"{word} " for word, _ in shares], dtype=object),
        feature_names=[word for word, _ in shares],
    )
