"""Cross-validation that a repeated text cannot leak through."""

from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from reviewlens.trainer.corpus import duplicate_key
from reviewlens.trainer.measures import Labels


def grouped_splits(texts: Sequence[str], labels: Labels, count: int) -> list[tuple[Labels, Labels]]:
    """Stratified pairs of fitted and held-out rows, with a text's repeats on one side."""
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=42)
    # Given strings, scikit-learn would pad every one to the longest, in several copies.
    keys = np.array([duplicate_key(text) for text in texts], object)
    return list(splitter.split(texts, labels, np.unique(keys, return_inverse=True)[1]))
