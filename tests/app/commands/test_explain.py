import json
import sys
from itertools import permutations
from pathlib import Path
from statistics import mean

import pytest

from tests.modelkit.texts import numbered

SHORT = "Battery lasts days"
LONG = "The battery lasts two days but the menu is hard to learn and very slow"


def explained(cli, *words, **options):
    run = cli("explain", "--json", *words, **options)
    assert run.exit_code == 0, run.stderr
    return json.loads(run.stdout)


def shares(judged):
    return {term["term"]: term["shap"] for term in judged["terms"]}


def test_every_word_is_shown_with_its_value(cli):
    text = "The menu is hard to learn and slow"
    judged = explained(cli, text)["usefulness"]
    shown = cli("explain", text).stdout
    assert sorted(shares(judged)) == sorted(text.split())
    assert all(f"{shap:+.3f} {word}" in shown for word, shap in shares(judged).items())
    assert "estimated" in shown
    assert "Only the part" not in shown


def test_a_text_of_several_windows_says_that_only_one_is_explained(cli):
    assert "Only the part" in " ".join(cli("explain", numbered(LONG, 100)).stdout.split())


def test_exact_values_are_the_shapley_values_of_the_served_scores(cli, scorer):
    words = SHORT.split()

    def worth(present):
        text = " ".join(word for word in words if word in present) or "."
        return scorer.score([text])[0].usefulness.score

    def gain(word, order):
        before = order[: order.index(word)]
        return worth([*before, word]) - worth(before)

    expected = {word: mean(gain(word, order) for order in permutations(words)) for word in words}
    found = explained(cli, "--exact", SHORT)
    assert found["method"] == "exact"
    assert shares(found["usefulness"]) == pytest.approx(expected, abs=0.005)


def test_over_twelve_words_the_values_are_labelled_as_sampled_and_still_add_up(cli):
    found = explained(cli, "--exact", LONG)
    judged = found["usefulness"]
    assert found["method"] == "sampled"
    assert judged["base_value"] + sum(shares(judged).values()) == pytest.approx(judged["score"])


@pytest.mark.parametrize(("text", "words"), [("Sturdy", 1), ("...", 0)])
def test_one_word_or_none_can_be_explained_exactly(cli, text, words):
    assert len(explained(cli, "--exact", text)["usefulness"]["terms"]) == words


def test_a_text_can_be_piped_in_and_a_page_written(cli):
    found = explained(cli, "-", "--html", "why.html", input="\ufeffŞarjı uzun\r\n".encode())
    assert found["text"] == "Şarjı uzun"
    assert ">Şarjı</mark>" in Path("why.html").read_text(encoding="utf-8")


def test_a_text_that_is_not_scored_says_why(cli):
    assert "there is no text" in cli("explain", " ").stdout


@pytest.mark.parametrize("size", [20_001, 1_000_000])
def test_a_text_over_the_limit_is_refused(cli, size):
    run = cli("explain", "-", input="a" * size)
    assert run.exit_code == 1
    assert "20,000" in run.stderr


def test_without_shap_exact_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    monkeypatch.delitem(sys.modules, "reviewlens.modelkit.exact", raising=False)
    assert '".[explain]"' in cli("explain", "--exact", SHORT).stderr
