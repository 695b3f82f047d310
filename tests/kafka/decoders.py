"""Decoders for a `serve` process to import."""

import threading


def never_returns(_):
    threading.Event().wait()
