import matplotlib.pyplot as plt
import pytest
import shap

import reviewlens
from tests.app.events import event

TEXT = "It lasts two days, <b>but</b> the strap broke."
WORDS = ["It", "lasts", "two", "days", "but", "the", "strap", "broke"]


@pytest.mark.parametrize("terms", [None, 5, 0])
def test_an_explanation_adds_up_to_the_score(scorer, terms):
    [result] = scorer.score([TEXT], terms=terms)
    explanation = reviewlens.to_explanation(result)
    total = explanation.base_values + explanation.values.sum()
    assert total == pytest.approx(result.usefulness.score)
    assert (list(explanation.feature_names) == WORDS) == (terms is None)


def test_shaps_text_and_bar_plots_show_the_words(scorer):
    [result] = scorer.score([TEXT], terms=None)
    explanation = reviewlens.to_explanation(result)
    html = shap.plots.text(explanation, display=False)
    assert all(f">{word} <" in html for word in WORDS)
    assert "<b>but" not in html
    plt.switch_backend("agg")
    axes = shap.plots.bar(explanation, show_data=False, show=False)
    assert axes.get_yticklabels()[0].get_text() == result.usefulness.terms[0].term
    plt.close(axes.figure)


def test_an_event_explains_its_complexity_only_if_that_is_stated():
    hard = event("Hard menu", ease="complex", hard={"menu": 0.1, "Hard": 0.6})
    explanation = reviewlens.to_explanation(hard, "complexity")
    assert list(explanation.feature_names) == ["Hard", "menu", "(other words)"]
    with pytest.raises(reviewlens.ReviewlensError, match="not_stated"):
        reviewlens.to_explanation(event("Sturdy"), "complexity")
