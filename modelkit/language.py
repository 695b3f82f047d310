"""Whether a text is clearly in a language that a bundle lacks."""

from collections.abc import Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from reviewlens.modelkit.words import Word

# The likeliest language alone would reject many short Turkish reviews, so a text is
# unsupported only when the bundle's languages are all but ruled out.
_RULED_OUT = 0.001
_NOT_LANGUAGE = "zxx"
# The verdict has settled long before this, and the identifier's time grows with the length.
_WORDS_READ = 60
# It also normalizes, which takes quadratic time, with the GIL held, in a run of combining marks.
_CHARACTERS_READ = 2000
# A few words from all over a review mostly settle it, which halves the identifier's work.
_WORDS_GLIMPSED = 5


@cache
def identifier() -> LanguageIdentifier:
    """The language model, loaded once for the process."""
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def detect_language(words: Sequence[Word], supported: Sequence[str]) -> str:
    """The likeliest of `supported`, unless the words are clearly in another language."""
    words = words[:_WORDS_READ]
    if (stride := len(words) // _WORDS_GLIMPSED) > 1:
        likeliest, probability = identifier().classify(_joined(words[::stride]))
        if likeliest in supported and probability > 0.5:
            return str(likeliest)
    sample = _joined(words)
    likeliest, _ = identifier().classify(sample)
    if likeliest in supported:
        return str(likeliest)
    odds = dict(identifier().rank(sample))
    if likeliest != _NOT_LANGUAGE and sum(odds[code] for code in supported) < _RULED_OUT:
        return str(likeliest)
    return max(supported, key=odds.__getitem__)


def _joined(words: Sequence[Word]) -> str:
    return " ".join([word for word, _ in words])[:_CHARACTERS_READ]
