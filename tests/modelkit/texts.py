"""Generated review texts, with what makes offsets and tokenizers go wrong."""

from hypothesis import strategies as st

WORDS = [
    *("İYİ", "ışık", "İstanbul'da", "ÇOK", "kolay", "kurulumu", "değil", "zor", "gu\u0308zel"),
    *("setup", "isn't", "it’s", "easy", "hard", "battery", "the", "3", "5GHz", "ﬁne", "ǅ", "ß"),
    *("😀", "👍🏽", "👨‍👩‍👧", "🇹🇷", "❤️", "x" * 90),
]
GAPS = [
    " ",
    " ",
    " ",
    "  ",
    ". ",
    ", ",
    "!!! ",
    "\n",
    "<br>",
    " &amp; ",
    '<a href="x y">',
    "-",
    "\0",
]

reviews = st.lists(st.tuples(st.sampled_from(GAPS), st.sampled_from(WORDS)), max_size=120).map(
    lambda pairs: "".join(gap + word for gap, word in pairs)
)
texts = reviews | st.text(st.characters(codec="utf-8"), max_size=40)


def numbered(sentence, copies):
    """A long text that does not repeat itself, and so is read to its full length."""
    return " ".join(f"{number} {sentence}" for number in range(copies))
