"""The consumer as a whole, from the checks at start-up to the last commit."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from reviewlens.consumer.blocking import off_loop
from reviewlens.consumer.endpoints import Endpoints
from reviewlens.consumer.functions import import_function
from reviewlens.consumer.health import Health
from reviewlens.consumer.lane import Parts
from reviewlens.consumer.logs import describe, log
from reviewlens.consumer.member import Member
from reviewlens.consumer.metrics import Metrics
from reviewlens.consumer.records import Translator
from reviewlens.consumer.settings import Settings
from reviewlens.consumer.topics import Connection, check_topics
from reviewlens.modelkit.scorer import Scorer
from reviewlens.schemas.errors import ReviewlensError

OnFailure = Callable[[ReviewlensError], object]

_SCORER_CLOSE_SECONDS = 3


def log_failure(error: ReviewlensError) -> None:
    """What happens by default when the consumer refuses to start or gives up."""
    log.error("reviewlens has stopped", reason=str(error))


class Service:
    """Runs in a task of its own. A failure ends that task and shows in `health`, nothing more."""

    def __init__(self, settings: Settings, scorer: Scorer | None, on_failure: OnFailure) -> None:
        self.settings = settings
        self.health = Health(stuck_seconds=settings.session_seconds)
        self._metrics = Metrics(self.health)
        self.registry = self._metrics.registry
        """The Prometheus metrics, for a host that serves them itself."""
        self._shared_scorer = scorer
        self._on_failure = on_failure
        self._decoder = import_function("decoder", settings.decoder) if settings.decoder else None
        self._endpoints: Endpoints | None = None
        self._stopping = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def start(self, connection: Connection) -> None:
        """Begin in the background."""
        self._stopping.clear()
        self.health.failure = None
        self.health.rest("starting")
        self._task = asyncio.create_task(self._run(connection), name="reviewlens")

    async def ready(self) -> None:
        """Return once reviews are being consumed, or raise the reason why they will not be."""
        while not self.health.ready:
            if self.health.failure:
                raise self.health.failure
            if self._stopping.is_set():
                raise ReviewlensError("the consumer was stopped")
            await asyncio.sleep(0.02)

    async def stop(self) -> None:
        """Finish the work in flight, commit it and leave the group."""
        self._stopping.set()
        if self._task:
            await asyncio.wait([self._task])
        if endpoints := self._endpoints:
            self._endpoints = None
            await asyncio.to_thread(endpoints.close)

    async def _run(self, connection: Connection) -> None:
        try:
            await self._consume(connection)
        except ReviewlensError as error:
            self._fail(error)
        except Exception as error:
            failure = ReviewlensError(f"the consumer failed: {describe(error)}")
            failure.__cause__ = error
            self._fail(failure)
        else:
            self.health.rest("stopped")
            log.info("stopped", group=self.settings.group)

    async def _consume(self, connection: Connection) -> None:
        settings = self.settings
        if settings.http_port:
            self._endpoints = Endpoints(
                settings.http_host, settings.http_port, self.health, self.registry
            )
        clients = {name: value for name, value in connection.items() if name != "client_rack"}
        output, dead_letters = await check_topics(clients, settings)
        async with self._scorer() as scorer:
            self._metrics.model.info(scorer.model.model_dump())
            translator = Translator(
                settings.review_fields, self._decoder, scorer.model, output, dead_letters
            )
            parts = Parts(settings, clients, scorer, translator, self._metrics)
            await Member(parts, self.health, connection.get("client_rack")).run(self._stopping)

    @asynccontextmanager
    async def _scorer(self) -> AsyncIterator[Scorer]:
        if self._shared_scorer:
            yield self._shared_scorer
            return
        options = {"device", "threads", "batch_size", "batch_wait_ms"}
        scorer = await asyncio.to_thread(
            Scorer.load, self.settings.bundle, **self.settings.model_dump(include=options)
        )
        try:
            yield scorer
        finally:
            # `close` waits for the inference under way, and that may be the very thing that hangs.
            with suppress(TimeoutError):
                await asyncio.wait_for(off_loop(scorer.close), _SCORER_CLOSE_SECONDS)

    def _fail(self, error: ReviewlensError) -> None:
        self.health.failure = error
        self._on_failure(error)
