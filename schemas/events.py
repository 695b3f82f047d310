"""How a review and its result become the event that readers get."""

import hashlib
from typing import Any, Literal

from reviewlens.schemas.results import Frozen, Result
from reviewlens.schemas.reviews import Review


class ModelId(Frozen):
    """The bundle that scored a review. Ranks compare only within one version."""

    name: str
    version: str


class Source(Frozen):
    """The Kafka record that held a review."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    """Milliseconds since the Unix epoch."""


class _Subject(Frozen):
    schema_version: Literal[1]
    event_id: str
    """The same for every delivery of one input. Drop duplicates by it and `model.version`."""
    review_id: str | None
    product_id: str | None
    text: str | None


class Event(Result, _Subject):
    """An enriched review. Every field is always present; version 1 may gain fields and values."""

    model: ModelId
    source: Source | None
    """Null for a review from a file."""
    extra: dict[str, Any]
    """The input fields named by `--keep-fields`."""


def event_id(*parts: bytes | str | int | None) -> str:
    """A hash of what identifies an input, such as its position and its bytes."""
    digest = hashlib.sha256()
    for part in parts:
        data = b"" if part is None else part if isinstance(part, bytes) else str(part).encode()
        # The length keeps ("ab", "c") apart from ("a", "bc"), and None from an empty value.
        digest.update(b"%d:%b" % (-1 if part is None else len(data), data))
    return digest.hexdigest()[:32]


def enrich(
    review: Review, result: Result, *, event_id: str, model: ModelId, source: Source | None = None
) -> Event:
    """The event for a scored review."""
    return Event(
        schema_version=1,
        event_id=event_id,
        review_id=review.review_id,
        product_id=review.product_id,
        text=review.text,
        status=result.status,
        language=result.language,
        usefulness=result.usefulness,
        complexity=result.complexity,
        model=model,
        source=source,
        extra=review.extra,
    )
