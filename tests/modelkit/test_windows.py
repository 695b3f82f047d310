import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewlens.modelkit.bundle import STARTER
from reviewlens.modelkit.feeds import by_token_budget, feed
from reviewlens.modelkit.session import Session
from reviewlens.modelkit.windows import window_size
from reviewlens.modelkit.words import split_words
from tests.modelkit.texts import numbered, texts


@given(texts)
def test_windows_hold_every_word_once_and_fit_the_encoder(scorer, text):
    windows = scorer.windowing.of_words(words := split_words(text))
    assert sum(map(len, windows)) == len(words)
    assert max(map(window_size, windows)) <= scorer.manifest.architecture.window_tokens


def test_a_window_ends_with_a_sentence_where_it_can(scorer):
    windows = scorer.windowing.of_text(numbered("It is a good one to have.", 20))
    assert len(windows) > 1
    assert all(window[-1].ends_sentence for window in windows)


def test_only_a_very_long_text_gets_short_windows(scorer):
    long, very_long = (scorer.windowing.of_text(numbered("It is good.", n)) for n in (40, 200))
    assert max(map(window_size, very_long)) <= 65 < max(map(window_size, long))
    assert sum(map(len, very_long)) == 800


@given(st.lists(st.integers(2, 128), max_size=200))
def test_batches_hold_each_index_once_and_keep_to_the_budget(sizes):
    batches = list(by_token_budget(sizes, 512))
    assert sorted(index for batch in batches for index in batch) == list(range(len(sizes)))
    assert all(len(batch) * max(sizes[index] for index in batch) <= 512 for batch in batches)


def test_a_little_padding_is_preferred_to_another_run_but_not_a_lot():
    assert list(by_token_budget([10, 100, 12, 95, 4], 512)) == [[1, 3], [2, 0, 4]]


@pytest.mark.parametrize("words", range(5))
def test_padding_to_a_multiple_for_a_gpu_changes_no_output(scorer, words):
    windows = scorer.windowing.of_text(" ".join(["it", "is", "not", "easy"][:words]))
    tight, padded = (feed(windows, scorer.manifest.architecture, n) for n in (1, 4))
    assert tight["minilm_ids"].shape[1] == words + 2
    assert padded["minilm_ids"].shape[1] == (4 if words <= 2 else 8)
    before, after = map(Session(STARTER / "cpu.onnx", "cpu").run, (tight, padded))
    for name, values in before.items():
        assert after[name] == pytest.approx(values, abs=0.01)
