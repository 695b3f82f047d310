"""`python -m tests.kafka.sabotage FAULT serve ...`: the real command with one fault patched in."""

import asyncio
import itertools
import os
import signal
import sys
import time

from aiokafka import AIOKafkaProducer

from reviewlens.cli import main
from reviewlens.consumer.delivery import Delivery
from reviewlens.consumer.records import Translator
from reviewlens.modelkit.scorer import Scorer

# Each strikes on entering the named method, so after the stage before it.
POINTS = {
    "fetched": (Translator, "decode"),
    "decoded": (Scorer, "submit"),
    "scored": (Translator, "encode"),
    "encoded": (Delivery, "deliver"),
    "partly-sent": (AIOKafkaProducer, "send_batch"),
    "acknowledged": (Delivery, "_commit"),
    "offsets-sent": (AIOKafkaProducer, "commit_transaction"),
}
_CALLS_SPARED = 4


def strike(point, action):
    owner, name = POINTS[point]
    method, calls = getattr(owner, name), itertools.count()

    def sabotaged(*arguments, **keywords):
        if next(calls) == _CALLS_SPARED:
            action()
        return method(*arguments, **keywords)

    setattr(owner, name, sabotaged)


def commit_first():
    """The bug that the audit must catch: offsets are committed, then the process dies."""

    async def deliver(self, records, next_offset):
        await self._commit({self._source: next_offset})
        os.kill(os.getpid(), signal.SIGKILL)
        await asyncio.Event().wait()

    Delivery.deliver = deliver


def hang_inference():
    """Once the bundle has loaded, the graph never answers, as on a GPU that has hung."""
    submit = Scorer.submit

    def sabotaged(self, texts):
        self.network._run = lambda _: time.sleep(3600)
        return submit(self, texts)

    Scorer.submit = sabotaged


FAULTS = {
    "kill": lambda point: strike(point, lambda: os.kill(os.getpid(), signal.SIGKILL)),
    "freeze": lambda point: strike(point, lambda: os.kill(os.getpid(), signal.SIGSTOP)),
    "block": lambda point: strike(point, lambda: time.sleep(3600)),
    "hang-inference": hang_inference,
    "commit-first": commit_first,
}


def launcher(fault):
    return "tests.kafka.sabotage", fault


if __name__ == "__main__":
    kind, *where = sys.argv.pop(1).split(":")
    FAULTS[kind](*where)
    main()
