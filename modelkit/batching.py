"""Micro-batches, bounded by size and wait, for callers that must not block."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# While one batch is in the network, which needs no GIL, the other is read or judged.
_THREADS = 2


class Batcher(Generic[Item, Answer]):
    """Joins concurrent requests into one call of `work`, on threads of its own.

    A batch closes once it holds `size` items or has waited `wait` seconds. A request is never
    split, so one that is larger than `size` makes a larger batch.
    """

    def __init__(self, work: Callable[[list[Item]], list[Answer]], size: int, wait: float) -> None:
        self._work = work
        self._size = size
        self._wait = wait
        self._requests: queue.SimpleQueue[tuple[Sequence[Item], Future[list[Answer]]] | None] = (
            queue.SimpleQueue()
        )
        self._threads: list[threading.Thread] = []
        self._closed = False
        self._admitting = threading.Lock()
        self._gathering = threading.Lock()

    def submit(self, items: Sequence[Item]) -> Future[list[Answer]]:
        """The answers to `items`, in their order. Cancelling it affects no other request."""
        future: Future[list[Answer]] = Future()
        with self._admitting:
            if self._closed:
                raise RuntimeError("the scorer is closed")
            while len(self._threads) < _THREADS:
                thread = threading.Thread(target=self._serve, name="reviewlens-batch", daemon=True)
                self._threads.append(thread)
                thread.start()
            self._requests.put((items, future))
        return future

    def close(self) -> None:
        """Answer what was submitted, then stop."""
        with self._admitting:
            self._closed = True
            self._requests.put(None)
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while batch := self._gather():
            try:
                answers = self._work([item for items, _ in batch for item in items])
            except Exception as error:
                for _, future in batch:
                    future.set_exception(error)
                continue
            start = 0
            for items, future in batch:
                future.set_result(answers[start : start + len(items)])
                start += len(items)

    def _gather(self) -> list[tuple[Sequence[Item], Future[list[Answer]]]]:
        batch: list[tuple[Sequence[Item], Future[list[Answer]]]] = []
        held, deadline = 0, None
        with self._gathering:
            while held < self._size:
                try:
                    request = self._requests.get(
                        timeout=None if deadline is None else max(0, deadline - time.monotonic())
                    )
                except queue.Empty:
                    break
                if request is None:
                    self._requests.put(None)
                    break
                if request[1].set_running_or_notify_cancel():
                    batch.append(request)
                    held += len(request[0])
                    deadline = deadline or time.monotonic() + self._wait
        return batch
