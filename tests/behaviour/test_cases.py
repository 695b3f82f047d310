from collections import Counter

import pytest

from reviewlens.modelkit.words import split_words
from reviewlens.schemas.reviews import MAX_TEXT_LENGTH
from tests.behaviour.cases import FILLER_WORDS, Case, cases

TEXT = "Thanks. The battery lasts six hours."


def test_every_kind_has_at_least_eight_cases_in_each_language():
    counts = Counter((case.kind, case.language) for case in set(cases()))
    assert all(counts[kind, code] >= 8 for kind, _ in counts for code in ("en", "tr"))


def test_a_buried_sentence_follows_all_the_filler_and_fits_the_limit():
    buried = [case for case in cases() if case.reason_from]
    assert buried
    for case in buried:
        assert len(split_words(case.text[: case.reason_from])) >= FILLER_WORDS
        assert case.text[case.reason_from :].strip() == case.about
        assert len(case.text) <= MAX_TEXT_LENGTH


@pytest.mark.parametrize(
    ("expected", "fault"),
    [
        ({"label": "useful"}, None),
        ({"label": "useless"}, "`useful`"),
        ({"label": "simple"}, "`not_stated`"),
        ({"label": "useful", "padded": True}, "ranked 51"),
        ({"label": "useful", "reason_from": len(TEXT)}, "for its filler"),
    ],
)
def test_a_case_fails_on_its_label_its_rank_or_its_reason(scorer, expected, fault):
    [result] = scorer.score([TEXT])
    ranked = result.usefulness.model_copy(update={"rank": 51})
    case = Case("Any", "en", text=TEXT, about=TEXT, **expected)
    assert case.fault(result.model_copy(update={"usefulness": ranked})) == fault
