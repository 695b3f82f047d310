import numpy as np

from reviewlens.trainer.terms import class_terms


def additive(texts):
    good = [
        0.5 + 0.3 * ("çabuk" in t.lower()) - 0.2 * ("slow" in t) + 0.1 * ("rare" in t)
        for t in texts
    ]
    return np.stack([1 - np.array(good), good], axis=1)


def test_a_class_gets_the_common_words_that_raise_it_at_their_true_values():
    texts = ["çabuk, yet slow", "Çabuk yet rare", "çabuk", "slow yet", "slow!", "..."]
    terms = class_terms(additive, ["bad", "good"], texts, 10)
    assert terms == {"bad": {"slow": 0.2}, "good": {"çabuk": 0.3}}


def test_texts_without_words_give_no_terms():
    assert class_terms(additive, ["bad", "good"], ["?!"], 10) == {"bad": {}, "good": {}}
