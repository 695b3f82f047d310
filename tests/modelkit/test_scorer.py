import asyncio
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reviewlens import ReviewlensError, Scorer
from reviewlens.modelkit.words import split_words
from tests.modelkit.texts import numbered, reviews, texts

USEFUL = "The battery lasts six hours, but the charging cable is too short to reach the desk."
LONGEST = numbered("Kurulumu zor, İYİ değil 😀<br>", 800)[:20_000]


def explained(result):
    """Each judgement that has terms, with the value that they explain."""
    if result.status != "scored":
        return []
    pairs = [(result.usefulness, result.usefulness.score)]
    if result.complexity.label != "not_stated":
        pairs.append((result.complexity, result.complexity.confidence))
    return pairs


@given(texts, st.sampled_from([5, None, 0]))
@example("İİİ ışık İYİ 👍🏽 kolay", 5)
@example("Harika", 5)
@example("?!", 5)
@example(LONGEST, 5)
@example("a" * 20_000, 5)
@example("<a " * 6_666, None)
def test_terms_point_into_the_text_and_add_up_to_the_score(scorer, text, terms):
    [result] = scorer.score([text], terms=terms)
    for judgement, value in explained(result):
        shaps = [term.shap for term in judgement.terms]
        assert all(text[term.start : term.end] == term.term for term in judgement.terms)
        assert judgement.base_value + sum(shaps) + judgement.rest == pytest.approx(value, abs=1e-9)
        assert shaps == sorted(shaps, key=abs, reverse=True)
        if terms is None:
            assert judgement.rest == pytest.approx(0, abs=1e-6)
        else:
            assert len(shaps) <= terms


@settings(max_examples=30)
@given(st.lists(reviews, min_size=2, max_size=12))
def test_a_result_does_not_depend_on_its_batch(scorer, batch):
    for text, together in zip(batch, scorer.score(batch), strict=True):
        [alone] = scorer.score([text])
        assert alone.status == together.status
        if alone.status == "scored":
            assert alone.usefulness.score == pytest.approx(together.usefulness.score, abs=0.005)
            assert alone.usefulness.rank == pytest.approx(together.usefulness.rank, abs=1)
            assert dict(alone.complexity.scores) == pytest.approx(
                dict(together.complexity.scores), abs=0.005
            )


def test_results_keep_their_order_through_many_chunks(scorer, monkeypatch):
    long = numbered(USEFUL, 20)
    mixed = [USEFUL, None, "Çok güzel", "Батарея держит всего два часа.", long, " ", "?"] * 3
    whole = scorer.score(mixed)
    monkeypatch.setattr(scorer.network, "budget", 1)
    for one, other in zip(whole, scorer.score(mixed), strict=True):
        assert (one.status, one.language) == (other.status, other.language)
        assert [v for _, v in explained(one)] == pytest.approx(
            [v for _, v in explained(other)], abs=0.005
        )
    assert [result.status for result in whole[:2]] == ["scored", "no_text"]
    assert scorer.score([]) == []


def test_the_top_five_are_the_largest_of_all_the_words(scorer):
    [five], [every] = scorer.score([USEFUL]), scorer.score([USEFUL], terms=None)
    assert len(every.usefulness.terms) == len(split_words(USEFUL))
    assert five.usefulness.terms == every.usefulness.terms[:5]


def test_a_text_with_no_word_gets_the_base_value_and_no_terms(scorer):
    [result] = scorer.score(["... <br> !!!"])
    assert result.usefulness.score == pytest.approx(result.usefulness.base_value, abs=1e-6)
    assert result.usefulness.terms == []


@pytest.mark.parametrize("text", [None, "", " \n\t\u00a0"])
def test_a_blank_text_gets_no_guess(scorer, text):
    [result] = scorer.score([text])
    assert (result.status, result.usefulness, result.complexity) == ("no_text", None, None)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Der Akku hält nur zwei Stunden, und die Anleitung ist völlig unverständlich.", "de"),
        ("La batería dura muy poco y las instrucciones no se entienden nada.", "es"),
        ("Батарея держит всего два часа, а инструкция совершенно непонятная.", "ru"),
        (
            "Amazon Fire TV Stick with Alexa Voice Remote: Die Einrichtung dauerte drei Stunden, "
            "weil die Anleitung völlig unverständlich ist und sich das Gerät ständig abmeldet.",
            "de",
        ),
        (
            "Məhsulun keyfiyyəti çox yaxşıdır, amma çatdırılma gecikdi və qutusu əzilmişdi, "
            "təlimat da heç aydın deyil.",
            "az",
        ),
        ("电池只能用两个小时，而且说明书完全看不懂。", "zh"),
    ],
)
def test_another_language_gets_no_guess(scorer, text, language):
    [result] = scorer.score([text])
    assert (result.status, result.language) == ("unsupported_language", language)
    assert result.usefulness is result.complexity is None


@pytest.mark.parametrize(
    "text",
    ["ok", "super", "👍", "10/10", "cok guzel urun tesekkurler", "ÇOK GÜZEL BİR ÜRÜN", "A+++"],
)
def test_short_or_unclear_texts_are_scored(scorer, text):
    assert scorer.score([text])[0].status == "scored"


def test_a_bad_text_is_refused_before_any_work(scorer):
    for bad in ("a" * 20_001, "\ud800", 7):
        with pytest.raises(ReviewlensError):
            scorer.score(["fine", bad])
    with pytest.raises(TypeError, match="list of texts"):
        scorer.score("one text")


async def test_concurrent_callers_share_a_batch_and_a_bad_one_fails_alone():
    with Scorer.load(batch_size=2, batch_wait_ms=600_000) as scorer:
        calls = [scorer.ascore(USEFUL), scorer.ascore("a" * 20_001), scorer.ascore(None)]
        first, bad, last = await asyncio.wait_for(
            asyncio.gather(*calls, return_exceptions=True), 60
        )
    assert (first.status, last.status) == ("scored", "no_text")
    assert isinstance(bad, ReviewlensError)


def test_scoring_imports_no_training_library():
    program = (
        "import sys, reviewlens; reviewlens.Scorer.load().score(['Fine.']);"
        "print(sorted({'torch', 'transformers', 'shap', 'sklearn'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
