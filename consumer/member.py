"""A member of the consumer group: a lane for each partition, and the deadline for all faults."""

import asyncio
import time
from collections.abc import Iterable

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaError

from reviewlens.consumer.closing import close
from reviewlens.consumer.fetching import Budget
from reviewlens.consumer.health import Health
from reviewlens.consumer.lane import Lane, Parts
from reviewlens.consumer.logs import describe, log
from reviewlens.consumer.topics import StartupError
from reviewlens.schemas.errors import ReviewlensError

_TICK_SECONDS = 0.1
_PROBE_SECONDS = 1.0
_SILENCE_SECONDS = 5.0
# Hearing of a rebalance takes a heartbeat, and closing the producers takes a moment more.
_REBALANCE_MARGIN_SECONDS = 10.0


class GaveUpError(ReviewlensError):
    """A fault outlasted --retry-seconds. Nothing was committed past it."""


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    """aiokafka retries for ever and often in silence, so this watches progress, not errors."""

    def __init__(self, parts: Parts, health: Health, rack: str | None) -> None:
        self._parts = parts
        self._settings = settings = parts.settings
        self._health = health
        self._budget = Budget(settings.batch_size)
        self._lanes: list[Lane] = []
        self._leaving = False
        self._has_joined = False
        self._group_fault: KafkaError | None = None
        self._rebalancing_since: float | None = time.monotonic()
        self._answered = time.monotonic()
        self._rebalance_seconds = settings.drain_seconds + _REBALANCE_MARGIN_SECONDS
        # A request to join is answered only when the rebalance ends.
        timeout_ms = int(1000 * (self._rebalance_seconds + _REBALANCE_MARGIN_SECONDS))
        self._consumer = AIOKafkaConsumer(
            **{**parts.connection, "request_timeout_ms": timeout_ms},
            client_rack=rack,
            group_id=settings.group,
            enable_auto_commit=False,
            # The lanes choose their offsets: aiokafka would pass deleted records in silence.
            auto_offset_reset="none",
            isolation_level="read_committed",
            session_timeout_ms=int(1000 * settings.session_seconds),
            heartbeat_interval_ms=int(1000 * min(1, settings.session_seconds / 4)),
            rebalance_timeout_ms=int(1000 * self._rebalance_seconds),
            # A busy partition's next fetch waits for the pending fetch of the idle ones.
            fetch_max_wait_ms=100,
            # Each partition buffers one fetch, and no more until its lane has taken it.
            max_partition_fetch_bytes=256 * 1024,
        )

    async def run(self, stopping: asyncio.Event) -> None:
        """Consume until `stopping` is set, then finish the work in flight and leave the group."""
        watchers = []
        drain_seconds = 0.0
        try:
            await self._consumer.start()
            self._consumer.subscribe([self._settings.input_topic], listener=self)
            watchers = [asyncio.create_task(self._hear_group()), asyncio.create_task(self._probe())]
            while not stopping.is_set():
                self._check()
                await asyncio.sleep(_TICK_SECONDS)
            drain_seconds = self._settings.drain_seconds
        finally:
            self._leaving = True
            self._health.rest("stopping")
            for watcher in watchers:
                watcher.cancel()
            await self._release(drain_seconds)
            await close(self._consumer)

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._rebalancing_since = self._rebalancing_since or time.monotonic()
        await self._release(self._settings.drain_seconds)

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        if self._leaving:
            return
        partitions = sorted(assigned)
        self._rebalancing_since, self._group_fault, self._has_joined = None, None, True
        self._lanes = [Lane(self._consumer, at, self._budget, self._parts) for at in partitions]
        log.info(
            "joined the group",
            group=self._settings.group,
            topic=self._settings.input_topic,
            partitions=[at.partition for at in partitions],
        )

    async def _release(self, seconds: float) -> None:
        await asyncio.gather(*(lane.leave(seconds) for lane in self._lanes))
        self._lanes = []
        self._parts.metrics.lag.clear()

    async def _hear_group(self) -> None:
        # Only a poll surfaces the group's errors and shows that the member is alive, and the
        # lanes may be absent or held back. Asking for no real partition takes no record.
        nowhere = TopicPartition(self._settings.input_topic, -1)
        while True:
            try:
                await self._consumer.getmany(nowhere)
            except KafkaError as error:
                self._group_fault = error
            await asyncio.sleep(_PROBE_SECONDS)

    async def _probe(self) -> None:
        first = TopicPartition(self._settings.input_topic, 0)
        while True:
            lanes = self._lanes
            try:
                ends = await self._consumer.end_offsets([at.partition for at in lanes] or [first])
            except KafkaError as error:
                log.warning("the brokers do not answer", fault=describe(error))
            else:
                self._answered = time.monotonic()
                for lane in lanes:
                    lane.end = ends[lane.partition]
            await asyncio.sleep(_PROBE_SECONDS)

    def _check(self) -> None:
        waits = [*self._check_brokers(), *self._check_group()]
        blocks = []
        for lane in self._lanes:
            name = f"{lane.partition.topic} partition {lane.partition.partition}"
            self._enforce(lane.stalled_seconds(), f"{name} is stuck ({lane.fault or 'no answer'})")
            if lane.fault or lane.committed is None:
                waits.append(f"{name}: {lane.fault or 'starting'}")
            elif lane.end is not None:
                lag = max(0, lane.end - lane.committed)
                self._parts.metrics.lag.labels(lane.partition.partition).set(lag)
            if (offset := lane.fetcher.unreadable_at) is not None:
                blocks.append(
                    f"{name} is paused at offset {offset}: a header name there is not UTF-8; "
                    "move the group's offset past that record's batch"
                )
        self._health.report(waits, blocks)

    def _check_brokers(self) -> list[str]:
        silence = time.monotonic() - self._answered - _PROBE_SECONDS
        problem = f"the brokers of {self._settings.input_topic} do not answer"
        self._enforce(silence, problem)
        return [problem] if silence > _SILENCE_SECONDS else []

    def _check_group(self) -> list[str]:
        if self._rebalancing_since is None:
            return []
        group, fault = self._settings.group, self._group_fault
        problem = f"cannot join the group {group} ({describe(fault) if fault else 'no answer'})"
        if fault and not fault.retriable and not self._has_joined:
            raise StartupError(f"{problem}; check --group, its access and --session-seconds")
        self._enforce(time.monotonic() - self._rebalancing_since - self._rebalance_seconds, problem)
        return [f"joining the group {group}"]

    def _enforce(self, seconds: float, problem: str) -> None:
        if seconds > self._settings.retry_seconds:
            raise GaveUpError(
                f"gave up after {self._settings.retry_seconds:g} s: {problem}. "
                "Nothing was committed past the fault; mend it and start again"
            )
