"""The events of a file: those that it holds, or those of its reviews once they are scored."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from pydantic import ValidationError

from reviewlens.files.reading import Row
from reviewlens.schemas.errors import first_problem
from reviewlens.schemas.events import Event

Refuse = Callable[[Row, str], None]


def events_of(
    rows: Iterator[Row], score: Callable[[Iterable[Row]], Iterable[Event]], refuse: Refuse
) -> Iterable[Event]:
    """The first row says whether `rows` are events already. If not, `score` makes them so."""
    if (first := next(rows, None)) is None:
        return ()
    rows = chain([first], rows)
    enriched = first.record.keys() >= {"schema_version", "event_id", "usefulness", "model"}
    return _stored(rows, refuse) if enriched else score(rows)


def _stored(rows: Iterable[Row], refuse: Refuse) -> Iterator[Event]:
    """Each event once, for a topic read at least once holds some twice."""
    seen = set()
    for row in rows:
        try:
            event = Event.model_validate(row.record)
        except ValidationError as error:
            refuse(row, f"not an event: {first_problem(error)}")
            continue
        if (key := f"{event.event_id} {event.model.version}") not in seen:
            seen.add(key)
            yield event
