"""What became of every input, found with a client that shares no code with the consumer."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass


@dataclass(frozen=True)
class Audit:
    inputs: int
    lost: int
    invented: int
    on_both_topics: int
    out_of_order: int
    duplicates: int

    def check(self, delivery):
        faults = ["lost", "invented", "on_both_topics", "out_of_order"]
        faults += ["duplicates"] if delivery == "exactly-once" else []
        assert self.inputs, "there was nothing to audit"
        assert not any(getattr(self, fault) for fault in faults), self
        return self


def audit(stream):
    """Compare the input with what a read_committed reader finds on the two other topics."""
    stream.settle()
    inputs = stream.read(stream.input)
    places = {(r.partition(), r.offset()) for r in inputs}
    tombstones = {
        (r.key(), r.timestamp()): (r.partition(), r.offset()) for r in inputs if r.value() is None
    }
    enriched = [(r, _source(r, tombstones)) for r in stream.read(stream.output)]
    dead = [(r, dead_letter_source(r)) for r in stream.read(stream.dead)]
    seen = Counter(place for _, place in enriched + dead)
    return Audit(
        inputs=len(places),
        lost=len(places - seen.keys()),
        invented=len(seen.keys() - places),
        on_both_topics=len({place for _, place in enriched} & {place for _, place in dead}),
        out_of_order=_out_of_order(enriched) + _out_of_order(dead),
        duplicates=seen.total() - len(seen),
    )


def dead_letter_source(record):
    headers = dict(record.headers())
    return int(headers["reviewlens-partition"]), int(headers["reviewlens-offset"])


def _source(record, tombstones):
    if record.value() is None:
        return tombstones.get((record.key(), record.timestamp()), (-1, -1))
    source = json.loads(record.value())["source"]
    return source["partition"], source["offset"]


def _out_of_order(outputs):
    """Keys whose records, duplicates dropped, are out of order or spread over partitions."""
    arrivals, homes = defaultdict(dict), defaultdict(set)
    for record, (partition, offset) in outputs:
        if record.key() is not None:
            arrivals[record.key(), partition][offset] = True
            homes[record.key()].add(record.partition())
    shuffled = sum(list(offsets) != sorted(offsets) for offsets in arrivals.values())
    return shuffled + sum(len(partitions) > 1 for partitions in homes.values())
