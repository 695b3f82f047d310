"""What the shipped bundle must get right, on model-written reviews."""

import unicodedata
from random import Random

import pytest

from reviewlens.modelkit.bundle import STARTER

USEFUL = [
    "The battery lasts six hours, but the charging cable is too short to reach the desk.",
    "Kumaşı ince ve kalıbı dar, bir beden büyük alın. İlk yıkamada rengi soldu.",
]
USELESS = ["Great, thanks!", "Love it", "Hızlı kargo, teşekkürler.", "Çok güzel"]


def test_it_fits_in_the_package():
    sizes = [path.stat().st_size for path in STARTER.iterdir()]
    assert sum(sizes) <= 40e6 and max(sizes) <= 25e6


def test_plain_cases_get_the_right_label_and_useful_ones_rank_higher(scorer):
    useful, useless = ([r.usefulness for r in scorer.score(texts)] for texts in (USEFUL, USELESS))
    assert {u.label for u in useful} == {"useful"} and {u.label for u in useless} == {"useless"}
    assert min(u.rank for u in useful) > max(u.rank for u in useless)


@pytest.mark.parametrize(
    ("text", "label", "word"),
    [
        ("Very easy to set up and use.", "simple", "easy"),
        ("The menus are confusing.", "complex", "confusing"),
        ("Kurulumu çok kolay.", "simple", "kolay"),
    ],
)
def test_a_stated_complexity_comes_with_the_word_that_states_it(scorer, text, label, word):
    complexity = scorer.score([text])[0].complexity
    assert complexity.label == label and complexity.appraisal
    assert word in [term.term for term in complexity.terms[:2] if term.shap > 0]


def test_an_unstated_complexity_is_not_explained(scorer):
    complexity = scorer.score(["Lovely colour."])[0].complexity
    assert (complexity.label, complexity.terms) == ("not_stated", [])
    assert complexity.appraisal is complexity.base_value is complexity.rest is None


def test_a_useful_last_sentence_counts(scorer):
    filler = " ".join(Random(0).choices(["I love it.", "Thanks so much.", "Great!"], k=1500)) + " "
    [without, result] = scorer.score([filler, filler + USEFUL[0]])
    assert (without.usefulness.label, result.usefulness.label) == ("useless", "useful")
    assert result.usefulness.terms[0].start >= len(filler)


@pytest.mark.parametrize(
    "retype",
    [
        str.upper,
        str.lower,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.translate(str.maketrans("çğıİöşü", "cgiIosu")),
        lambda text: text.replace(" ", "  <br>"),
    ],
)
def test_the_way_a_review_is_typed_does_not_move_its_score(scorer, retype):
    for text in USEFUL + USELESS:
        typed, retyped = scorer.score([text, retype(text)])
        assert retyped.usefulness.score == pytest.approx(typed.usefulness.score, abs=0.005)
