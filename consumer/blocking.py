"""Calls that may never return, such as a decoder's to its schema registry."""

from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

_Answer = TypeVar("_Answer")


async def off_loop(call: Callable[[], _Answer]) -> _Answer:
    """`call()` on a daemon thread, which a cancellation leaves behind.

    With `asyncio.to_thread`, calls that hang would use up the threads that the host also needs
    for name look-ups, and keep the process from exiting.
    """
    return await to_thread.run_sync(call, abandon_on_cancel=True, limiter=CapacityLimiter(1))
