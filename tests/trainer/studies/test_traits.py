import pytest

from reviewlens.trainer.studies.traits import traits_of


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Kurulumu kolay", set()),
        ("Malzemesi sağlam", set()),
        ("A camera to welcome summer", set()),
        ("HİÇ BEĞENMEDİM", {"negation"}),
        ("Şarjı dolmuyor", {"negation"}),
        ("It isn’t hard", {"negation"}),
        ("Küçük ama güçlü", {"contrast"}),
        ("Small, but not weak", {"contrast", "negation"}),
        ("Su geçirir mi", {"question"}),
        ("Why?", {"question"}),
        ("Pili 1000 saat gidiyor", {"number"}),
        ("Çoook iyi", {"slang"}),
        ("Kinda loud", {"slang"}),
    ],
)
def test_a_short_review_has_just_its_traits(text, found):
    assert {name for name, has in traits_of(text).items() if has} == {"up to 5 words", *found}


@pytest.mark.parametrize(("words", "band"), [(6, "6 to 15"), (15, "6 to 15"), (16, "over 15")])
def test_a_review_has_one_length(words, band):
    assert [name for name, has in traits_of("word " * words).items() if has] == [f"{band} words"]
