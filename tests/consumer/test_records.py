"""The contract's table of inputs, on a real broker."""

import codecs
import hashlib
import json
import ssl
import time

import jsonschema
import pytest
from aiokafka import ConsumerRecord
from hypothesis import given
from hypothesis import strategies as st

from reviewlens import Event, ReviewlensError
from reviewlens.consumer.records import Translator
from reviewlens.consumer.topics import Destination
from reviewlens.schemas.reviews import Review, ReviewFields
from tests.kafka.audit import audit, dead_letter_source
from tests.kafka.hosts import MODES, attached, sample
from tests.kafka.stream import TEXTS, Stream

GOOD = json.dumps({"review_id": 1, "text": TEXTS[0]}).encode()
BAD = [
    ("not_utf8", b'{"text": "\xff"}'),
    ("not_json", b"five stars"),
    ("not_json", b""),
    ("not_json", b'{"text": "fine", "rating": NaN}'),
    ("not_json", rb'{"text": "\ud800"}'),
    ("not_an_object", b'["text"]'),
    ("too_deep", b'{"text": "fine", "a": ' + b"[" * 101 + b"]" * 101 + b"}"),
    ("text_missing", b'{"body": "fine"}'),
    ("text_not_a_string", b'{"text": 5}'),
    ("text_too_long", json.dumps({"text": "a" * 20_001}).encode()),
    ("bad_id", b'{"text": "fine", "review_id": [1]}'),
    ("needs_decoder", b"\0\0\0\0\1\x02a"),
    ("key_missing", None),
]


def process(stream, scorer, *records, delivery="at-least-once", **settings):
    stream.send(*({"partition": 0, **record} for record in records))
    with attached(stream, scorer, delivery=delivery, **settings) as service:
        audit(stream).check("exactly-once")
    return service


def reason(record):
    return dict(record.headers())["reviewlens-reason"].decode()


@pytest.mark.parametrize("delivery", MODES)
def test_a_bad_record_is_a_dead_letter_and_its_batch_mates_are_scored(stream, scorer, delivery):
    bad = [{"key": value and b"\xff\0key", "value": value} for _, value in BAD]
    mixed = [record for each in bad for record in ({"value": GOOD}, each)]
    service = process(stream, scorer, *mixed, delivery=delivery)

    dead = stream.read(stream.dead)
    assert [reason(record).split(":")[0] for record in dead] == [code for code, _ in BAD]
    assert [{"key": record.key(), "value": record.value()} for record in dead] == bad
    assert [dead_letter_source(record) for record in dead] == [
        (0, 2 * number + 1) for number in range(len(BAD))
    ]
    assert dict(dead[0].headers())["reviewlens-topic"] == stream.input.encode()
    assert "--decoder" in reason(dead[-2])
    assert [event["status"] for event in stream.events()] == ["scored"] * len(BAD)
    assert sample(service, "reviewlens_dead_letters_total", reason="not_json") == 4


def test_events_fit_the_schema_and_say_what_the_scorer_says(stream, scorer):
    process(stream, scorer, *({"value": json.dumps({"text": text})} for text in TEXTS))

    for event, result in zip(stream.events(), scorer.score(TEXTS), strict=True):
        jsonschema.validate(event, Event.model_json_schema(mode="serialization"))
        assert (event["status"], event["model"]) == (result.status, scorer.model.model_dump())
        if result.usefulness:
            assert event["usefulness"]["score"] == pytest.approx(result.usefulness.score, abs=0.005)


def test_an_event_keeps_key_timestamp_and_headers_but_not_those_of_the_old_payload(stream, scorer):
    kept = [("trace", b"\xff\xfe"), ("trace", b"again"), ("empty", None), ("reply_to", b"replies")]
    stale = [("Content-Type", b"text/x"), ("__TypeId__", b"a.B"), ("ce_type", b"review")]
    written = int(time.time() * 1000) - 60_000
    record = {"key": b"\x00\xff", "timestamp": written, "headers": stale + kept}
    process(stream, scorer, {"value": codecs.BOM_UTF8 + GOOD, **record})

    [output] = stream.read(stream.output)
    assert (output.key(), output.timestamp()[1]) == (b"\x00\xff", written)
    assert output.headers() == [*kept, ("content-type", b"application/json")]
    assert json.loads(output.value())["source"]["timestamp"] == written
    assert "replies" not in stream.broker.admin.list_topics().topics


def test_a_tombstone_follows_its_review_to_the_enriched_topic(stream, scorer):
    process(stream, scorer, {"key": b"r-1", "value": GOOD}, {"key": b"r-1", "value": None})

    review, tombstone = stream.read(stream.output)
    assert review.value()
    assert (tombstone.key(), tombstone.value()) == (b"r-1", None)


