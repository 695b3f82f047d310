"""A shop's own FastStream app, with reviewlens as a guest that shares its scorer.

Run it with `python -m examples.host [BOOTSTRAP_SERVERS]`.
"""

import asyncio
import sys

from faststream import FastStream
from faststream.kafka import KafkaBroker
from pydantic import BaseModel, Field

import reviewlens


class Draft(BaseModel):
    draft_id: str
    text: str = Field(max_length=20_000)


class Hint(BaseModel):
    draft_id: str
    ask_for_detail: bool


def create_app(servers: str = "localhost:9092") -> FastStream:
    broker = KafkaBroker(servers)
    app = FastStream(broker)
    scorer = reviewlens.Scorer.load()

    @broker.subscriber("reviews.drafts", group_id="shop", auto_offset_reset="earliest")
    @broker.publisher("reviews.hints")
    async def hint(draft: Draft) -> Hint:
        """Tell a customer who is still typing whether to say more."""
        usefulness = (await scorer.ascore(draft.text)).usefulness
        vague = usefulness is not None and usefulness.label == "useless"
        return Hint(draft_id=draft.draft_id, ask_for_detail=vague)

    lens = reviewlens.attach(app, scorer=scorer)
    # This host would sooner not start than run without the consumer.
    app.after_startup(lens.ready)
    app.after_shutdown(scorer.close)
    return app


if __name__ == "__main__":
    asyncio.run(create_app(*sys.argv[1:]).run())
