from hypothesis import given
from hypothesis import strategies as st

from reviewlens.schemas.events import Event, ModelId, enrich, event_id
from reviewlens.schemas.results import Result
from reviewlens.schemas.reviews import Review

parts = st.lists(st.none() | st.binary(max_size=2), max_size=3)


@given(parts, parts)
def test_event_ids_differ_when_any_part_does(one, other):
    assert (event_id(*one) == event_id(*other)) == (one == other)


def test_event_ids_stay_the_same_from_release_to_release():
    assert (
        event_id("reviews.new", 3, 1841, 1798934400000, None, b"{}")
        == "69b70f07f007ebfce2e0e5f2c1469f76"
    )


def test_every_field_is_present_even_when_nothing_was_scored():
    result = Result(status="no_text", language=None, usefulness=None, complexity=None)
    event = enrich(Review(None), result, event_id="e", model=ModelId(name="m", version="v"))
    assert list(event.model_dump()) == [
        *("schema_version", "event_id", "review_id", "product_id", "text", "status", "language"),
        *("usefulness", "complexity", "model", "source", "extra"),
    ]
    assert Event.model_validate_json(event.model_dump_json()) == event
