"""Closing an aiokafka client whose broker may be gone."""

import asyncio

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from reviewlens.consumer.logs import describe, log

_PATIENCE_SECONDS = 3
# The event loop holds only weak references to its tasks.
_closing: set[asyncio.Task[None]] = set()


async def close(client: AIOKafkaConsumer | AIOKafkaProducer) -> None:
    """Stop `client`, waiting only briefly: `stop` lasts as long as an outage does."""
    task = asyncio.create_task(_stop(client))
    _closing.add(task)
    task.add_done_callback(_closing.discard)
    await asyncio.wait([task], timeout=_PATIENCE_SECONDS)


async def _stop(client: AIOKafkaConsumer | AIOKafkaProducer) -> None:
    try:
        await client.stop()
    except Exception as error:
        log.warning("a Kafka client did not close cleanly", fault=describe(error))
