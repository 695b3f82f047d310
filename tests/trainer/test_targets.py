import math

import numpy as np
import pytest

from reviewlens.trainer.corpus import LABELS, Example
from reviewlens.trainer.targets import targets_of


def test_a_label_and_a_soft_label_count_alike_and_none_counts_for_nothing():
    soft = {"usefulness": [2 * math.log(3)]}
    examples = [
        Example("a", {"usefulness": 0}),
        Example("b", soft_label=soft),
        Example("c", {"usefulness": 0}, soft_label=soft),
        Example("d"),
    ]
    rows = targets_of(examples, ["usefulness"], temperature=2)["usefulness"]
    assert rows == pytest.approx(np.array([[1, 0], [0.25, 0.75], [0.625, 0.375], [0, 0]]))


def test_a_taught_appraisal_weighs_as_much_as_its_complexity_is_stated():
    soft = {"complexity": [math.log(0.125)] * 2, "appraisal": [0.0]}
    [row] = targets_of([Example("a", soft_label=soft)], list(LABELS))["appraisal"]
    assert row == pytest.approx([0.1, 0.1])
