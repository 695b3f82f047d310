"""The real consumer on librdkafka's mock cluster, which speaks Kafka from inside the process."""

from collections.abc import Sequence
from importlib.resources import files

from aiokafka import AIOKafkaConsumer
from confluent_kafka import Producer
from faststream import FastStream
from faststream.kafka import KafkaBroker

from reviewlens.consumer.settings import Settings
from reviewlens.plugin import attach
from reviewlens.schemas.events import Event


def sample_reviews() -> list[bytes]:
    """The records that the demo sends."""
    return files(__package__).joinpath("reviews.jsonl").read_bytes().splitlines()


async def round_trip(reviews: Sequence[bytes], bundle: str) -> list[Event]:
    """The events that the consumer makes of `reviews`, in their order."""
    # Spelled out in full, so that REVIEWLENS_* variables meant for `serve` do not apply.
    settings = Settings(bundle=bundle, max_record_bytes=1_000_000)
    cluster = Producer({"test.mock.num.brokers": 1, "log_level": 3})
    for topic in (settings.input_topic, settings.output_topic, settings.dead_letter_topic):
        [server] = cluster.list_topics(topic).brokers.values()
    for review in reviews:
        cluster.produce(settings.input_topic, review, partition=0)
    cluster.flush()

    address = f"{server.host}:{server.port}"
    app = FastStream(KafkaBroker(address, consumer_only=True, logger=None), logger=None)
    service = attach(app, on_failure=lambda _: None, **settings.model_dump())
    reader = AIOKafkaConsumer(
        settings.output_topic, bootstrap_servers=address, auto_offset_reset="earliest"
    )
    events: list[Event] = []
    async with app, reader:
        while len(events) < len(reviews):
            await service.ready()
            for records in (await reader.getmany(timeout_ms=100)).values():
                events += [Event.model_validate_json(record.value) for record in records]
    return events
