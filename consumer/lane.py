"""One partition's way from fetch to commit."""

import asyncio
import random
import time
from collections import Counter, deque
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from aiokafka import AIOKafkaConsumer, TopicPartition

from reviewlens.consumer.blocking import off_loop
from reviewlens.consumer.delivery import Delivery
from reviewlens.consumer.fetching import Batch, Budget, Fetcher
from reviewlens.consumer.logs import describe, log
from reviewlens.consumer.metrics import Metrics
from reviewlens.consumer.records import Outgoing, Reading, Refusal, Translator
from reviewlens.consumer.settings import Settings
from reviewlens.consumer.topics import Connection
from reviewlens.modelkit.scorer import Scorer
from reviewlens.schemas.results import Result
from reviewlens.schemas.reviews import Review

_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 5.0


@dataclass(frozen=True)
class Parts:
    """What every lane works with."""

    settings: Settings
    connection: Connection
    scorer: Scorer
    translator: Translator
    metrics: Metrics


@dataclass(slots=True)
class _Job:
    batch: Batch
    readings: list[Reading] = field(default_factory=list)
    results: Future[list[Result]] = field(default_factory=Future)
    submitted: float = 0.0
    outgoing: list[Outgoing] = field(default_factory=list)


class Lane:
    """Fetches, scores and delivers one partition: the stages overlap, and each keeps the order.

    A fault drops everything in flight and starts again from the committed offset, as a crash
    would, so there is one way to recover. The lane never gives up; `Member` keeps the deadline.
    """

    def __init__(
        self, consumer: AIOKafkaConsumer, partition: TopicPartition, budget: Budget, parts: Parts
    ) -> None:
        self.partition = partition
        self.fetcher = Fetcher(consumer, partition, budget, parts.metrics.expired)
        self.committed: int | None = None
        """None until the lane knows where it starts."""
        self.end: int | None = None
        self.fault: str | None = None
        """What went wrong since the last progress."""
        self._consumer = consumer
        self._budget = budget
        self._parts = parts
        self._stage_seconds = parts.metrics.stage_seconds
        self._log = log.bind(topic=partition.topic, partition=partition.partition)
        self._in_flight: deque[_Job] = deque()
        self._progressed = time.monotonic()
        self._leaving = asyncio.Event()
        self._task = asyncio.create_task(self._keep_trying())

    async def leave(self, seconds: float) -> None:
        """Stop fetching. What is not committed within `seconds` is left to the next owner."""
        self._leaving.set()
        await asyncio.wait([self._task], timeout=seconds)
        self._task.cancel()
        await asyncio.wait([self._task])

    def stalled_seconds(self) -> float:
        """For how long there has been work to do and no commit."""
        if self.committed is not None and not self._in_flight:
            caught_up = self.end is not None and self.committed >= self.end
            # Whoever holds the budget is on the clock instead.
            queued = self.fetcher.awaiting_turn and not self.fault
            if caught_up or queued or self.fetcher.unreadable_at is not None:
                self._note_progress()
        return time.monotonic() - self._progressed

    async def _keep_trying(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while not self._leaving.is_set():
            try:
                await self._run()
            except Exception as error:
                pause = (
                    min(2 * pause, _LONGEST_PAUSE_SECONDS) if self.fault else _FIRST_PAUSE_SECONDS
                )
                self.fault = describe(error)
                self._parts.metrics.faults.inc()
                self._log.warning("going back to the committed offset", fault=self.fault)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._leaving.wait(), pause * random.uniform(0.5, 1))

    async def _run(self) -> None:
        scoring: asyncio.Queue[_Job] = asyncio.Queue()
        encoded: asyncio.Queue[_Job] = asyncio.Queue()
        try:
            # The offset is read after the producer has started, when no former owner can move it.
            async with self._delivery() as delivery, asyncio.TaskGroup() as stages:
                self.committed = await self._first_offset(delivery)
                fetching = stages.create_task(self._fetch(self.committed, scoring))
                encoding = stages.create_task(self._encode(scoring, encoded))
                delivering = stages.create_task(self._deliver(encoded, delivery))
                await self._leaving.wait()
                fetching.cancel()
                await scoring.join()
                await encoded.join()
                encoding.cancel()
                delivering.cancel()
        finally:
            self.committed = None
            while self._in_flight:
                self._retire().results.cancel()

    async def _fetch(self, offset: int, scoring: asyncio.Queue[_Job]) -> None:
        translator = self._parts.translator
        async for batch in self.fetcher.batches(offset):
            self._in_flight.append(job := _Job(batch))
            self._parts.metrics.batch_size.observe(len(batch.records))
            with self._stage_seconds.labels("decode").time():
                if translator.decoder:
                    # It may wait for a schema registry, and heartbeats must go on.
                    job.readings = await off_loop(partial(translator.decode, batch.records))
                else:
                    job.readings = translator.decode(batch.records)
            texts = [reading.text for reading in job.readings if isinstance(reading, Review)]
            job.results, job.submitted = self._parts.scorer.submit(texts), time.monotonic()
            scoring.put_nowait(job)
        self._log.error("cannot read a record's header name", offset=self.fetcher.unreadable_at)

    async def _encode(self, scoring: asyncio.Queue[_Job], encoded: asyncio.Queue[_Job]) -> None:
        encode = self._parts.translator.encode
        while True:
            job = await scoring.get()
            results = await asyncio.wrap_future(job.results)
            self._stage_seconds.labels("score").observe(time.monotonic() - job.submitted)
            with self._stage_seconds.labels("encode").time():
                job.outgoing = encode(job.batch.records, job.readings, results)
            encoded.put_nowait(job)
            scoring.task_done()

    async def _deliver(self, encoded: asyncio.Queue[_Job], delivery: Delivery) -> None:
        while True:
            # All that is waiting shares one commit, so slow commits make larger ones, not lag.
            jobs = [await encoded.get()]
            jobs += [encoded.get_nowait() for _ in range(encoded.qsize())]
            records = [record for job in jobs for record in job.outgoing]
            await delivery.deliver(records, jobs[-1].batch.next_offset)
            self.committed = jobs[-1].batch.next_offset
            self._note_progress()
            self._account_for(records)
            for _ in jobs:
                self._retire()
                encoded.task_done()

    def _delivery(self) -> Delivery:
        parts = self._parts
        limit = min(parts.translator.output.max_bytes, parts.translator.dead_letters.max_bytes)
        return Delivery(
            self._consumer,
            self.partition,
            parts.connection,
            parts.settings,
            limit,
            self._stage_seconds,
        )

    async def _first_offset(self, delivery: Delivery) -> int:
        offset: int | None = await self._consumer.committed(self.partition)
        if offset is not None:
            return offset
        if self._parts.settings.start_from == "earliest":
            return int((await self._consumer.beginning_offsets([self.partition]))[self.partition])
        end = int((await self._consumer.end_offsets([self.partition]))[self.partition])
        # Otherwise a restart before the first commit would skip to the end a second time.
        await delivery.deliver([], end)
        return end

    def _retire(self) -> _Job:
        job = self._in_flight.popleft()
        self._budget.release(job.batch)
        return job

    def _note_progress(self) -> None:
        self._progressed, self.fault = time.monotonic(), None

    def _account_for(self, records: list[Outgoing]) -> None:
        self._parts.metrics.count(records)
        reasons = Counter(str(r.outcome.reason) for r in records if isinstance(r.outcome, Refusal))
        if reasons:
            self._log.warning("dead letters", reasons=dict(reasons), before_offset=self.committed)
