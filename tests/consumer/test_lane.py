"""Faults and limits within one member: inference, sends, offsets and back-pressure."""

import asyncio
import json
import threading
import time

import pytest
from aiokafka.conn import create_conn
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy
from confluent_kafka import TopicPartition

from tests.kafka.audit import audit
from tests.kafka.hosts import MODES, attached, sample
from tests.kafka.scorers import Hindered
from tests.kafka.stream import Stream
from tests.kafka.waiting import until

both_modes = pytest.mark.parametrize("delivery", MODES)
registry_is_down = threading.Event()


def decode_with_registry(value):
    if registry_is_down.is_set():
        raise ConnectionRefusedError
    return json.loads(value)


@both_modes
def test_a_send_that_fails_in_the_middle_of_a_batch_commits_nothing(stream, scorer, delivery):
    with attached(stream, scorer, delivery=delivery) as service:
        until(lambda: service.health.ready)
        stream.configure(stream.dead, "max.message.bytes", 100)
        stream.feed(100, partition=0)
        until(lambda: sample(service, "reviewlens_faults_total") >= 2)
        assert stream.progress() <= 49
        assert service.health.live
        assert "MessageSizeTooLarge" in str(service.health.reasons)
        stream.configure(stream.dead, "max.message.bytes", 1_048_588)
        audit(stream).check(delivery)
        until(lambda: service.health.ready)


@both_modes
def test_an_inference_fault_is_retried_and_makes_no_dead_letters(stream, scorer, delivery):
    faults = [RuntimeError("out of memory")] * 4

    def fail_at_first(_):
        if faults:
            raise faults.pop()

    stream.feed(45)
    with attached(stream, Hindered(scorer, fail_at_first), delivery=delivery) as service:
        audit(stream).check("exactly-once")
    assert len(stream.events()) == 45
    assert sample(service, "reviewlens_faults_total") >= 1


def test_a_lasting_fault_meets_its_deadline_while_other_partitions_progress(stream, scorer, caplog):
    def fail_on_one(texts):
        if "private words" in texts:
            raise ValueError("private words")

    failures = []
    stream.send({"value": '{"text": "private words"}', "partition": 0})
    hindered = Hindered(scorer, fail_on_one)
    with (
        stream.flowing(),
        attached(stream, hindered, retry_seconds=4, on_failure=failures.append) as service,
    ):
        until(lambda: failures)
    assert "partition 0 is stuck (ValueError)" in str(failures[0])
    assert not service.health.live
    assert stream.progress() > 0
    assert 0 not in stream.committed()
    assert "private words" not in caplog.text


def test_inference_that_hangs_meets_the_deadline(stream, scorer):
    release = threading.Event()
    stream.feed(10)
    with attached(stream, Hindered(scorer, lambda _: release.wait()), retry_seconds=2) as service:
        until(lambda: not service.health.healthy)
    release.set()
    assert "gave up" in service.health.reasons[0]
    assert not stream.committed()


@both_modes
def test_inference_slower_than_the_session_keeps_the_membership(broker, scorer, delivery):
    stream = Stream(broker, partitions=1)
    slow = Hindered(scorer, lambda _: time.sleep(5))
    stream.feed(10)
    with attached(stream, slow, delivery=delivery, session_seconds=3) as service:
        before = until(stream.members)
        audit(stream).check("exactly-once")
        assert stream.members() == before
        assert sample(service, "reviewlens_faults_total") == 0


def test_an_outage_behind_the_decoder_makes_no_dead_letters(stream, scorer):
    registry_is_down.set()
    stream.feed(60)
    with attached(stream, scorer, decoder=f"{__name__}:decode_with_registry") as service:
        until(lambda: sample(service, "reviewlens_faults_total") >= 3)
        assert not stream.committed()
        registry_is_down.clear()
        audit(stream).check("exactly-once")
    assert [record.value() for record in stream.read(stream.dead)] == [b"not JSON"]


@pytest.mark.parametrize(("padding", "most"), [(0, 7 * 16), (8 * 1024, 7 * 2)])
def test_work_in_flight_is_bounded_by_count_and_by_bytes(stream, scorer, padding, most):
    release = threading.Event()
    held = Hindered(scorer, lambda _: release.wait())
    stream.feed(300, headers={"padding": b"x" * padding})
    with attached(stream, held, batch_size=16) as service:
        lag = lambda: sum(sample(service, "reviewlens_lag", partition=at) for at in "012")  # noqa: E731
        until(lambda: lag() == 300 and held.submitted)
        taken = len(held.submitted)
        release.set()
        audit(stream).check("exactly-once")
        until(lambda: lag() == 0)
    assert taken <= most


