"""`make soak`: a long run through kills and broker restarts, audited at the end.

Two members share the work. One is killed again and again; the other lives through it all, so
that a leak in it has time to show.
"""

import random
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil

from tests.kafka.audit import audit
from tests.kafka.broker import Broker, BrokerError
from tests.kafka.hosts import MODES, Serve
from tests.kafka.stream import Stream
from tests.kafka.waiting import until

_GROWTH = 1.10
_FIRST_MINUTE = 60


class Memory(threading.Thread):
    """A process's resident memory in MB: now, and its peak in the first minute."""

    def __init__(self, pid):
        super().__init__(daemon=True)
        self._process = psutil.Process(pid)
        self.early = self.now()
        self.finished = threading.Event()
        self.start()

    def now(self):
        return self._process.memory_info().rss / 1e6

    def run(self):
        for _ in range(_FIRST_MINUTE):
            if self.finished.wait(1):
                return
            self.early = max(self.early, self.now())


def soak(broker, delivery, events, kills, restarts, chance):
    stream = Stream(broker, partitions=6)
    restart_rounds = {(2 * number + 1) * kills // (2 * restarts) for number in range(restarts)}
    started = time.monotonic()
    with Serve(stream, delivery=delivery) as survivor:
        memory = Memory(survivor.ready().pid)
        for number in range(kills):
            share = events * (number + 1) // kills - events * number // kills
            with Serve(stream, delivery=delivery) as victim:
                victim.ready()
                stream.feed(share)
                if number in restart_rounds:
                    broker.restart()
                goal = events * number // kills + share * chance.uniform(0.05, 0.7)
                until(lambda goal=goal: stream.progress() >= goal, seconds=600)
                assert victim.poll() is None, victim.log
            assert survivor.poll() is None, survivor.log
            click.echo(f"{delivery}: kill {number + 1} of {kills}", err=True)
        stream.settle(seconds=600)
        memory.finished.set()
        final = memory.now()
        found = audit(stream)
        survivor.stop()
    click.echo(
        f"{delivery}: {found.inputs:,} events, {kills} kills and {len(restart_rounds)} broker "
        f"restarts in {time.monotonic() - started:.0f} s: {found.lost} lost, "
        f"{found.duplicates:,} duplicates, {found.out_of_order} keys out of order; "
        f"memory {memory.early:.0f} MB in the first minute, {final:.0f} MB at the end"
    )
    assert found.check(delivery).inputs == events
    assert final <= _GROWTH * memory.early, "memory grew by more than a tenth"


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--delivery", "modes", type=click.Choice(MODES), multiple=True, default=MODES)
@click.option("--events", type=click.IntRange(1), default=200_000)
@click.option("--kills", type=click.IntRange(1), default=30)
@click.option("--restarts", type=click.IntRange(0), default=3)
@click.option("--seed", default=0, help="Chooses how far into each round the kill comes.")
def main(modes, events, kills, restarts, seed):
    try:
        with (
            TemporaryDirectory(prefix="reviewlens-soak-") as folder,
            Broker(Path(folder)) as broker,
        ):
            for delivery in modes:
                soak(broker, delivery, events, kills, restarts, random.Random(seed))
    except BrokerError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
