import asyncio
import logging
import signal

import pytest
import structlog
from anyio.from_thread import start_blocking_portal
from confluent_kafka.admin import NewTopic
from faststream import BaseMiddleware, FastStream
from faststream.asgi import AsgiFastStream
from faststream.kafka import KafkaBroker
from prometheus_client import REGISTRY

from reviewlens import ReviewlensError, attach
from tests.kafka.audit import audit
from tests.kafka.hosts import host_app, running
from tests.kafka.stream import Stream
from tests.kafka.waiting import until


def process_state():
    loggers = [logging.getLogger(name) for name in (None, "aiokafka", "reviewlens")]
    return (
        [(logger.level, list(logger.handlers)) for logger in loggers],
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        structlog.is_configured(),
        sorted(family.name for family in REGISTRY.collect()),
    )


def test_the_host_keeps_its_handlers_codec_middlewares_logging_and_signals(broker, stream, scorer):
    topic = f"{stream.group}.orders"
    broker.create_topics(NewTopic(topic, 1))
    heard, intercepted = [], []

    class Spy(BaseMiddleware):
        async def on_receive(self):
            intercepted.append(self.msg.topic)

    async def shout(message):
        return message.body.decode().upper()

    app = host_app(broker, decoder=shout, middlewares=[Spy], acks=0, value_serializer=bytes.title)

    @app.broker.subscriber(topic, auto_offset_reset="earliest")
    async def order(body: str):
        heard.append(body)

    before = process_state()
    attach(app, scorer=scorer, **stream.settings)
    stream.feed(60)
    with running(app) as portal:
        portal.call(app.broker.publish, b"one lamp", topic)
        until(lambda: heard)
        audit(stream).check("exactly-once")
        assert process_state() == before
    assert (heard, intercepted) == (["ONE LAMP"], [topic])
    assert not stream.members()


def test_two_plugins_share_one_app_and_leave_its_scorer_open(broker, scorer):
    streams = [Stream(broker), Stream(broker)]
    app = AsgiFastStream(KafkaBroker(broker.address, logger=None), logger=None)
    services = [attach(app, scorer=scorer, **stream.settings) for stream in streams]
    with running(app):
        for count, stream in zip((50, 100), streams, strict=True):
            stream.feed(count)
            assert audit(stream).check("exactly-once").inputs == count
    dead = "reviewlens_dead_letters_total", {"reason": "not_json"}
    assert [service.registry.get_sample_value(*dead) for service in services] == [1, 2]
    assert scorer.submit(["Still open."]).result()[0].status == "scored"


def test_a_failure_shows_in_the_handle_and_the_host_runs_on(broker, stream, scorer, caplog):
    app = host_app(broker)
    service = attach(app, scorer=scorer, **{**stream.settings, "input_topic": "absent"})
    with running(app) as portal:
        with pytest.raises(ReviewlensError, match="absent does not exist"):
            portal.call(service.ready)
        assert (service.health.live, service.health.healthy, service.health.ready) == (False,) * 3
        portal.call(app.broker.publish, b"alive", stream.input)
    assert [record.value() for record in stream.read(stream.input)] == [b"alive"]
    assert "absent does not exist" in caplog.text


def test_stopping_leaves_no_task_in_the_host(broker, stream, scorer):
    app = host_app(broker, consumer_only=True)
    attach(app, scorer=scorer, delivery="exactly-once", **stream.settings)
    stream.feed(60)
    with start_blocking_portal() as portal:
        before = len(portal.call(asyncio.all_tasks))
        with portal.wrap_async_context_manager(app):
            stream.settle()
        assert until(lambda: len(portal.call(asyncio.all_tasks)) == before)


def test_the_topics_join_the_hosts_asyncapi_document(scorer):
    app = FastStream(KafkaBroker())
    attach(app, scorer=scorer, input_topic="shop.reviews")
    document = app.schema.to_specification().to_jsonable()
    addresses = {channel["address"] for channel in document["channels"].values()}
    assert addresses == {"shop.reviews", "reviews.enriched", "reviews.dead-letter"}
    assert "Usefulness" in document["components"]["schemas"]
    assert not app.broker.subscribers


@pytest.mark.parametrize(
    ("brokers", "settings", "message"),
    [
        (0, {}, "has 0"),
        (2, {}, "broker="),
        (1, {"bootstrap_servers": "127.0.0.1:1"}, "set it on the host"),
        (1, {"device": "cuda"}, "no effect beside scorer="),
        (1, {"decoder": "absent.module:decode"}, "--decoder: cannot import"),
    ],
)
def test_a_wrong_call_is_refused_at_once(scorer, brokers, settings, message):
    app = FastStream(*(KafkaBroker() for _ in range(brokers)))
    with pytest.raises(ReviewlensError, match=message):
        attach(app, scorer=scorer, **settings)
