"""How a record from Kafka or a row from a file becomes a review, or is refused."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

import pydantic_core

from reviewlens.schemas.errors import ReviewlensError

MAX_TEXT_LENGTH = 20_000
MAX_DEPTH = 100

_MISSING = object()


class Reason(StrEnum):
    """Why a record is not a review."""

    NOT_UTF8 = "not_utf8"
    NOT_JSON = "not_json"
    STRAY_QUOTE = "stray_quote"
    CELL_COUNT = "cell_count"
    NOT_AN_OBJECT = "not_an_object"
    TOO_DEEP = "too_deep"
    TEXT_MISSING = "text_missing"
    TEXT_NOT_A_STRING = "text_not_a_string"
    TEXT_TOO_LONG = "text_too_long"
    BAD_ID = "bad_id"
    BAD_KEPT_FIELD = "bad_kept_field"


class BadReviewError(ReviewlensError, ValueError):
    """One record is at fault, and its neighbours are not."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason, self.detail = reason, detail


@dataclass(frozen=True, slots=True)
class Review:
    """A review that can be scored. `text` is None for a rating with no words."""

    text: str | None
    review_id: str | None = None
    product_id: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ReviewFields:
    """Where the parts of a review lie in a mapping. A dotted path reaches into nested ones."""

    text: str = "text"
    review_id: str = "review_id"
    product_id: str = "product_id"
    keep: tuple[str, ...] = ()
    missing_text: Literal["dead-letter", "no-text"] = "dead-letter"

    def read(self, record: object) -> Review:
        """The review in `record`, or `BadReviewError`."""
        if not isinstance(record, Mapping):
            raise BadReviewError(
                Reason.NOT_AN_OBJECT, f"expected an object, found {type(record).__name__}"
            )
        text = _find(record, self.text)
        if text is _MISSING and self.missing_text == "dead-letter":
            raise BadReviewError(
                Reason.TEXT_MISSING, f"no field {self.text!r}; name the text with --text-field"
            )
        return Review(
            text=checked_text(None if text is _MISSING else text),
            review_id=_read_id(record, self.review_id),
            product_id=_read_id(record, self.product_id),
            extra=_read_kept(record, self.keep),
        )


def parse_json(data: bytes) -> object:
    """Strict UTF-8 JSON, with or without a byte-order mark, or `BadReviewError`."""
    try:
        document = data.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError as error:
        raise BadReviewError(Reason.NOT_UTF8, f"byte {error.start} is not UTF-8") from None
    try:
        value = pydantic_core.from_json(document, allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep() from None
        raise BadReviewError(Reason.NOT_JSON, str(error)) from None
    if data.count(b"{") + data.count(b"[") > MAX_DEPTH:
        _check_depth(value)
    return value


def checked_text(text: object) -> str | None:
    """`text` itself if it can be scored, or `BadReviewError`."""
    if text is None:
        return None
    if not isinstance(text, str):
        raise BadReviewError(
            Reason.TEXT_NOT_A_STRING, f"the text is {type(text).__name__}, not a string"
        )
    if len(text) > MAX_TEXT_LENGTH:
        raise BadReviewError(
            Reason.TEXT_TOO_LONG,
            f"the text has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}",
        )
    return _encodable(text, "the text")


def _encodable(value: str, name: str) -> str:
    try:
        value.encode()
    except UnicodeEncodeError:
        raise BadReviewError(Reason.NOT_UTF8, f"{name} holds a lone surrogate") from None
    return value


def _find(record: Mapping[Any, Any], path: str) -> object:
    # A name with a dot in it, such as the column `reviews.text`, wins over a nested field.
    if path in record:
        return record[path]
    head, dot, rest = path.partition(".")
    inner = record.get(head) if dot else None
    return _find(inner, rest) if isinstance(inner, Mapping) else _MISSING


def _read_id(record: Mapping[Any, Any], path: str) -> str | None:
    value = _find(record, path)
    if value is None or value is _MISSING:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise BadReviewError(
            Reason.BAD_ID, f"{path!r} is {type(value).__name__}, not a string or an integer"
        )
    try:
        written = str(value)
    except ValueError:
        raise BadReviewError(Reason.BAD_ID, f"{path!r} has too many digits") from None
    return _encodable(written, repr(path))


def _read_kept(record: Mapping[Any, Any], paths: tuple[str, ...]) -> dict[str, Any]:
    kept = {path: value for path in paths if (value := _find(record, path)) is not _MISSING}
    if not kept:
        return kept
    _check_depth(kept)
    try:
        # Decoders and file readers yield dates, decimals and bytes, which an event cannot hold.
        document = pydantic_core.to_json(kept, bytes_mode="base64", inf_nan_mode="null")
        return dict(pydantic_core.from_json(document))
    except ValueError:
        raise BadReviewError(Reason.BAD_KEPT_FIELD, "a kept field has no JSON form") from None


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [item for item in level if isinstance(item, Mapping | list | tuple)]
        if not nested:
            return
        level = [
            child
            for item in nested
            for child in (item.values() if isinstance(item, Mapping) else item)
        ]
    raise _too_deep()


def _too_deep() -> BadReviewError:
    return BadReviewError(Reason.TOO_DEEP, f"nested more than {MAX_DEPTH} deep")
