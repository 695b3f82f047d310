"""The consumer under test: as a `serve` process, or attached to an app on a thread."""

import json
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from anyio.from_thread import start_blocking_portal
from faststream import FastStream
from faststream.kafka import KafkaBroker
from prometheus_client.parser import text_string_to_metric_families

from reviewlens import attach
from reviewlens.consumer.settings import flag
from tests.kafka.waiting import free_ports, until

ROOT = Path(__file__).parents[2]
MODES = ("at-least-once", "exactly-once")


def get(port, path):
    """The status and body of a GET on the loopback address. The status is None if refused."""
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    except ConnectionError:
        return None, ""
    finally:
        connection.close()


class Serve(subprocess.Popen):
    """`reviewlens serve` on a stream. `launcher` is what follows `python -m`."""

    def __init__(self, stream, launcher=("reviewlens",), **settings):
        [self.port] = free_ports(1)
        settings = {
            "bootstrap_servers": stream.broker.address,
            "http_host": "127.0.0.1",
            "http_port": self.port,
            "session_seconds": 3,
            **stream.settings,
            **settings,
        }
        flags = [f"{flag(name)}={value}" for name, value in settings.items()]
        self._folder = TemporaryDirectory()
        self._log = Path(self._folder.name, "stderr")
        with self._log.open("w") as log:
            super().__init__(
                [sys.executable, "-m", *launcher, "serve", *flags], stderr=log, cwd=ROOT
            )

    def __exit__(self, error_type, *_):
        self.kill()
        self.wait()
        if error_type:
            print(self.log[-5000:])
        self._folder.cleanup()

    @property
    def log(self):
        return self._log.read_text()

    def lines(self):
        return [json.loads(line) for line in self.log.splitlines()]

    def ready(self):
        until(lambda: self.poll() is not None or get(self.port, "/readyz")[0] == 200)
        assert self.poll() is None, self.log
        return self

    def metric(self, name):
        """The sum of a metric over its labels."""
        families = text_string_to_metric_families(get(self.port, "/metrics")[1])
        return sum(s.value for family in families for s in family.samples if s.name == name)

    def stop(self):
        self.terminate()
        assert self.wait(120) == 0, self.log


def host_app(broker, **options):
    return FastStream(KafkaBroker(broker.address, logger=None, **options), logger=None)


@contextmanager
def running(app):
    """Run `app` on a thread, so that a test can go on making blocking calls."""
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(app):
        yield portal


@contextmanager
def attached(stream, scorer, **settings):
    """The plugin in a bare host, started."""
    app = host_app(stream.broker, consumer_only=True)
    service = attach(app, scorer=scorer, **{**stream.settings, **settings})
    with running(app):
        yield service


def sample(service, name, **labels):
    return service.registry.get_sample_value(name, labels) or 0
