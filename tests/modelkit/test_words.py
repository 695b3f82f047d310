import pytest
from hypothesis import given

from reviewlens.modelkit.words import fold, punctuation, split_words, word_starts
from tests.modelkit.texts import texts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("İstanbul'da 'iyi', isn’t it?", ["İstanbul'da", "iyi", "isn’t", "it"]),
        ('<b class="big">Good</b>&nbsp;&amp;&#33;<br/>bad', ["Good", "bad"]),
        ("R&D, 2<3 and 5>4", ["R", "D", "2", "3", "and", "5", "4"]),
        ("ok👍🏽👨‍👩‍👧🇹🇷❤️", ["ok", "👍🏽", "👨‍👩‍👧", "🇹🇷", "❤️"]),
        ("🇹🇷🇬🇧🇩🇪🇹 🇹🇷", ["🇹🇷", "🇬🇧", "🇩🇪", "🇹", "🇹🇷"]),
        ("gu\u0308zel well-made", ["gu\u0308zel", "well", "made"]),
        ("... !!! <br>", []),
    ],
)
def test_words_are_those_of_the_contract(text, words):
    assert [word for word, _ in split_words(text)] == words


@given(texts)
def test_words_and_their_gaps_tile_the_text_from_the_first_word_on(text):
    words = split_words(text)
    for (word, gap), start in zip(words, word_starts(text, words), strict=True):
        assert word and text.startswith(word + gap, start)


@pytest.mark.parametrize("spelling", ["ILIK ÇAY", "ılık çay", "İlik cay", "ilik c\u0327ay"])
def test_case_and_diacritics_fold_away(spelling):
    assert fold(spelling) == "ilik cay"


def test_markup_is_not_punctuation():
    assert punctuation(" <br/> &#33; ") == "!"
