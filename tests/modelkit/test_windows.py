import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reviewlens.modelkit.bundle import STARTER
from reviewlens.modelkit.feeds import by_token_budget, feed
from reviewlens.modelkit.session import Session
from reviewlens.modelkit.windows import window_size
from reviewlens.modelkit.words import split_words
from tests.modelkit.texts import WORDS, numbered, texts


@given(texts)
def test_windows_fit_the_encoder_and_leave_out_nothing_but_repeats(scorer, text):
    windows = scorer.windowing.of_text(text)
    read = [piece.spelling for window in windows for piece in window]
    every = [scorer.windowing.of_words([word])[0][0].spelling for word in split_words(text)]
    assert every[len(every) - len(read) :] == read and set(every) == set(read)
    assert max(map(window_size, windows)) <= scorer.manifest.architecture.window_tokens


def test_a_window_ends_with_a_sentence_where_it_can(scorer):
    windows = scorer.windowing.of_text(numbered("It is a good one to have.", 20))
    assert len(windows) > 1
    assert all(window[-1].ends_sentence for window in windows)


def test_only_a_very_long_text_gets_short_windows(scorer):
    long, very_long = (scorer.windowing.of_text(numbered("It is good.", n)) for n in (40, 200))
    assert max(map(window_size, very_long)) <= 65 < max(map(window_size, long))
    assert sum(map(len, very_long)) == 800


@given(st.lists(st.sampled_from(WORDS), min_size=5, max_size=60), st.integers(2, 20))
@example(["easy"] * 9, 2)
def test_a_repeated_review_is_read_as_it_is_once(scorer, words, times):
    once, repeated = (scorer.windowing.of_text(f"{' '.join(words)} ends. " * n) for n in (1, times))
    assert repeated == once


def test_terms_of_a_repeated_review_lie_in_its_last_copy(scorer):
    text = "The battery lasts two days. "
    once, thrice = (result.usefulness for result in scorer.score([text, text * 3]))
    assert thrice.score == once.score
    assert [term.start - 2 * len(text) for term in thrice.terms] == [t.start for t in once.terms]


def test_a_word_said_twice_for_emphasis_is_read_twice(scorer):
    assert len(scorer.windowing.of_text("çok çok çok güzel")[0]) == 4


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
