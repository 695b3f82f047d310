from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewlens.modelkit.repeats import first_copies
from reviewlens.modelkit.words import split_words


def read(text):
    words = split_words(text)
    return " ".join(words[at][0] for at in first_copies(words))


@pytest.mark.parametrize(
    ("text", "once"),
    [
        ("Nice one, thanks! NICE ONE, THANKS!", "Nice one thanks"),
        ("Wow. " + "Sometimes frustrating " * 20, "Wow Sometimes frustrating"),
        ("The battery lasts. " * 2 + "Thanks", "The battery lasts Thanks"),
        ("Çok güzel çok iyi çok " * 3, "Çok güzel çok iyi çok"),
        ("Güzel " + "teşekkürler " * 9 + "kablosu kısa", "Güzel teşekkürler kablosu kısa"),
        ("⭐⭐⭐⭐⭐", "⭐"),
    ],
)
def test_copies_are_read_once(text, once):
    assert read(text) == once


@pytest.mark.parametrize(
    "text",
    [
        "çok çok çok güzel",
        "It is very very good and the battery lasts",
        "easy to use easy to clean easy to store",
        "a b c c b a",
    ],
)
def test_emphasis_and_refrains_are_read_as_written(text):
    assert read(text) == text


@given(st.lists(st.sampled_from("abc"), max_size=30))
def test_no_word_is_lost_or_gets_a_new_neighbour(words):
    kept = read(" ".join(words)).split()
    assert set(pairwise(kept)) <= set(pairwise(words)) and set(kept) == set(words)


@given(st.integers(3, 300), st.integers(2, 20))
def test_a_review_of_any_length_is_read_once(length, times):
    review = " ".join(f"word{number}" for number in range(length))
    assert read(f"{review}. " * times) == review


def test_a_repeated_review_gets_the_result_that_it_gets_once(scorer):
    text = "The battery lasts two days. "
    once, thrice = scorer.score([text, text * 3])
    assert thrice == once


def test_terms_after_the_copies_point_into_the_text(scorer):
    text = "Thanks a lot. " * 30 + "The battery lasts two days."
    terms = scorer.score([text], terms=None)[0].usefulness.terms
    assert len(terms) == 8 and all(text[term.start : term.end] == term.term for term in terms)
