"""Avro in Schema Registry's framing: a zero byte, a four-byte schema id, then the record.

Needs fastavro. Run it with `python -m reviewlens serve --decoder examples.avro_decoder:decode`.
"""

import io
import struct

import fastavro

# A real deployment would fetch an unknown id from its registry, and let an outage raise.
SCHEMAS = {
    1: fastavro.parse_schema(
        {
            "type": "record",
            "name": "Review",
            "fields": [
                {"name": "review_id", "type": "long"},
                {"name": "product_id", "type": "string"},
                {"name": "text", "type": ["null", "string"]},
            ],
        }
    )
}


def decode(value: bytes) -> object:
    """The review as a mapping. ValueError sends the record to the dead-letter topic."""
    magic, schema_id = struct.unpack_from(">bI", value)
    if magic != 0 or schema_id not in SCHEMAS:
        raise ValueError("not a review in a known schema")
    return fastavro.schemaless_reader(io.BytesIO(value[5:]), SCHEMAS[schema_id], None)
