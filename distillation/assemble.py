"""Make the starter's data: the labelled folder, the model-written reviews, and excerpts of both.

A small model comes closer to its teachers the more texts it sees them judge. Nothing here is
random, so an excerpt's id always finds the soft label that was made for it.
"""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from reviewlens.files.reading import read_reviews
from reviewlens.trainer.corpus import duplicate_key

Row = dict[str, Any]

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=\w\w[.!?])(?=[A-ZÇĞİÖŞÜ])|\n+")
_SENTENCES = 4
_LEAST_WORDS = 5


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
    scarce = [*written, *(row for row in real if row["language"] == "tr")]
    excerpts = [*_sentences([*written, *real]), *_pieces(scarce), *_settings(written, real)]
    _write(out / "train.jsonl", [*train, *written])
    _write(out / "unlabelled.jsonl", [*unlabelled, *_unseen(excerpts, seen)])


def _sentences(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        for number, sentence in enumerate(_SENTENCE_END.split(row["text"])[:_SENTENCES]):
            yield _excerpt(row, f"s{number}", sentence.split())


def _pieces(rows: Iterable[Row]) -> Iterator[Row]:
    """Each half of a review, the review less every third word, and its half with the next one's."""
    for row, following in pairwise(rows):
        words, others = row["text"].split(), following["text"].split()
        half = len(words) // 2
        yield _excerpt(row, "joined", words[:half] + others[len(others) // 2 :])
        if len(words) >= _LEAST_WORDS:
            yield _excerpt(row, "head", words[:half])
            yield _excerpt(row, "tail", words[half:])
            yield _excerpt(row, "thinned", [w for n, w in enumerate(words) if n % 3 != half % 3])


def _settings(written: Iterable[Row], real: list[Row]) -> Iterator[Row]:
    """A model-written review before and after a real one, so that its style alone tells nothing."""
    by_language = {
        code: iter([row["text"].split() for row in real if row["language"] == code])
        for code in ("tr", "en")
    }
    for row in written:
        words, others = row["text"].split(), by_language[row["language"]]
        yield _excerpt(row, "before", words + next(others))
        yield _excerpt(row, "after", next(others) + words)


def _excerpt(row: Row, name: str, words: list[str]) -> Row:
    return {"review_id": f"{row['review_id']}.{name}", "text": " ".join(words)}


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
