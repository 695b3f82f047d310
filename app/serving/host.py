"""A FastStream app whose only job is to hold the plugin."""

from faststream import FastStream
from prometheus_client import ProcessCollector, disable_created_metrics

from reviewlens.consumer.settings import ServeSettings, Settings
from reviewlens.plugin import attach
from reviewlens.serving.connection import kafka_broker


async def run_host(settings: ServeSettings) -> None:
    """Run until SIGTERM or SIGINT. Raises the reason if the consumer stops first."""
    app = FastStream(kafka_broker(settings), logger=None)
    service = attach(
        app,
        on_failure=lambda _: app.exit(),
        **settings.model_dump(include={*Settings.model_fields}),
    )
    disable_created_metrics()  # type: ignore[no-untyped-call]
    ProcessCollector(registry=service.registry)
    await app.run()
    if service.health.failure:
        raise service.health.failure
