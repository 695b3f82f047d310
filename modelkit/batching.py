"""Micro-batches, bounded by size and wait, for callers that must not block."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# While one batch is in the network, which needs no GIL, the other is read or judged.
_THREADS = 2


@dataclass(frozen=True, slots=True)
class _Request(Generic[Item, Answer]):
    items: Sequence[Item]
    answers: Future[list[Answer]]
    due: float


class Batcher(Generic[Item, Answer]):
    """Joins concurrent requests into one call of `work`, on threads of its own.

    A batch closes once it holds `size` items, or once it has waited `wait` seconds and no other
    is under way: it would only queue behind that one, so it may as well grow. A request is never
    split, so one that is larger than `size` makes a larger batch.
    """

    def __init__(self, work: Callable[[list[Item]], list[Answer]], size: int, wait: float) -> None:
        self._work = work
        self._size = size
        self._wait = wait
        self._waiting: deque[_Request[Item, Answer]] = deque()
        self._items_waiting = self._under_way = 0
        self._closed = False
        self._changed = threading.Condition()
        self._threads: list[threading.Thread] = []

    def submit(self, items: Sequence[Item]) -> Future[list[Answer]]:
        """The answers to `items`, in their order. Cancelling it affects no other request."""
        answers: Future[list[Answer]] = Future()
        with self._changed:
            if self._closed:
                raise RuntimeError("the scorer is closed")
            while len(self._threads) < _THREADS:
                thread = threading.Thread(target=self._serve, name="reviewlens-batch", daemon=True)
                self._threads.append(thread)
                thread.start()
            self._waiting.append(_Request(items, answers, time.monotonic() + self._wait))
            self._items_waiting += len(items)
            self._changed.notify()
        return answers

    def close(self) -> None:
        """Answer what was submitted, then stop."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _serve(self) -> None:
        while batch := self._gather():
            self._answer([r for r in batch if r.answers.set_running_or_notify_cancel()])
            with self._changed:
                self._under_way -= 1

    def _gather(self) -> list[_Request[Item, Answer]]:
        with self._changed:
            while self._items_waiting < self._size and not self._closed:
                if self._under_way or not self._waiting:
                    self._changed.wait()
                elif (left := self._waiting[0].due - time.monotonic()) > 0:
                    self._changed.wait(left)
                else:
                    break
            batch, held = [], 0
            while self._waiting and held < self._size:
                batch.append(request := self._waiting.popleft())
                held += len(request.items)
            self._items_waiting -= held
            self._under_way += 1
            self._changed.notify()
            return batch

    def _answer(self, batch: Sequence[_Request[Item, Answer]]) -> None:
        try:
            answers = self._work([item for request in batch for item in request.items])
        except Exception as error:
            for request in batch:
                request.answers.set_exception(error)
            return
        start = 0
        for request in batch:
            request.answers.set_result(answers[start : start + len(request.items)])
            start += len(request.items)
