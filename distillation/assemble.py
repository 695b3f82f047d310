"""Make the starter's data from the labelled folder and the model-written reviews.

Nothing here is random, so a text's id always finds the soft label that was made for it.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from reviewlens.files.reading import read_reviews
from reviewlens.trainer.corpus import duplicate_key

Row = dict[str, Any]

# English reviews are many and long, and a long one teaches little for what it costs.
_MOST_WORDS = 40
_CONTEXT_WORDS = 15


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
def main(data: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    written = _read(Path(__file__).with_name("written.jsonl"))
    train, unlabelled = _read(data / "train.jsonl"), _read(data / "unlabelled.jsonl.gz")
    held_out = [shutil.copyfile(data / n, out / n) for n in ("validation.jsonl", "test.jsonl")]
    seen = {""} | {duplicate_key(row["text"]) for path in held_out for row in _read(path)}
    # The given sets do not overlap, and what is added must not repeat a held-out review either.
    written = list(_unseen(written, seen))
    real = [*train, *unlabelled]
    seen |= {duplicate_key(row["text"]) for row in real}
    kept = [r for r in unlabelled if r["language"] == "tr" or len(r["text"].split()) <= _MOST_WORDS]
    _write(out / "train.jsonl", [*train, *written])
    _write(out / "unlabelled.jsonl", [*kept, *_unseen(_in_context(written, real), seen)])


def _in_context(written: Iterable[Row], real: list[Row]) -> Iterator[Row]:
    """Each model-written review joined to a short real one, so that its style tells nothing."""
    short = [row for row in real if len(row["text"].split()) <= _CONTEXT_WORDS]
    others = {code: iter([r for r in short if r["language"] == code]) for code in ("tr", "en")}
    for number, row in enumerate(written):
        texts = [row["text"], next(others[row["language"]])["text"]]
        text = " ".join(texts[::-1] if number % 2 else texts)
        yield {"review_id": f"{row['review_id']}.joined", "text": text, "language": row["language"]}


def _unseen(rows: Iterable[Row], seen: set[str]) -> Iterator[Row]:
    for row in rows:
        if (key := duplicate_key(row["text"])) not in seen:
            seen.add(key)
            yield row


def _read(path: Path) -> list[Row]:
    return [row.record for row in read_reviews(path)]


def _write(path: Path, rows: Iterable[Row]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


if __name__ == "__main__":
    main()
