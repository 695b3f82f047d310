"""A bundle's model card."""

from collections.abc import Iterable, Iterator, Sequence

from reviewlens.schemas.manifest import Manifest, NgramSpec
from reviewlens.schemas.validation import Validation
from reviewlens.trainer.corpus import Corpus

CARD_FILE = "README.md"


def model_card(
    manifest: Manifest, base: Manifest | None, corpus: Corpus, validation: Validation
) -> str:
    """Markdown: what the bundle is, what it was made from and how it did."""
    return "\n\n".join(filter(None, _blocks(manifest, base, corpus, validation))) + "\n"


def _blocks(
    manifest: Manifest, base: Manifest | None, corpus: Corpus, validation: Validation
) -> Iterator[str]:
    yield f"# {manifest.name}"
    yield (
        f"A reviewlens bundle, version `{manifest.version}`. It judges the "
        f"{' and '.join(manifest.calibration)} of product reviews in: "
        f"{', '.join(manifest.languages)}. It was trained on {len(corpus.lessons):,} reviews, "
        f"{len(corpus.train):,} of them labelled, chosen "
        f"and calibrated on {len(corpus.validation):,} and tested on {len(corpus.test):,}. "
        "`manifest.json` holds its recipe and the checksum of that data."
    )
    if base:
        yield (
            f"It was adapted from `{base.name}`, version `{base.version}`, so the data and the "
            "terms in that bundle's card bear on this one too."
        )
    yield manifest.recipe["notes"].strip()
    yield "## Encoders"
    yield _table(("Name", "Kind", "Read by"), _encoders(manifest))
    yield "## Macro-F1 of the INT8 graph on the test reviews"
    yield _table(
        ("Task", "Reviews", "Count", "This bundle", "TF-IDF + logistic regression"),
        (
            (task, s.name, f"{s.reviews:,}", f"{s.f1:.3f}", f"{s.rivals['tfidf']:.3f}")
            for task, figures in validation.tasks.items()
            for s in figures.subsets
        ),
    )
    yield "## Gates"
    yield _table(
        ("Gate", "Measures", "Value", "Limit"),
        ((f"`{g.name}`", g.about, f"{g.value:.4f}", g.bound) for g in validation.gates),
    )


def _encoders(manifest: Manifest) -> Iterator[tuple[str, str, str]]:
    architecture = manifest.architecture
    for name, spec in architecture.encoders.items():
        if isinstance(spec, NgramSpec):
            kind = f"character n-grams, {spec.buckets:,} buckets"
        else:
            kind = f"{spec.config['model_type']}, {spec.config['vocab_size']:,} tokens"
        tasks = [task for task, head in architecture.heads.items() if name in head.encoders]
        yield name, kind, ", ".join(tasks)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(" ".join(c.split()) for c in line) + " |" for line in lines)
