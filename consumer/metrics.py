"""The Prometheus metrics of one consumer."""

from collections import Counter as Tally
from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info

from reviewlens.consumer.health import Health
from reviewlens.consumer.records import Outgoing, Refusal
from reviewlens.schemas.results import Result

_TENTHS = [step / 10 for step in range(1, 11)]


class Metrics:
    """Kept in a registry of their own, so that a host's metrics are left as they were."""

    def __init__(self, health: Health) -> None:
        self.registry = registry = CollectorRegistry()
        self._events = Counter(
            "reviewlens_events",
            "Enriched events committed. A label is `none` when the review was not judged.",
            ["status", "usefulness", "complexity"],
            registry=registry,
        )
        self._dead_letters = Counter(
            "reviewlens_dead_letters", "Dead letters committed.", ["reason"], registry=registry
        )
        self._tombstones = Counter(
            "reviewlens_tombstones", "Tombstones passed on.", registry=registry
        )
        self._usefulness = Histogram(
            "reviewlens_usefulness_score",
            "Probability of `useful`.",
            buckets=_TENTHS,
            registry=registry,
        )
        self._complexity = Histogram(
            "reviewlens_complexity_confidence",
            "Probability of the complexity label.",
            buckets=_TENTHS,
            registry=registry,
        )
        self.faults = Counter(
            "reviewlens_faults", "Broker, decoder and inference faults retried.", registry=registry
        )
        self.expired = Counter(
            "reviewlens_expired_offsets",
            "Input offsets that retention deleted before they were read.",
            registry=registry,
        )
        self.lag = Gauge(
            "reviewlens_lag",
            "Offsets between the last commit and the end of an assigned partition.",
            ["partition"],
            registry=registry,
        )
        self.batch_size = Histogram(
            "reviewlens_batch_size",
            "Records fetched as one micro-batch.",
            buckets=[2**power for power in range(11)],
            registry=registry,
        )
        self.stage_seconds = Histogram(
            "reviewlens_stage_seconds",
            "Time that a micro-batch spends in decode, score, encode, produce and commit.",
            ["stage"],
            buckets=[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
            registry=registry,
        )
        self.model = Info("reviewlens_model", "The bundle in use.", registry=registry)
        Gauge("reviewlens_healthy", "1 while /healthz passes.", registry=registry).set_function(
            lambda: health.healthy
        )
        Gauge("reviewlens_ready", "1 while /readyz passes.", registry=registry).set_function(
            lambda: health.ready
        )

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
