"""The Prometheus metrics of one consumer."""

from collections import Counter as Tally
from collections.abc import Sequence
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info

from reviewlens.consumer.health import Health
from reviewlens.consumer.records import Outgoing, Refusal
from reviewlens.schemas.results import Result

_TENTHS = [step / 10 for step in range(1, 11)]


class Metrics:
    """Kept in a registry of their own, so that a host's metrics are left as they were."""

    def __init__(self, health: Health) -> None:
        self.registry = CollectorRegistry()
        counter = partial(Counter, registry=self.registry)
        gauge = partial(Gauge, registry=self.registry)
        histogram = partial(Histogram, registry=self.registry)
        self._events = counter(
            "reviewlens_events",
            "Enriched events committed. A label is `none` when the review was not judged.",
            ["status", "usefulness", "complexity"],
        )
        self._dead_letters = counter(
            "reviewlens_dead_letters", "Dead letters committed.", ["reason"]
        )
        self._tombstones = counter("reviewlens_tombstones", "Tombstones passed on.")
        self._usefulness = histogram(
            "reviewlens_usefulness_score", "Probability of `useful`.", buckets=_TENTHS
        )
        self._complexity = histogram(
            "reviewlens_complexity_confidence",
            "Probability of the complexity label.",
            buckets=_TENTHS,
        )
        self.faults = counter("reviewlens_faults", "Broker, decoder and inference faults retried.")
        self.expired = counter(
            "reviewlens_expired_offsets",
            "Input offsets that retention deleted before they were read.",
        )
        self.lag = gauge(
            "reviewlens_lag",
            "Offsets between the last commit and the end of an assigned partition.",
            ["partition"],
        )
        self.batch_size = histogram(
            "reviewlens_batch_size",
            "Records fetched as one micro-batch.",
            buckets=[2**power for power in range(11)],
        )
        self.stage_seconds = histogram(
            "reviewlens_stage_seconds",
            "Time that a micro-batch spends in decode, score, encode, produce and commit.",
            ["stage"],
            buckets=[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
        )
        self.model = Info("reviewlens_model", "The bundle in use.", registry=self.registry)
        gauge("reviewlens_healthy", "1 while /healthz passes.").set_function(lambda: health.healthy)
        gauge("reviewlens_ready", "1 while /readyz passes.").set_function(lambda: health.ready)

    def count(self, committed: Sequence[Outgoing]) -> None:
        """Count records once their offsets are committed, so that a retry counts nothing twice."""
        events: Tally[tuple[str, str, str]] = Tally()
        for record in committed:
            if isinstance(record.outcome, Result):
                events[self._observe(record.outcome)] += 1
            elif isinstance(record.outcome, Refusal):
                self._dead_letters.labels(record.outcome.reason).inc()
            else:
                self._tombstones.inc()
        for labels, count in events.items():
            self._events.labels(*labels).inc(count)

    def _observe(self, result: Result) -> tuple[str, str, str]:
        usefulness, complexity = result.usefulness, result.complexity
        if usefulness:
            self._usefulness.observe(usefulness.score)
        if complexity:
            self._complexity.observe(complexity.confidence)
        return (
            result.status,
            usefulness.label if usefulness else "none",
            complexity.label if complexity else "none",
        )