def test_fields_follow_the_settings_and_nothing_else_is_copied(stream, scorer):
    value = json.dumps({"data": {"id": 4, "stars": 5, "email": "a@example.com"}})
    settings = {"text_field": "data.body", "id_field": "data.id", "keep_fields": "data.stars"}
    process(stream, scorer, {"value": value}, missing_text="no-text", **settings)

    [event] = stream.events()
    assert (event["status"], event["review_id"]) == ("no_text", "4")
    assert event["extra"] == {"data.stars": 5}
    assert "example.com" not in json.dumps(event)


@pytest.mark.parametrize("delivery", MODES)
def test_a_value_just_under_the_size_limit_becomes_a_stub(stream, scorer, delivery):
    size = 1_048_588 - 80
    junk = b"x" * size
    padded = json.dumps({"text": "Fine.", "pad": "x" * (size - 28)}).encode()
    records = [{"key": b"k", "value": value} for value in (junk, padded, GOOD)]
    process(stream, scorer, *records, delivery=delivery, keep_fields="pad")

    stubs = stream.read(stream.dead)
    assert [reason(stub).split(":")[0] for stub in stubs] == ["not_json", "event_too_large"]
    assert [(stub.key(), json.loads(stub.value())) for stub in stubs] == [
        (b"k", {"length": size, "sha256": hashlib.sha256(value).hexdigest()})
        for value in (junk, padded)
    ]


def test_a_topic_with_a_small_limit_gets_batches_that_fit(broker, scorer):
    stream = Stream(broker, output={"max.message.bytes": 3000})
    long = json.dumps({"text": "The battery lasts. " * 200})
    process(stream, scorer, *[{"value": GOOD}] * 20, {"value": long})

    [dead] = stream.read(stream.dead)
    assert (reason(dead).split(":")[0], dead.value().decode()) == ("event_too_large", long)


def test_a_record_that_the_output_topic_would_refuse_does_not_stop_the_stream(broker, scorer):
    lenient = {"message.timestamp.after.max.ms": 10**15}
    stream = Stream(broker, input=lenient, output={"cleanup.policy": "compact"})
    future = int(time.time() * 1000) + 10**10
    process(stream, scorer, {"value": GOOD}, {"key": b"k", "value": GOOD, "timestamp": future})

    assert [reason(record).split(":")[0] for record in stream.read(stream.dead)] == ["key_missing"]
    assert [event["source"]["timestamp"] for event in stream.events()] == [future]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_input_is_read(stream, scorer, codec):
    producer = stream.producer(**{"compression.type": codec, "linger.ms": 100})
    stream.send(*stream.reviews(40, partition=0), producer=producer)
    process(stream, scorer)
    assert len(stream.events()) == 40


@pytest.mark.parametrize("delivery", MODES)
def test_aborted_input_is_passed_over_and_leaves_no_lag(stream, scorer, delivery):
    producer = stream.producer(**{"transactional.id": f"{stream.group}-shop"})
    producer.init_transactions()
    for end in (
        producer.abort_transaction,
        producer.commit_transaction,
        producer.abort_transaction,
    ):
        producer.begin_transaction()
        stream.send(*stream.reviews(5, partition=0), producer=producer)
        end()
    process(stream, scorer, delivery=delivery)
    assert sorted(event["review_id"] for event in stream.events()) == ["5", "6", "7", "8", "9"]


blobs = st.binary(max_size=40) | st.integers(0, 3000).map(lambda size: b"x" * size)


@given(
    key=st.none() | blobs,
    value=st.none() | blobs | st.text(max_size=900).map(lambda t: json.dumps({"text": t}).encode()),
    headers=st.lists(st.tuples(st.text(max_size=8), st.none() | blobs), max_size=3),
    timestamp=st.none() | st.integers(-1, 2**63 - 1),
)
def test_any_record_becomes_one_record_that_its_topic_accepts(
    scorer, key, value, headers, timestamp
):
    output, dead = (Destination(name, 1024, False, 2**63, 1000) for name in ("output", "dead"))
    translator = Translator(ReviewFields(), None, scorer.model, output, dead)
    records = [ConsumerRecord("t" * 249, 0, 0, timestamp, 0, key, value, None, 0, 0, headers)]
    readings = translator.decode(records)
    results = scorer.score([r.text for r in readings if isinstance(r, Review)])

    [outgoing] = translator.encode(records, readings, results)

    assert outgoing.size <= 1024
    assert 0 <= outgoing.timestamp <= time.time() * 1000 + 1000


class UnreadableAnswerError(OSError, ValueError):
    """What requests raises for a proxy's error page where JSON was due."""


@pytest.mark.parametrize("outage", [ssl.SSLCertVerificationError, UnreadableAnswerError])
def test_a_network_error_is_an_outage_even_if_it_is_a_value_error(scorer, outage):
    def decoder(_):
        raise outage

    topic = Destination("topic", 1024, False, 2**63, 1000)
    translator = Translator(ReviewFields(), decoder, scorer.model, topic, topic)
    with pytest.raises(ReviewlensError, match=outage.__name__):
        translator.decode([ConsumerRecord("t", 0, 0, 0, 0, None, GOOD, None, 0, 0, [])])
