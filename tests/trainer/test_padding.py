import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewlens.modelkit.windows import window_size
from reviewlens.trainer.assembly import from_recipe
from reviewlens.trainer.corpus import Example
from reviewlens.trainer.padding import Padding
from reviewlens.trainer.recipe import load_recipe
from reviewlens.trainer.targets import targets_of

EXAMPLES = [
    Example("Love it", {"usefulness": 0, "complexity": 0}),
    Example("The lid cracked", {"usefulness": 1, "complexity": 0}),
    Example("Setup is hard", {"usefulness": 1, "complexity": 2}),
    Example("Five stars", {"usefulness": 0}),
]


@pytest.fixture(scope="module")
def model(tiny_recipe):
    texts = [example.text for example in EXAMPLES]
    return from_recipe(load_recipe(str(tiny_recipe)), ["usefulness", "complexity"], texts)


@settings(max_examples=50)
@given(seed=st.integers(0, 10**6))
def test_padding_keeps_the_review_and_adds_only_what_is_known_to_say_nothing(model, seed):
    cut = [model.windowing.of_text(example.text) for example in EXAMPLES]
    padding = Padding(model, cut, targets_of(EXAMPLES, model.outputs))
    assert padding.padded(0, seed) == cut
    for [own], [padded] in zip(cut, padding.padded(1, seed), strict=True):
        assert len(padded) > len(own) and window_size(padded) <= model.architecture.window_tokens
        assert any(padded[at : at + len(own)] == own for at in range(len(padded)))
        added = {piece.spelling for piece in padded if piece not in own}
        assert {word for word in added if word[1].isalpha()} <= {"<love>", "<it>"}
