import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import fastavro
from confluent_kafka.admin import NewTopic

from examples.avro_decoder import SCHEMAS
from reviewlens.consumer.settings import variable
from tests.kafka.audit import audit
from tests.kafka.hosts import ROOT, Serve, attached
from tests.kafka.stream import TEXTS
from tests.kafka.waiting import until


@contextmanager
def example(name, *arguments):
    command = [sys.executable, "-m", f"examples.{name}", *arguments]
    with subprocess.Popen(command, cwd=ROOT) as process:
        try:
            yield
        finally:
            process.terminate()
    assert process.returncode == 0


def test_the_host_answers_its_own_topic_while_the_plugin_enriches(
    broker, stream, scorer, monkeypatch
):
    broker.create_topics(NewTopic("reviews.drafts", 1), NewTopic("reviews.hints", 1))
    for name, value in stream.settings.items():
        monkeypatch.setenv(variable(name), value)
    drafts = stream.producer()
    for number, text in enumerate(TEXTS[:8]):
        drafts.produce("reviews.drafts", json.dumps({"draft_id": str(number), "text": text}))
    drafts.flush()
    stream.feed(60)

    with example("host", broker.address):
        audit(stream).check("exactly-once")
        until(lambda: len(stream.read("reviews.hints")) == 8)

    hints = [
        json.loads(record.value())["ask_for_detail"] for record in stream.read("reviews.hints")
    ]
    assert hints == [result.usefulness.label == "useless" for result in scorer.score(TEXTS[:8])]


def test_the_moderation_service_drops_duplicates_and_obeys_tombstones(
    broker, stream, scorer, tmp_path
):
    broker.create_topics(NewTopic("reviews.enriched", 1))
    stream.output = "reviews.enriched"
    stream.feed(10, partition=0)
    with attached(stream, scorer, group="first-pass"):
        until(lambda: len(stream.events()) == 10)
    stream.send({"key": b"key-3", "value": None, "partition": 0})
    stream.send({"key": b"last", "value": '{"text": "The end."}', "partition": 0})
    with attached(stream, scorer):
        assert audit(stream).duplicates == 10

    path = tmp_path / "moderation.db"
    with example("moderation", broker.address, str(path)), closing(sqlite3.connect(path)) as rows:
        until(lambda: rows.execute("SELECT * FROM sqlite_master").fetchall())
        until(lambda: rows.execute("SELECT * FROM reviews WHERE text = 'The end.'").fetchall())
        keys = sorted(key for [key] in rows.execute("SELECT key FROM reviews"))
    assert keys == [b"key-%d" % number for number in range(10) if number != 3] + [b"last"]


def test_the_avro_decoder_reads_reviews_and_dead_letters_the_rest(stream):
    text = TEXTS[8]
    body = io.BytesIO()
    fastavro.schemaless_writer(body, SCHEMAS[1], {"review_id": 7, "product_id": "p", "text": text})
    whole = b"\0\0\0\0\1" + body.getvalue()
    broken = [whole[:cut] for cut in range(12)] + [b'{"text": "JSON"}']
    stream.send(*({"value": value} for value in [whole, *broken]))

    with Serve(stream, decoder="examples.avro_decoder:decode"):
        audit(stream).check("exactly-once")

    assert [(event["review_id"], event["text"]) for event in stream.events()] == [("7", text)]
