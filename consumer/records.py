"""What each input record becomes: an enriched event, a tombstone or a dead letter."""

import hashlib
import json
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aiokafka import ConsumerRecord
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from reviewlens.consumer.logs import describe
from reviewlens.consumer.topics import Destination
from reviewlens.schemas.errors import ReviewlensError
from reviewlens.schemas.events import ModelId, Source, enrich, event_id
from reviewlens.schemas.results import Result
from reviewlens.schemas.reviews import BadReviewError, Review, ReviewFields, parse_json

Header = tuple[str, bytes | None]
Decoder = Callable[[bytes], object]

_OURS = "reviewlens-"
_ABOUT_OLD_PAYLOAD = ("content-", "ce_", "__typeid__", _OURS)
_CONTENT_TYPE: Header = ("content-type", b"application/json")
# What parsers raise for bytes that they cannot read. Any other error may be an outage, of a
# schema registry say, which must not drain good reviews into the dead-letter topic.
_BAD_BYTES = (ValueError, EOFError, LookupError, RecursionError, struct.error)


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why a record is a dead letter."""

    reason: str
    detail: str


Reading = Review | Refusal | None
"""What a record holds. None is a tombstone."""


class Outgoing(NamedTuple):
    """A record to write, and the outcome that it reports."""

    topic: str
    key: bytes | None
    value: bytes | None
    timestamp: int
    headers: list[Header]
    outcome: Result | Refusal | None

    @property
    def size(self) -> int:
        """At least what it counts for against a topic's max.message.bytes."""
        size: int = DefaultRecordBatchBuilder.estimate_size_in_bytes(
            self.key, self.value, self.headers
        )
        return size


@dataclass(frozen=True)
class Translator:
    """Turns input records into reviews, and their results into output records."""

    fields: ReviewFields
    decoder: Decoder | None
    model: ModelId
    output: Destination
    dead_letters: Destination

    def decode(self, records: Sequence[ConsumerRecord]) -> list[Reading]:
        """What each record holds."""
        return [self._read(record) for record in records]

    def encode(
        self,
        records: Sequence[ConsumerRecord],
        readings: Sequence[Reading],
        results: Sequence[Result],
    ) -> list[Outgoing]:
        """One record to write for each record read. `results` are those of the reviews."""
        scored = iter(results)
        outgoing = []
        for record, reading in zip(records, readings, strict=True):
            if isinstance(reading, Refusal):
                outgoing.append(self._dead_letter(record, reading))
            elif reading is None:
                outgoing.append(self._passed_on(record, None, None))
            else:
                result = next(scored)
                outgoing.append(
                    self._passed_on(record, self._event(record, reading, result), result)
                )
        return outgoing

    def _read(self, record: ConsumerRecord) -> Reading:
        if record.key is None and record.value is None:
            return Refusal("key_missing", "a tombstone without a key erases nothing")
        if record.key is None and self.output.compacted:
            return Refusal("key_missing", f"{self.output.name} is compacted and needs a key")
        if record.value is None:
            return None
        try:
            content = self._parse(record.value)
            return content if isinstance(content, Refusal) else self.fields.read(content)
        except BadReviewError as error:
            return Refusal(error.reason, error.detail)

    def _parse(self, value: bytes) -> object:
        if self.decoder is None:
            if value.startswith(b"\0"):
                return Refusal("needs_decoder", "it looks like Schema Registry data; set --decoder")
            return parse_json(value)
        try:
            return self.decoder(value)
        except Exception as error:
            # Some network errors are ValueErrors too: an expired certificate is one.
            if isinstance(error, _BAD_BYTES) and not isinstance(error, OSError):
                return Refusal("undecodable", f"the decoder raised {type(error).__name__}")
            raise ReviewlensError(
                f"the decoder raised {describe(error)}; for a bad record it must raise ValueError"
            ) from error

    def _event(self, record: ConsumerRecord, review: Review, result: Result) -> bytes:
        topic, partition, offset, at = record.topic, record.partition, record.offset, _time(record)
        event = enrich(
            review,
            result,
            event_id=event_id(topic, partition, offset, at, record.key, record.value),
            model=self.model,
            source=Source(topic=topic, partition=partition, offset=offset, timestamp=at),
        )
        return event.model_dump_json().encode()

    def _passed_on(
        self, record: ConsumerRecord, event: bytes | None, result: Result | None
    ) -> Outgoing:
        topic = self.output
        headers = _without(record.headers, _ABOUT_OLD_PAYLOAD)
        if event is not None:
            headers.append(_CONTENT_TYPE)
        timestamp = topic.timestamp(_time(record))
        outgoing = Outgoing(topic.name, record.key, event, timestamp, headers, result)
        if outgoing.size <= topic.max_bytes:
            return outgoing
        detail = f"the event takes {outgoing.size:,} bytes; the limit is {topic.max_bytes:,}"
        return self._dead_letter(record, Refusal("event_too_large", detail))

    def _dead_letter(self, record: ConsumerRecord, refusal: Refusal) -> Outgoing:
        topic = self.dead_letters
        ours: list[Header] = [
            (f"{_OURS}reason", f"{refusal.reason}: {refusal.detail}".encode()),
            (f"{_OURS}topic", record.topic.encode()),
            (f"{_OURS}partition", b"%d" % record.partition),
            (f"{_OURS}offset", b"%d" % record.offset),
        ]
        headers = _without(record.headers, (_OURS,)) + ours
        timestamp = topic.timestamp(_time(record))
        whole = Outgoing(topic.name, record.key, record.value, timestamp, headers, refusal)
        if whole.size <= topic.max_bytes:
            return whole
        value = record.value or b""
        summary = {"length": len(value), "sha256": hashlib.sha256(value).hexdigest()}
        stub = whole._replace(
            value=json.dumps(summary).encode(), headers=[*ours, (f"{_OURS}stub", b"true")]
        )
        return stub if stub.size <= topic.max_bytes else stub._replace(key=None)


def _time(record: ConsumerRecord) -> int:
    # In Kafka's old message formats, aiokafka gives None where Kafka says -1 for "no timestamp".
    return -1 if record.timestamp is None else int(record.timestamp)


def _without(headers: Sequence[Header], prefixes: tuple[str, ...]) -> list[Header]:
    return [header for header in headers if not header[0].lower().startswith(prefixes)]
