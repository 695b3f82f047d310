import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.quality import accuracy, fidelity
from benchmarks.quality.__main__ import main
from benchmarks.quality.explained import explained
from benchmarks.quality.explainers import eight_permutations, leave_one_out, partition
from benchmarks.quality.retyping import VARIANTS
from reviewlens.trainer.corpus import duplicate_key
from tests.trainer.reviews import labelled_rows, write_rows

TEXT = "Sadly the menus are very hard to learn"


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(accuracy, "_RESAMPLES", 20)
    for seed, (name, count) in enumerate({"train": 150, "validation": 30, "test": 40}.items()):
        write_rows(tmp_path / f"{name}.jsonl", labelled_rows(count, seed))
    return tmp_path


@pytest.fixture
def review(scorer):
    [stated] = explained(scorer, {"en": [TEXT]})["Complexity, English"]
    return stated


def measured(data, *options):
    """Each table's rows, under their first cell."""
    run = CliRunner().invoke(main, [str(data), *options], catch_exceptions=False)
    assert run.exit_code == 0, run.stderr
    rows = (line.strip("|").split("|") for line in run.stdout.splitlines() if line[:1] == "|")
    return {name.strip(): [cell.strip() for cell in cells] for name, *cells in rows}


def test_accuracy_counts_agreement_with_the_labels_and_an_unscored_review_as_a_miss(data, scorer):
    rows = labelled_rows(40)
    for row, result in zip(rows, scorer.score([row["text"] for row in rows]), strict=True):
        row["useful"] = (result.usefulness.label == "useful") == (row["language"] == "tr")
    write_rows(data / "test.jsonl", rows)
    usability = [
        ("Very easy to set up and use.", "positive"),
        ("The menus are confusing.", "negative"),
        ("The menus are confusing.", "positive"),
        ("Das Gerät lässt sich wirklich ganz leicht einrichten und bedienen.", "positive"),
    ]
    write_rows(
        data / "semeval16-usability.jsonl", [{"text": t, "usability": u} for t, u in usability]
    )
    table = measured(data, "--part", "accuracy")
    assert table["Usefulness, Turkish"][1] == "1.000 (1.000 to 1.000)"
    assert table["Usefulness, English"][1] == "0.000 (0.000 to 0.000)"
    assert table["Usefulness, calibration error"][0] == "40"
    assert table["SemEval usability, accuracy"][1].startswith("0.500")


def test_the_validation_split_reads_no_test_review(data):
    for name in ("test.jsonl", "semeval16-usability.jsonl"):
        (data / name).write_text("not JSON")
    table = measured(data, "--split", "validation", "--fidelity-reviews", "1")
    assert table["Usefulness, calibration error"][0] == table["A trailing emoji"][0] == "30"
    assert table["None"][1] == "0.0%"
    assert table["**6 to 10 words**"][-1] == "exact"


@pytest.mark.parametrize(
    ("variant", "language", "retyped"),
    [
        ("ALL CAPS", "tr", "IŞIK İYİ. KILIF VE PİL"),
        ("ALL CAPS", "en", "IŞIK İYI. KILIF VE PIL"),
        ("Lower case", "tr", "ışık iyi. kılıf ve pil"),
        ("No Turkish letters", "tr", "Isik Iyi. Kilif ve pil"),
        ("`<br>` after each sentence", "tr", "Işık İyi.<br>Kılıf ve pil<br>"),
        ("`&amp;` for &, and, ve", "tr", "Işık İyi. Kılıf &amp; pil"),
    ],
)
def test_a_review_is_retyped_by_the_rules_of_its_language(variant, language, retyped):
    assert VARIANTS[variant]("Işık İyi. Kılıf ve pil", language) == retyped


@given(st.text("iıİIçŞğaB .!'"), st.sampled_from(["tr", "en"]))
def test_retyping_keeps_a_reviews_words(text, language):
    for retype in VARIANTS.values():
        assert duplicate_key(retype(text, language)).startswith(duplicate_key(text))


def test_leave_one_out_is_the_change_of_the_served_score(scorer, review):
    whole, without = (r.complexity.scores for r in scorer.score([TEXT, TEXT.replace("hard ", "")]))
    values = leave_one_out(scorer.game, review, np.random.default_rng(0))
    assert values[5] == pytest.approx(whole.complex - without.complex, abs=0.005)


@pytest.mark.parametrize("explainer", [eight_permutations, partition, fidelity.reference])
def test_an_explainer_shares_out_the_same_gain_as_the_stream(scorer, review, explainer):
    values = explainer(scorer.game, review, np.random.default_rng(0))
    assert values.sum() == pytest.approx(review.estimates.sum(), abs=0.005)


def test_the_sampled_reference_comes_near_the_enumerated_one(scorer, review, monkeypatch):
    [exact] = fidelity.reference(scorer.game, review, np.random.default_rng(0))
    monkeypatch.setattr(fidelity, "MAX_ENUMERATED_WORDS", 0)
    one, other = fidelity.reference(scorer.game, review, np.random.default_rng(0))
    assert not np.array_equal(one, other)
    assert (one + other) / 2 == pytest.approx(exact, abs=0.1)


def test_agreement_is_by_signed_rank_and_by_the_three_largest_magnitudes():
    values = np.array([-0.9, 0.0, 0.1, 0.2, 0.3])
    assert fidelity.spearman(values, -values) == pytest.approx(-1)
    assert fidelity.spearman(values, np.zeros(5)) == 0
    assert fidelity.top_overlap(values, -values) == 1
    assert fidelity.top_overlap(values, np.arange(5.0)) == pytest.approx(2 / 3)
