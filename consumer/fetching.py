"""Micro-batches from one partition, under a budget that all partitions share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import OffsetOutOfRangeError
from prometheus_client import Counter

from reviewlens.consumer.logs import log

# Two on the scorer's threads, the rest queued for it or on their way to the broker.
_BATCHES_IN_FLIGHT = 6
_BYTES_PER_RECORD = 1024
_POLL_MS = 1000
# A lane that has caught up would otherwise fetch, produce and commit each record by itself, and
# those requests cost much of what scoring it does. A record after a lull is not held back.
_CAUGHT_UP_SECONDS = 0.02


@dataclass(slots=True)
class Batch:
    """Consecutive records of one partition."""

    next_offset: int
    """What to commit once they are written."""
    records: list[ConsumerRecord] = field(default_factory=list)
    size: int = 0

    def add(self, record: ConsumerRecord) -> None:
        self.records.append(record)
        self.size += len(record.key or b"") + len(record.value or b"")
        for name, value in record.headers:
            self.size += len(name) + len(value or b"")


class Budget:
    """Bounds the records and bytes between fetch and commit. Partitions take turns at it."""

    def __init__(self, batch_size: int) -> None:
        self._batch_size = batch_size
        self._records = self._bytes = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    def is_full(self, batch: Batch) -> bool:
        """Whether `batch` has reached the size of a micro-batch."""
        return self._batches(len(batch.records), batch.size) >= 1

    @asynccontextmanager
    async def turn(self, batch: Batch) -> AsyncIterator[None]:
        """Wait for room, first come first served, then charge for what the block puts in."""
        async with self._queue:
            while self._batches(self._records, self._bytes) >= _BATCHES_IN_FLIGHT:
                self._freed.clear()
                await self._freed.wait()
            yield
            self._records += len(batch.records)
            self._bytes += batch.size

    def release(self, batch: Batch) -> None:
        """Give back the room of a batch that was committed or dropped."""
        self._records -= len(batch.records)
        self._bytes -= batch.size
        self._freed.set()

    def _batches(self, records: int, size: int) -> float:
        return max(records, size / _BYTES_PER_RECORD) / self._batch_size


class Fetcher:
    """Reads one partition from a given offset."""

    def __init__(
        self,
        consumer: AIOKafkaConsumer,
        partition: TopicPartition,
        budget: Budget,
        expired: Counter,
    ) -> None:
        self.awaiting_turn = False
        self.unreadable_at: int | None = None
        """The offset of a record that the client cannot read, and so cannot get past."""
        self._consumer = consumer
        self._partition = partition
        self._budget = budget
        self._expired = expired

    async def batches(self, offset: int) -> AsyncIterator[Batch]:
        """Each batch from `offset` on, charged to the budget. Ends at an unreadable record.

        A batch is empty when only transaction markers or deleted records were passed.
        """
        self.unreadable_at = None
        self._consumer.seek(self._partition, offset)
        self._consumer.resume(self._partition)
        while self.unreadable_at is None:
            batch = Batch(offset)
            await self._fetch_one(batch, _POLL_MS)
            await self._fill(batch)
            if batch.next_offset != offset or batch.records:
                offset = batch.next_offset
                # A batch also falls short when the client's buffer runs dry in a backlog.
                at_end = offset >= (self._consumer.last_stable_offset(self._partition) or 0)
                yield batch
                if at_end and not self._budget.is_full(batch):
                    await asyncio.sleep(_CAUGHT_UP_SECONDS)

    async def _fill(self, batch: Batch) -> None:
        self.awaiting_turn = True
        try:
            async with self._budget.turn(batch):
                self.awaiting_turn = False
                while not self._budget.is_full(batch) and await self._fetch_one(batch, 0):
                    pass
                batch.next_offset = await self._consumer.position(self._partition)
        finally:
            self.awaiting_turn = False

    async def _fetch_one(self, batch: Batch, timeout_ms: int) -> bool:
        # One record of one partition a call: when `getmany` raises, it drops the records that it
        # had gathered and leaves the other partitions' positions past them.
        try:
            found = await self._consumer.getmany(
                self._partition, timeout_ms=timeout_ms, max_records=1
            )
        except OffsetOutOfRangeError:
            await self._restart_at_oldest()
            return False
        except UnicodeDecodeError:
            self.unreadable_at = await self._consumer.position(self._partition)
            self._consumer.pause(self._partition)
            return False
        if found:
            batch.add(found[self._partition][0])
        return bool(found)

    async def _restart_at_oldest(self) -> None:
        wanted = await self._consumer.position(self._partition)
        oldest = (await self._consumer.beginning_offsets([self._partition]))[self._partition]
        log.warning(
            "retention deleted records before they were read"
            if wanted < oldest
            else "the partition was truncated or made anew; reading it from its start",
            partition=self._partition.partition,
            wanted=wanted,
            oldest=oldest,
        )
        self._expired.inc(max(0, oldest - wanted))
        self._consumer.seek(self._partition, oldest)
