"""Labelled reviews, from one file or from a folder of training, validation and test files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from reviewlens.files.reading import read_reviews, shown_name
from reviewlens.modelkit.words import fold
from reviewlens.schemas.reviews import BadReviewError, Review
from reviewlens.trainer.corpus import LABELS, Corpus, DataError, Example

_GROUP_COLUMNS = ("language", "source")
_USUAL_VALUES = {
    "usefulness": {"0": "useless", "false": "useless", "no": "useless"}
    | {"1": "useful", "true": "useful", "yes": "useful"}
}
_SHOWN_LENGTH = 30
_LABELLED_PARTS = ("train", "validation", "test")


@dataclass(frozen=True)
class LabelledFiles:
    """How a user's files name their columns and write their labels."""

    text_field: str | None = None
    label_fields: Mapping[str, str] = field(
        default_factory=lambda: {output: output for output in LABELS} | {"usefulness": "useful"}
    )
    """The column of each key of `LABELS`."""
    label_values: Mapping[str, str] = field(default_factory=dict)
    """A value as the files write it, and the label that it stands for."""
    encoding: str | None = None

    def corpus(self, path: Path) -> Corpus:
        """A folder's `train`, `validation`, `test` and any `unlabelled` file, or one file split."""
        if not path.is_dir():
            return Corpus.split(self.examples(path))
        parts = [self.examples(part) for part in labelled_paths(path)]
        spare = self.examples(_part(path, "unlabelled")) if _named(path, "unlabelled") else []
        train, validation, test = ([e for e in part if e.labels] for part in parts)
        return Corpus(
            train,
            validation,
            test,
            unlabelled=[replace(example, labels={}) for example in spare]
            + [example for example in parts[0] if not example.labels],
        )

    def examples(self, path: Path) -> list[Example]:
        """Every review of a file that has a text. A bad row or label raises `DataError`."""
        return [example for _, example in self.numbered(path)]

    def numbered(self, path: Path) -> Iterator[tuple[int, Example]]:
        """`examples`, each after its row's number."""
        meanings = {output: self._meanings(output) for output in self.label_fields}
        keep = (*self.label_fields.values(), *_GROUP_COLUMNS)
        for row in read_reviews(
            path, text_field=self.text_field, keep=keep, encoding=self.encoding
        ):
            try:
                if isinstance(row.review, BadReviewError):
                    raise row.review
                if row.review.text and row.review.text.strip():
                    yield row.number, self._example(row.review, meanings)
            except (BadReviewError, DataError) as error:
                raise DataError(f"{shown_name(path)}, row {row.number}: {error}") from None

    def _meanings(self, output: str) -> dict[str, int]:
        labels = LABELS[output]
        given = {**dict(zip(labels, labels, strict=True)), **_USUAL_VALUES.get(output, {})}
        pairs = [*given.items(), *self.label_values.items()]
        return {_plain(value): labels.index(label) for value, label in pairs if label in labels}

    def _example(self, review: Review, meanings: Mapping[str, Mapping[str, int]]) -> Example:
        labels = {}
        for output, column in self.label_fields.items():
            if not (value := _plain(review.extra.get(column))):
                continue
            if value not in meanings[output]:
                raise DataError(
                    f"{value[:_SHOWN_LENGTH]!r} in {column!r} is not one of "
                    f"{', '.join(LABELS[output])}; say what it means with --label VALUE=LABEL"
                )
            labels[output] = meanings[output][value]
        groups = [f"{name}={group}" for name in _GROUP_COLUMNS if (group := review.extra.get(name))]
        return Example(review.text or "", labels, tuple(groups), review.review_id)


def labelled_paths(path: Path) -> list[Path]:
    """A folder's `train`, `validation` and `test` files, or the one file."""
    return [_part(path, name) for name in _LABELLED_PARTS] if path.is_dir() else [path]


def is_part(path: Path) -> bool:
    """Whether a file of this name would be read from a folder of data."""
    return any(_is_named(path, name) for name in (*_LABELLED_PARTS, "unlabelled"))


def _plain(value: object) -> str:
    """One spelling for `Not stated` and `not_stated`, and for a spreadsheet's `1.0` and `1`."""
    text = "" if value is None else fold(str(value))
    return "_".join(text.split()).removesuffix(".0")


def _is_named(path: Path, name: str) -> bool:
    return path.name.lower().startswith(f"{name}.")


def _named(folder: Path, name: str) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _is_named(path, name))


def _part(folder: Path, name: str) -> Path:
    if len(paths := _named(folder, name)) != 1:
        raise DataError(
            f"{folder} needs one {name} file, such as {name}.jsonl, and has {len(paths)}; "
            "or give --data a single file, which is then split"
        )
    return paths[0]
