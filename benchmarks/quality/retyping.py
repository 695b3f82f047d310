"""Whether a review keeps its labels when it is typed another way."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random

import numpy as np

from benchmarks.quality.tables import share, table
from reviewlens import Scorer
from reviewlens.schemas.reviews import MAX_TEXT_LENGTH
from reviewlens.trainer.gates import predictions

_EMOJI = ("👍", "😊", "❤️", "😍", "🙏", "👌", "😂", "👎", "😡", "😞")
_PLAIN_LETTERS = str.maketrans("çğıöşüâîûÇĞİÖŞÜÂÎÛ", "cgiosuaiuCGIOSUAIU")


def _upper(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language == "tr" else text).upper()


def _lower(text: str, language: str) -> str:
    return (text.replace("I", "ı") if language == "tr" else text).replace("İ", "i").lower()


# Each takes a text and its language.
VARIANTS: dict[str, Callable[[str, str], str]] = {
    "ALL CAPS": _upper,
    "Lower case": _lower,
    "No Turkish letters": lambda text, _: text.translate(_PLAIN_LETTERS),
    "NFD": lambda text, _: unicodedata.normalize("NFD", text),
    "Doubled spaces": lambda text, _: text.replace(" ", "  "),
    "`<br>` after each sentence": lambda text, _: re.sub(r"(?<=[.!?])\s+|\Z", "<br>", text),
    "`&amp;` for &, and, ve": lambda text, _: re.sub(r"&(?!#?\w+;)| (?:and|ve) ", " &amp; ", text),
    "A trailing emoji": lambda text, _: f"{text} {Random(text).choice(_EMOJI)}",
}


def report(scorer: Scorer, texts: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """For each variant, of the reviews that it changes, the share that keep each label."""
    typed = [(text, language) for language in texts for text in texts[language]]
    before = scorer.score([text for text, _ in typed], terms=0)
    rows = []
    for name, retype in VARIANTS.items():
        changed = {
            at: retyped[:MAX_TEXT_LENGTH]
            for at, (text, language) in enumerate(typed)
            if (retyped := retype(text, language)) != text
        }
        after = scorer.score(changed.values(), terms=0)
        kept = [
            np.equal(predictions([before[at] for at in changed], task), predictions(after, task))
            for task in ("usefulness", "complexity")
        ]
        rows.append([name, f"{len(changed):,}", *map(share, kept)])
    yield table(["Typed as", "Reviews changed", "Keep usefulness", "Keep complexity"], rows)
