"""The file of soft labels: one JSON object, keyed by review id, compressed with xz."""

import json
import lzma
from collections.abc import Mapping
from pathlib import Path

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from reviewlens.files.atomic import replacing
from reviewlens.trainer.corpus import LABELS, DataError, SoftLabel

_FILE = TypeAdapter(dict[str, dict[str, list[FiniteFloat]]])


def read_soft_labels(path: Path) -> Mapping[str, SoftLabel]:
    """What `write_soft_labels` wrote."""
    refusal = DataError(f"{path} is damaged, or `reviewlens teach` did not write it")
    try:
        soft_labels = _FILE.validate_json(lzma.decompress(path.read_bytes()))
    except (lzma.LZMAError, ValidationError):
        raise refusal from None
    shapes = {(name, len(odds) + 1) for soft in soft_labels.values() for name, odds in soft.items()}
    if not shapes <= {(name, len(labels)) for name, labels in LABELS.items()}:
        raise refusal
    return soft_labels


def write_soft_labels(soft_labels: Mapping[str, SoftLabel], path: Path) -> None:
    """Sorted, so that like ids compress well."""
    with replacing(path) as stream:
        stream.write(lzma.compress(json.dumps(soft_labels, sort_keys=True).encode()))
