"""Timing `reviewlens serve` from outside, on Apache Kafka."""

import json
import math
import time
from collections.abc import Sequence

import numpy as np
from confluent_kafka import Consumer, TopicPartition

from benchmarks.processes import peak_megabytes
from tests.kafka.broker import QUIET, Broker
from tests.kafka.hosts import Serve
from tests.kafka.stream import TEXTS, Stream

_IDLE_EVENTS = 20
_IDLE_RATE = 10
_LOADED_SECONDS = 3


def time_serve(broker: Broker, texts: list[str], **settings: str) -> dict[str, float]:
    """Figures of one new process, so that it has seen none of `texts` when its rate is taken."""
    stream = Stream(broker)
    started = time.perf_counter()
    with Serve(stream, session_seconds=30, **settings) as serve:
        serve.ready()
        ready = time.perf_counter() - started
        with _Wire(stream) as wire:
            wire.delays(TEXTS)
            rate = len(texts) / max(wire.delays(texts))
            idle = wire.delays(texts[:_IDLE_EVENTS], _IDLE_RATE)
            loaded = wire.delays(texts[: math.ceil(rate / 2 * _LOADED_SECONDS)], rate / 2)
        memory = peak_megabytes(serve.pid)
        serve.stop()
    return {
        "reviews/s": rate,
        "idle event, ms": 1000 * np.median(idle),
        "p99 at half load, ms": 1000 * np.quantile(loaded, 0.99),
        "ready, s": ready,
        "peak memory, MB": memory,
    }


class _Wire(Consumer):
    """Both ends of a stream: it writes reviews, and sees their events once they are committed."""

    def __init__(self, stream: Stream) -> None:
        config = {"group.id": "bench", "isolation.level": "read_committed", **QUIET}
        super().__init__({"bootstrap.servers": stream.broker.address, **config})
        partitions = self.list_topics(stream.output).topics[stream.output].partitions
        self.assign([TopicPartition(stream.output, partition, 0) for partition in partitions])
        self._topic, self._producer = stream.input, stream.producer(**{"linger.ms": 1})

    def delays(self, texts: Sequence[str], rate: float = np.inf) -> list[float]:
        """Seconds from when each review is due, at `rate` a second, to its event."""
        values = [json.dumps({"review_id": n, "text": text}) for n, text in enumerate(texts)]
        start, sent = time.perf_counter(), 0
        delays: list[float] = []
        while len(delays) < len(texts):
            while sent < len(texts) and start + sent / rate <= time.perf_counter():
                self._producer.produce(self._topic, values[sent], key=str(sent))
                sent += 1
            wait = start + sent / rate - time.perf_counter() if sent < len(texts) else 120
            if (message := self.poll(max(wait, 0.001))) is not None:
                delays.append(time.perf_counter() - start - int(message.key()) / rate)
            elif wait == 120:
                raise SystemExit("no event came for two minutes")
        return delays
