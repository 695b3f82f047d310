import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewlens.modelkit.bundle import Bundle
from reviewlens.modelkit.shapley import payoffs_of, sampled_values
from reviewlens.trainer.assembly import from_bundle
from reviewlens.trainer.coalitions import sampled_in_torch

WORDS = ["Setup", "hard!", "easy", "battery", "👍", "anlaşılmıyor,", "great", "thanks."]


@pytest.fixture(scope="module")
def opened(tiny_bundle):
    bundle = Bundle.open(tiny_bundle)
    return from_bundle(bundle), bundle.manifest.calibration


@settings(max_examples=15)
@given(rows=st.lists(st.permutations(WORDS), min_size=1, max_size=3), size=st.integers(1, 4))
def test_deleting_words_in_tensors_plays_the_game_that_is_served(opened, rows, size):
    model, calibration = opened
    windows = [model.windowing.of_text(" ".join(row[:size]))[0] for row in rows]
    expected = sampled_values(
        lambda coalitions: payoffs_of(model.logits(coalitions), calibration),
        windows,
        2,
        np.random.default_rng(0),
    )
    values = sampled_in_torch(model, calibration, windows, 2, np.random.default_rng(0))
    assert values == pytest.approx(np.array(expected), abs=1e-4)
