"""Rows in, events out, with reading, scoring and writing all under way at once."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import count

from reviewlens.files.reading import Row
from reviewlens.modelkit.bundle import Device
from reviewlens.modelkit.scorer import Scorer
from reviewlens.schemas.events import Event, enrich, event_id
from reviewlens.schemas.results import Result
from reviewlens.schemas.reviews import Review

_CHUNK_ROWS = 1024
# One for each of the scorer's two threads, and one that is ready when either finishes.
_CHUNKS_IN_FLIGHT = 3


def score_rows(
    rows: Iterable[Row], bundle: str, device: Device
) -> Iterator[list[tuple[Row, Event]]]:
    """The rows that are reviews, with their events, in order and a chunk at a time.

    The bundle loads at the first review, so that a fault of the whole file shows at once.
    """
    reader = _ReadAhead(rows)
    positions = count(1)
    flying: deque[tuple[list[tuple[Row, Review]], Callable[[], list[Result]]]] = deque()
    with ExitStack() as closing:
        scorer = cache(lambda: closing.enter_context(Scorer.load(bundle, device=device)))
        while flying or not reader.finished:
            if chunk := reader.take(wait=not flying):
                flying.append((chunk, scorer().submit(review.text for _, review in chunk).result))
            if flying and (len(flying) == _CHUNKS_IN_FLIGHT or not chunk):
                chunk, results = flying.popleft()
                model = scorer().model
                yield [
                    (row, enrich(review, result, event_id=_id(next(positions), row), model=model))
                    for (row, review), result in zip(chunk, results(), strict=True)
                ]
    if reader.error:
        raise reader.error


def _id(position: int, row: Row) -> str:
    # Neither the file's layout nor its column names count, so saving it again changes no id.
    values = sorted(str(value) for value in row.record.values() if value not in (None, ""))
    return event_id(position, ascii(values))


class _ReadAhead:
    """Reads on a thread, so that what a slow pipe has given is scored while it gives no more."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.finished = False
        self.error: Exception | None = None
        self._ready: queue.Queue[tuple[Row, Review] | None] = queue.Queue(2 * _CHUNK_ROWS)
        threading.Thread(target=self._read, args=[rows], daemon=True).start()

    def take(self, *, wait: bool) -> list[tuple[Row, Review]]:
        chunk: list[tuple[Row, Review]] = []
        while not self.finished and len(chunk) < _CHUNK_ROWS:
            try:
                item = self._ready.get(block=wait and not chunk)
            except queue.Empty:
                break
            if item is None:
                self.finished = True
            else:
                chunk.append(item)
        return chunk

    def _read(self, rows: Iterable[Row]) -> None:
        try:
            for row in rows:
                if isinstance(row.review, Review):
                    self._ready.put((row, row.review))
        except Exception as error:
            self.error = error
        finally:
            self._ready.put(None)
