"""What a word is. Words are what the models read and the players of the Shapley game."""

import html
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

import regex

# A word, then all that follows it up to the next word: the two are deleted together.
Word = tuple[str, str]

_TAG = r"<(?:/?[a-zA-Z]|!--)[^<>]*+>"
_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]*+|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
_LETTER = r"\p{L}\p{N}\p{M}"
_EMOJI = r"\p{Extended_Pictographic}\p{Emoji_Presentation}"
_GAP = rf"(?:{_TAG}|{_ENTITY}|[^{_LETTER}{_EMOJI}])*+"
_RUN = rf"[{_LETTER}]++(?:['’][{_LETTER}]++)*+"
# `\X` counts back to the start of a row of flags at each one, which takes quadratic time.
_FLAG_IN_A_ROW = r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})"

_LEAD = regex.compile(_GAP)
_WORD = regex.compile(rf"({_RUN}|{_FLAG_IN_A_ROW}|(?=[{_EMOJI}])\X)({_GAP})")
_TAGS = regex.compile(_TAG)
_PUNCTUATION = regex.compile(r"[\p{P}\p{S}]")
_MARKS = regex.compile(r"\p{M}+")


def split_words(text: str) -> list[Word]:
    """The words of `text`. What precedes the first one is dropped."""
    lead = _LEAD.match(text)
    assert lead is not None
    return _WORD.findall(text, lead.end())


def word_starts(text: str, words: Sequence[Word]) -> list[int]:
    """Where each of `split_words(text)` starts, in code points."""
    sizes = [len(word) + len(gap) for word, gap in words]
    return list(accumulate(sizes, initial=len(text) - sum(sizes)))[:-1]


def punctuation(gap: str) -> str:
    """The first few marks in the gap after a word, less spacing and markup."""
    if gap == " ":
        return ""
    return "".join(_PUNCTUATION.findall(html.unescape(_TAGS.sub("", gap)))[:3])


def fold(word: str) -> str:
    """One spelling for `ÇOK`, `çok` and `cok`; Turkish İ, I, ı and i all become i."""
    if word.isascii():
        return word.lower()
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", word).casefold())
    return bare.replace("ı", "i").replace("’", "'")
