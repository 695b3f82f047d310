"""`attach`: the consumer as a guest in a FastStream app."""

from functools import partial
from typing import cast

from faststream import FastStream
from faststream.asgi import AsgiFastStream
from faststream.kafka import KafkaBroker

from reviewlens.consumer.service import OnFailure, Service, log_failure
from reviewlens.consumer.settings import Settings, SettingsError
from reviewlens.modelkit.scorer import Scorer
from reviewlens.schemas.events import Event

_SCORER_SETTINGS = ("bundle", "device", "threads", "batch_wait_ms")


def attach(
    app: FastStream | AsgiFastStream,
    *,
    broker: KafkaBroker | None = None,
    scorer: Scorer | None = None,
    on_failure: OnFailure = log_failure,
    **settings: object,
) -> Service:
    """Enrich reviews for as long as `app` runs, over its Kafka connection.

    `settings` are those of `reviewlens serve`, less the connection and the logs. `broker` picks
    one of several Kafka brokers, and `scorer` shares the host's own. If the consumer cannot start
    or gives up, `on_failure` gets the reason and the host runs on.
    """
    if scorer and (clash := [name for name in _SCORER_SETTINGS if name in settings]):
        raise SettingsError(f"{clash[0]} has no effect beside scorer=; pass it to Scorer.load")
    service = Service(Settings.load(settings), scorer, on_failure)
    kafka = broker or _only_kafka_broker(app)
    app.schema.add_broker(_documented(kafka, service.settings))

    @app.after_startup
    async def start() -> None:
        # Only the connection is borrowed. The host's producer may not wait for all replicas,
        # and its subscribers would run these records through the host's codec and middlewares.
        service.start(cast(partial[object], await kafka.connect()).keywords)

    @app.on_shutdown
    async def stop() -> None:
        await service.stop()

    return service


def _documented(kafka: KafkaBroker, settings: Settings) -> KafkaBroker:
    """A broker that is never started: it only puts the topics in the host's AsyncAPI document."""
    twin = KafkaBroker(logger=None)
    twin.specification = kafka.specification

    @twin.subscriber(settings.input_topic, group_id=settings.group)
    @twin.publisher(settings.output_topic, schema=Event, description="Enriched reviews.")
    @twin.publisher(settings.dead_letter_topic, schema=bytes, description="Unreadable records.")
    async def reviewlens(review: dict[str, object]) -> None:
        """New reviews, for reviewlens to score."""

    return twin


def _only_kafka_broker(app: FastStream | AsgiFastStream) -> KafkaBroker:
    brokers = [broker for broker in app.brokers if isinstance(broker, KafkaBroker)]
    if len(brokers) != 1:
        raise SettingsError(
            f"the app has {len(brokers)} faststream.kafka.KafkaBroker brokers; "
            "pass the one to use as attach(app, broker=...)"
        )
    return brokers[0]
