"""The garbage collector's setting for commands that score. A host's process is left alone."""

import gc


def collect_less_often() -> None:
    """A micro-batch is thousands of short-lived objects. At the default of 700 they outlive two
    collections, and so keep setting off full ones."""
    gc.set_threshold(20_000)
