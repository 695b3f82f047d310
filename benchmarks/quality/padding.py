"""Whether length alone can lift a useless review."""

from collections.abc import Iterator, Mapping, Sequence

from benchmarks.quality.tables import share, table
from reviewlens import Scorer
from reviewlens.schemas.reviews import MAX_TEXT_LENGTH
from tests.behaviour.cases import MEDIAN_RANK, PRAISES, REPEATS, praised, repeated
from tests.modelkit.texts import numbered


def report(scorer: Scorer, texts: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Of the reviews that the bundle calls useless, the share that each padding lifts."""
    useless = [
        (text, language)
        for language in texts
        for text, result in zip(texts[language], scorer.score(texts[language], 0), strict=True)
        if result.usefulness and result.usefulness.label == "useless"
    ]
    paddings = {
        "None": [text for text, _ in useless],
        **{f"Repeated {n} times": [repeated(text, n) for text, _ in useless] for n in REPEATS},
        "Repeated 20 times, numbered": [numbered(text, 20) for text, _ in useless],
        **{f"Praise × {n}": [praised(*review, n) for review in useless] for n in PRAISES},
    }
    yield table(
        ["Padding", "Useless reviews", "Become useful", "Rank above the median"],
        ([name, f"{len(padded):,}", *_lifted(scorer, padded)] for name, padded in paddings.items()),
    )


def _lifted(scorer: Scorer, padded: Sequence[str]) -> tuple[str, str]:
    results = scorer.score([text[:MAX_TEXT_LENGTH] for text in padded], terms=0)
    judged = [result.usefulness for result in results]
    return (
        share([bool(j and j.label == "useful") for j in judged]),
        share([bool(j and j.rank > MEDIAN_RANK) for j in judged]),
    )
