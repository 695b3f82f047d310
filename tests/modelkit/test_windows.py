from hypothesis import given
from hypothesis import strategies as st

from reviewlens.modelkit.feeds import by_token_budget
from reviewlens.modelkit.windows import window_size
from reviewlens.modelkit.words import split_words
from tests.modelkit.texts import texts


@given(texts)
def test_windows_hold_every_word_once_and_fit_the_encoder(scorer, text):
    windows = scorer.windowing.of_text(text)
    assert sum(map(len, windows)) == len(split_words(text))
    assert max(map(window_size, windows)) <= scorer.manifest.architecture.window_tokens


def test_a_window_ends_with_a_sentence_where_it_can(scorer):
    windows = scorer.windowing.of_text("It is a good one to have. " * 60)
    assert len(windows) > 1
    assert all(window[-1].ends_sentence for window in windows)


@given(st.lists(st.integers(2, 128), max_size=200))
def test_batches_hold_each_index_once_and_keep_to_the_budget(sizes):
    batches = list(by_token_budget(sizes, 512))
    assert sorted(index for batch in batches for index in batch) == list(range(len(sizes)))
    assert all(len(batch) * max(sizes[index] for index in batch) <= 512 for batch in batches)


def test_a_little_padding_is_preferred_to_another_run_but_not_a_lot():
    assert list(by_token_budget([10, 100, 12, 95, 4], 512)) == [[1, 3], [2, 0, 4]]
