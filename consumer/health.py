"""Whether the consumer is live, healthy and ready, and why not."""

import time
from collections.abc import Sequence

from reviewlens.schemas.errors import ReviewlensError


class Health:
    """Written by the consumer's event loop, and safe to read from any thread."""

    def __init__(self, stuck_seconds: float) -> None:
        self.failure: ReviewlensError | None = None
        """Why the consumer refused to start, or gave up."""
        self._stuck_seconds = stuck_seconds
        self._reported: float | None = None
        self._waits: Sequence[str] = ("starting",)
        self._blocks: Sequence[str] = ()

    @property
    def live(self) -> bool:
        """False when a restart is due: the consumer gave up, or its event loop is stuck."""
        return not self._fatal()

    @property
    def healthy(self) -> bool:
        """False when someone must act: it is not live, or a partition cannot be read."""
        return self.live and not self._blocks

    @property
    def ready(self) -> bool:
        """True while it is a member of its group and no fault is being retried."""
        return self.live and not self._waits

    @property
    def reasons(self) -> list[str]:
        """A line for each thing that is wrong, worst first."""
        return self._fatal() or [*self._blocks, *self._waits]

    def report(self, waits: Sequence[str], blocks: Sequence[str]) -> None:
        """Note what should pass by itself and what will not. A late report means a stuck loop."""
        self._waits, self._blocks, self._reported = waits, blocks, time.monotonic()

    def rest(self, reason: str) -> None:
        """Note that no more reports are due."""
        self._waits, self._blocks, self._reported = (reason,), (), None

    def _fatal(self) -> list[str]:
        if self.failure:
            return [str(self.failure)]
        reported = self._reported
        if reported and (silence := time.monotonic() - reported) > self._stuck_seconds:
            return [f"the event loop has been stuck for {silence:.0f} s"]
        return []
