import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewlens.schemas.reviews import BadReviewError, Reason, Review, ReviewFields, parse_json


def read(data, **fields):
    return ReviewFields(**fields).read(parse_json(data))


def nested(depth):
    return b'{"text":"ok","x":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b'{"text": "\xfe"}', Reason.NOT_UTF8),
        ('{"text": "a"}'.encode("utf-16"), Reason.NOT_UTF8),
        (b"", Reason.NOT_JSON),
        (b"secret words", Reason.NOT_JSON),
        (b'{"text": "secret", "rating": NaN}', Reason.NOT_JSON),
        (b'{"text": "secret \\ud800"}', Reason.NOT_JSON),
        (b'["secret"]', Reason.NOT_AN_OBJECT),
        (b'"secret"', Reason.NOT_AN_OBJECT),
        (nested(101), Reason.TOO_DEEP),
        (nested(100_000), Reason.TOO_DEEP),
        (b'{"body": "secret"}', Reason.TEXT_MISSING),
        (b'{"text": ["secret"]}', Reason.TEXT_NOT_A_STRING),
        (b'{"text": 5}', Reason.TEXT_NOT_A_STRING),
        (json.dumps({"text": "secret " * 3000}).encode(), Reason.TEXT_TOO_LONG),
        (b'{"text": "secret", "review_id": true}', Reason.BAD_ID),
        (b'{"text": "secret", "product_id": {}}', Reason.BAD_ID),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_record_is_refused_with_its_reason_and_without_its_text(data, reason):
    with pytest.raises(BadReviewError) as refusal:
        read(data)
    assert refusal.value.reason == reason
    assert "secret" not in str(refusal.value)


def test_the_limits_themselves_are_allowed():
    assert read(nested(100)).text == "ok"
    assert len(read(json.dumps({"text": "😀" * 20_000}).encode()).text) == 20_000


def test_ids_become_strings_with_every_digit():
    review = read(b'{"text": null, "review_id": 12345678901234567890123, "product_id": "007"}')
    assert review == Review(None, "12345678901234567890123", "007")


def test_a_byte_order_mark_is_ignored():
    assert read(b'\xef\xbb\xbf{"text": "ok"}').text == "ok"


def test_dotted_paths_reach_into_objects_and_only_named_fields_are_kept():
    data = b'{"data": {"body": "ok", "id": 7, "stars": 4, "email": "x"}}'
    review = read(data, text="data.body", review_id="data.id", keep=("data.stars", "absent"))
    assert review == Review("ok", "7", None, {"data.stars": 4})


def test_a_missing_text_can_mean_a_rating_with_no_words():
    assert read(b"{}", missing_text="no-text").text is None


def test_kept_values_from_a_decoder_get_a_json_form():
    review = ReviewFields(keep=("day",)).read({"text": "ok", "day": date(2026, 1, 2)})
    assert review.extra == {"day": "2026-01-02"}


@pytest.mark.parametrize(("name", "reason"), [("review_id", "bad_id"), ("x", "bad_kept_field")])
def test_a_decoded_integer_too_long_to_write_is_refused(name, reason):
    with pytest.raises(BadReviewError, match=reason):
        ReviewFields(keep=("x",)).read({"text": "ok", name: 10**5000})


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["text", "review_id", "x"]), inner)
    ),
    max_leaves=8,
)


@given(st.binary() | json_values.map(lambda value: json.dumps(value).encode()))
def test_any_bytes_give_a_review_or_a_reason(data):
    try:
        review = read(data, keep=("x",))
    except BadReviewError as refusal:
        assert refusal.reason in Reason
    else:
        assert review.text == json.loads(data)["text"]