def test_a_backlog_in_one_partition_does_not_starve_the_others(stream, scorer):
    stream.feed(1500, partition=0, key=None)
    stream.send(*({"value": '{"text": "Quiet."}', "partition": at} for at in (1, 2)))
    watched = Hindered(scorer, lambda _: None)
    with attached(stream, watched, batch_size=8):
        audit(stream).check("exactly-once")
    assert "Quiet." not in watched.submitted[750:]


def test_an_open_transaction_on_the_input_is_no_fault(stream, scorer):
    producer = stream.producer(**{"transactional.id": f"{stream.group}-shop"})
    producer.init_transactions()
    producer.begin_transaction()
    stream.send(*stream.reviews(5, partition=0), producer=producer)
    with attached(stream, scorer, retry_seconds=3) as service:
        until(lambda: service.health.ready)
        time.sleep(4)
        assert service.health.healthy
        producer.commit_transaction()
        audit(stream).check("exactly-once")


def test_offsets_that_retention_passed_are_logged_and_counted(stream, scorer, caplog):
    stream.feed(10, partition=0)
    with attached(stream, scorer):
        stream.settle()
    stream.feed(30, partition=0)
    [deleted] = stream.broker.admin.delete_records([TopicPartition(stream.input, 0, 25)]).values()
    deleted.result()

    with attached(stream, scorer) as service:
        stream.settle()

    assert sample(service, "reviewlens_expired_offsets_total") == 15
    assert "retention deleted records" in caplog.text
    assert sorted(e["source"]["offset"] for e in stream.events()) == [*range(10), *range(25, 40)]


def test_an_offset_past_the_end_reads_the_partition_from_its_start(stream, scorer, caplog):
    stream.feed(10, partition=0)
    stream.move_offset(partition=0, offset=500)
    with attached(stream, scorer):
        until(lambda: stream.committed()[0] == 10)
        audit(stream).check("exactly-once")
    assert "made anew" in caplog.text


@both_modes
def test_start_from_latest_skips_the_past_once_and_only_once(stream, scorer, delivery):
    stream.feed(10)
    with attached(stream, scorer, start_from="latest", delivery=delivery) as service:
        until(lambda: service.health.ready)
    stream.feed(5)
    with attached(stream, scorer, start_from="latest", delivery=delivery):
        stream.settle()
    assert sorted(int(event["review_id"]) for event in stream.events()) == [*range(10, 15)]


class Latin1(str):
    def encode(self, *_):
        return super().encode("latin-1")


async def send_latin1_header_name(stream):
    """Neither client will write one, so the batch is built by hand."""
    batch = _DefaultRecordBatchBuilderPy(2, 0, False, -1, -1, -1, 1024)
    batch.append(0, None, None, b'{"text": "Readable."}', [])
    batch.append(1, None, None, b'{"text": "Unreadable."}', [(Latin1("ürün"), b"")])
    host, port = stream.broker.address.split(":")
    connection = await create_conn(host, int(port))
    topics = [(stream.input, [(0, bytes(batch.build()))])]
    await connection.send(ProduceRequest(None, -1, 60_000, topics))
    await connection.close()


@both_modes
def test_an_unreadable_header_name_stops_its_partition_alone(stream, scorer, delivery):
    stream.feed(5, partition=0)
    asyncio.run(send_latin1_header_name(stream))
    stream.feed(5, partition=0)
    stream.feed(5, partition=1)
    with attached(stream, scorer, delivery=delivery) as service:
        until(lambda: not service.health.healthy)
        stream.feed(5, partition=2)
        until(lambda: len(stream.events()) == 16 and stream.committed() == {0: 6, 1: 5, 2: 5})
        assert service.health.live
        assert "partition 0 is paused at offset 6" in service.health.reasons[0]

    stream.move_offset(partition=0, offset=7)
    with attached(stream, scorer, delivery=delivery) as service:
        stream.settle()
        assert service.health.healthy
    assert len(stream.events()) == 21


def test_a_lane_waits_once_it_has_caught_up_and_not_before(stream, scorer, monkeypatch):
    monkeypatch.setattr("reviewlens.consumer.fetching._CAUGHT_UP_SECONDS", 3600)
    # Each of these fills a fetch, so the client's buffer runs dry while there is still a backlog.
    for _ in range(4):
        stream.feed(1, partition=0, headers={"ballast": b"x" * 200_000})
    stream.feed(31, partition=0)
    with attached(stream, scorer, batch_size=10):
        until(lambda: stream.progress() == 35)
        stream.feed(1, partition=0)
        stream.feed(1, partition=1)
        until(lambda: stream.progress() > 35)
        time.sleep(0.5)
        assert stream.progress() == 36
