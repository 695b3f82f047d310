"""A moderation service: it reads enriched events and keeps each one once, in SQLite.

Run it with `python -m examples.moderation [BOOTSTRAP_SERVERS [DATABASE]]`.
"""

import asyncio
import sqlite3
import sys

from faststream import AckPolicy, FastStream
from faststream.kafka import KafkaBroker, KafkaMessage

from reviewlens import Event

_TABLE = """
CREATE TABLE IF NOT EXISTS reviews (
    event_id TEXT, model_version TEXT, key BLOB, product_id TEXT, rank REAL, text TEXT,
    PRIMARY KEY (event_id, model_version)
)"""


def create_app(servers: str = "localhost:9092", path: str = "moderation.db") -> FastStream:
    broker = KafkaBroker(servers)
    database = sqlite3.connect(path)
    database.execute(_TABLE)

    @broker.subscriber(
        "reviews.enriched",
        group_id="moderation",
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        ack_policy=AckPolicy.NACK_ON_ERROR,
        # Events keep their input's headers, and FastStream would obey a `reply_to` among them.
        no_reply=True,
    )
    async def moderate(message: KafkaMessage) -> None:
        key = message.raw_message.key
        with database:
            if not message.body:
                database.execute("DELETE FROM reviews WHERE key = ?", [key])
                return
            event = Event.model_validate_json(message.body)
            rank = event.usefulness.rank if event.usefulness else None
            # The primary key drops what at-least-once delivery repeats.
            database.execute(
                "INSERT OR IGNORE INTO reviews VALUES (?, ?, ?, ?, ?, ?)",
                [event.event_id, event.model.version, key, event.product_id, rank, event.text],
            )

    return FastStream(broker)


if __name__ == "__main__":
    asyncio.run(create_app(*sys.argv[1:]).run())
