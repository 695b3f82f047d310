"""Writing one input partition's results, and only then committing its offset."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Self

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.partitioner import murmur2
from prometheus_client import Histogram

from reviewlens.consumer.closing import close
from reviewlens.consumer.records import Outgoing
from reviewlens.consumer.settings import Settings
from reviewlens.consumer.topics import Connection


class Delivery:
    """A producer for one input partition. After a fault it may stay broken, so make a new one."""

    def __init__(
        self,
        consumer: AIOKafkaConsumer,
        source: TopicPartition,
        connection: Connection,
        settings: Settings,
        max_batch_bytes: int,
        stage_seconds: Histogram,
    ) -> None:
        self._consumer = consumer
        self._source = source
        self._group = settings.group
        self._exactly_once = settings.delivery == "exactly-once"
        self._stage_seconds = stage_seconds
        # aiokafka cannot fence by group generation (KIP-447), so the id follows the partition:
        # starting this producer aborts its last owner's transaction and shuts that owner out.
        transactional_id = f"{settings.group}/{source.topic}/{source.partition}"
        self._producer = AIOKafkaProducer(
            **connection,
            acks="all",
            enable_idempotence=True,
            transactional_id=transactional_id if self._exactly_once else None,
            max_batch_size=max_batch_bytes,
        )

    async def __aenter__(self) -> Self:
        try:
            await self._producer.start()
        except BaseException:
            await close(self._producer)
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await close(self._producer)

    async def deliver(self, records: Sequence[Outgoing], next_offset: int) -> None:
        """Write `records`, wait for the brokers to acknowledge each, then commit."""
        if self._exactly_once:
            await self._producer.begin_transaction()
        with self._stage_seconds.labels("produce").time():
            await self._produce(records)
        with self._stage_seconds.labels("commit").time():
            await self._commit({self._source: next_offset})

    async def _commit(self, offsets: dict[TopicPartition, int]) -> None:
        if self._exactly_once:
            await self._producer.send_offsets_to_transaction(offsets, self._group)
            await self._producer.commit_transaction()
        else:
            await self._consumer.commit(offsets)

    async def _produce(self, records: Sequence[Outgoing]) -> None:
        topics = {record.topic for record in records}
        widths = {topic: len(await self._producer.partitions_for(topic)) for topic in topics}
        queues: defaultdict[tuple[str, int], deque[Outgoing]] = defaultdict(deque)
        for record in records:
            # A key goes where Kafka's own producer would put it.
            spot = (
                self._source.partition if record.key is None else murmur2(record.key) & 0x7FFFFFFF
            )
            queues[record.topic, spot % widths[record.topic]].append(record)
        await asyncio.gather(*(self._send(*target, queue) for target, queue in queues.items()))

    async def _send(self, topic: str, partition: int, queue: deque[Outgoing]) -> None:
        # Each batch waits for the one before it, so that a failed one is never overtaken.
        while queue:
            batch = self._producer.create_batch()
            while queue:
                _, key, value, timestamp, headers, _ = queue[0]
                if batch.append(key=key, value=value, timestamp=timestamp, headers=headers) is None:
                    break
                queue.popleft()
            acknowledged = await self._producer.send_batch(batch, topic, partition=partition)
            await acknowledged
