"""The kinds of Turkish and English review that errors are broken down by."""

import regex

from reviewlens.modelkit.words import split_words
from reviewlens.trainer.corpus import duplicate_key

_SHORT, _LONG = 5, 15
# These match folded words, so Turkish is spelt without its diacritics.
_PATTERNS = {
    "slang": (
        r"\b(ya+|yaw|valla\w*|kanka\w*|abi|falan|filan|baya|bi|bisey|cidden|tsk\w*|ins|efso|"
        r"dandik|tirt|fp|lol|omg|gonna|wanna|kinda|sorta|dunno|crap\w*|sucks?|meh|cuz|btw)\b"
        r"|(\p{L})\2\2"
    ),
    "question": r"\b(m[iu]|m[iu](s[iu]n|y[iu]m|y[iu]z|d[iu]r|yd[iu])\w*|acaba)\b",
    "number": r"\d",
    "negation": (
        r"\b(degil\w*|yok|yok(tu|mus|tur)|hic|hicbir\w*|asla|not|no|never|cannot|nothing|without|"
        r"hardly|(do|does|did|is|was|ca|wo|could|would)nt)\b|n't\b"
        r"|\w\w(m[iu]yor|m[ae]d[i]|m[ae]mis|m[ae]y[ae]c[ae]|m[ae]yin|m[ae]z(d|s|l|\b))"
    ),
    "contrast": (
        r"\b(ama|fakat|ancak|lakin|ragmen|oysa|halbuki|yalniz|but|however|although|though|"
        r"despite|whereas)\b"
    ),
}


def traits_of(text: str) -> dict[str, bool]:
    """Whether `text` has each trait, by word lists and endings rather than by parsing."""
    words, folded = len(split_words(text)), duplicate_key(text)
    found = {name: bool(regex.search(pattern, folded)) for name, pattern in _PATTERNS.items()}
    found["question"] |= "?" in text
    return {
        f"up to {_SHORT} words": words <= _SHORT,
        f"{_SHORT + 1} to {_LONG} words": _SHORT < words <= _LONG,
        f"over {_LONG} words": words > _LONG,
    } | found
