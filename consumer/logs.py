"""The consumer's logger, and how a fault is put into words."""

import logging

import structlog
from aiokafka.errors import KafkaError

from reviewlens.schemas.errors import ReviewlensError

# Set up here and not with `structlog.configure`, which would change the host's logging.
log: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    logging.getLogger("reviewlens"),
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
    ],
    wrapper_class=structlog.stdlib.BoundLogger,
    context_class=dict,
)


def describe(error: BaseException) -> str:
    """One line about a fault. A message that might quote a review is left out."""
    if isinstance(error, BaseExceptionGroup):
        return describe(error.exceptions[0])
    if isinstance(error, KafkaError | ReviewlensError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{type(error).__name__}: {error.strerror}"
    return type(error).__name__
