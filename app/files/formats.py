"""Which format an input is in. Its first bytes say, and its suffix where they cannot."""

import json
from collections.abc import Iterator

from reviewlens.files.columns import Wanted
from reviewlens.files.delimited import read_delimited
from reviewlens.files.json_records import read_json
from reviewlens.files.records import BadFileError, Record
from reviewlens.files.source import Source

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")


def read_records(source: Source, wanted: Wanted) -> Iterator[Record]:
    """The records of `source`, in order."""
    if source.head.startswith(b"PK\x03\x04"):
        from reviewlens.files.xlsx import read_xlsx

        return read_xlsx(source, wanted)
    if source.head.startswith(b"PAR1"):
        from reviewlens.files.parquet import read_parquet

        return read_parquet(source, wanted)
    if source.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadFileError("it is an xls or a password-protected workbook; save it as xlsx or CSV")
    start = source.head.decode(json.detect_encoding(source.head), "replace").lstrip()
    looks_like_json = start.startswith(("{", "[")) and source.suffix not in _TABLE_SUFFIXES
    if looks_like_json or source.suffix in _JSON_SUFFIXES:
        return read_json(source)
    return read_delimited(source, wanted)
