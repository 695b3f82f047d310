"""The logs of `serve`, on standard error."""

import logging
import sys

import structlog

from reviewlens.consumer.settings import ServeSettings

_REPEAT_SECONDS = 10


class _NoRepeats(logging.Filter):
    """In an outage each aiokafka client logs the same error ten times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        place = record.name, record.lineno
        if record.created - self._shown.get(place, 0) < _REPEAT_SECONDS:
            return False
        self._shown[place] = record.created
        return True


def set_up_logs(settings: ServeSettings) -> None:
    """Send every logger's lines to standard error, as JSON or as text."""
    terminal = sys.stderr.isatty()
    as_text = settings.log_format == "text" or (settings.log_format == "auto" and terminal)
    handler = logging.StreamHandler()
    handler.addFilter(_NoRepeats())
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.TimeStamper("iso"),
                structlog.processors.format_exc_info,
                structlog.dev.ConsoleRenderer(colors=terminal)
                if as_text
                else structlog.processors.JSONRenderer(),
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("reviewlens").setLevel(settings.log_level.upper())
    # Never DEBUG: at that level aiokafka logs requests, with their records and passwords.
    verbose = settings.log_level == "debug"
    logging.getLogger("aiokafka").setLevel(logging.INFO if verbose else logging.ERROR)
