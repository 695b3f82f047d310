"""Records from Parquet."""

import math
from collections.abc import Iterator
from decimal import Decimal

from reviewlens.extras import needs_extra
from reviewlens.files.columns import Wanted
from reviewlens.files.records import BadFileError, Record
from reviewlens.files.source import Source

with needs_extra("parquet"):
    import pyarrow as pa
    import pyarrow.parquet as pq

_BATCH_ROWS = 1024
_BUFFER_BYTES = 1 << 20


def read_parquet(source: Source, wanted: Wanted) -> Iterator[Record]:
    try:
        file = pq.ParquetFile(source.seekable(), buffer_size=_BUFFER_BYTES, pre_buffer=False)
        source.rows = file.metadata.num_rows
        names = file.schema_arrow.names
        ids = set(wanted.id_columns(names)).intersection(names)
        batches = file.iter_batches(_BATCH_ROWS, use_threads=False)
        rows = (row for batch in batches for row in _in_microseconds(batch).to_pylist())
        for number, row in enumerate(rows, 1):
            yield Record(number, row | {name: _id(row[name]) for name in ids})
    except OverflowError:
        raise BadFileError("it holds a date outside the years 1 to 9999; correct it") from None
    except (pa.ArrowException, OSError, ValueError):
        raise BadFileError("it is not a whole Parquet file; export it again") from None


def _in_microseconds(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Python's datetime has no nanoseconds, and pyarrow raises rather than drop them."""
    fields = [
        field.with_type(pa.timestamp("us", field.type.tz))
        if pa.types.is_timestamp(field.type)
        else field
        for field in batch.schema
    ]
    return batch.cast(pa.schema(fields), safe=False)


def _id(value: object) -> object:
    # pandas stores integers as floats once one is missing; a warehouse stores them as decimals.
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return str(value) if isinstance(value, Decimal) else value
