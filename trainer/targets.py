"""What a model should say of each review, from its labels and its soft label."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from reviewlens.modelkit.verdicts import Floats
from reviewlens.trainer.corpus import LABELS, Example
from reviewlens.trainer.measures import labels_of


def targets_of(
    examples: Sequence[Example], outputs: Sequence[str], temperature: float = 1
) -> dict[str, Floats]:
    """For each output, a row for each example. A row's sum is its weight: 0 for no label.

    A review that has both a label and a soft label gets their mean.
    """
    soft = {output: _soft(examples, output, temperature) for output in LABELS}
    # A teacher names an appraisal even where no complexity is stated, and there it means nothing.
    soft["appraisal"] *= soft["complexity"][:, 1:].sum(axis=1, keepdims=True)
    targets = {}
    for output in outputs:
        hard = np.eye(len(LABELS[output]) + 1)[labels_of(examples, output), :-1]
        both = hard + soft[output]
        targets[output] = both / both.sum(axis=1, keepdims=True).clip(min=1)
    return targets


def _soft(examples: Sequence[Example], output: str, temperature: float) -> Floats:
    rows = np.zeros((len(examples), len(LABELS[output])))
    if taught := [at for at, example in enumerate(examples) if output in example.soft_label]:
        logits = np.array([(0, *examples[at].soft_label[output]) for at in taught])
        rows[taught] = softmax(logits / temperature, axis=1)
    return rows
