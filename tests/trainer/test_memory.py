"""Steps whose libraries would, by default, hold far more than their input."""

import tracemalloc

import numpy as np

from reviewlens.trainer import measures
from reviewlens.trainer.splits import grouped_splits

ROWS = 1000
LABELS = np.arange(ROWS) % 2


def peak_bytes(work, *arguments):
    tracemalloc.start()
    try:
        work(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_one_long_text_does_not_make_every_row_of_a_split_as_large():
    texts = ["long " * 4000, *(f"review {number}" for number in range(1, ROWS))]
    assert peak_bytes(grouped_splits, texts, LABELS, 2) < 4000 * ROWS


def test_resamples_are_not_held_all_at_once(monkeypatch):
    monkeypatch.setattr(measures, "_RESAMPLES", 100)
    labels = LABELS.repeat(10)
    half_of_them = 50 * labels.nbytes
    assert peak_bytes(measures.chance_calibration_error, np.full(len(labels), 0.9)) < half_of_them
    assert peak_bytes(measures.best_case_lead, labels, labels, labels[::-1], 0.025) < half_of_them
