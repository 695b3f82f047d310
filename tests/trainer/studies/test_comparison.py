from pathlib import Path

import pytest
from click.testing import CliRunner

from reviewlens.cli import main
from reviewlens.pages.study_table import study_table
from reviewlens.trainer.studies.catalogue import load_study
from reviewlens.trainer.studies.comparison import Comparison
from reviewlens.trainer.studies.results import HeldOut, Outcome, Results, Rows, Run

ROOT = Path(__file__).parents[3]


@pytest.fixture
def results(tmp_path):
    """Two folds of five reviews. TF-IDF is wrong on six of them, and the BiGRU on none."""
    results = Results(tmp_path, load_study("complexity"))
    folds = [HeldOut(labels="11100", traits={"negation": n}) for n in ("10000", "00111")]
    results.claim(Rows(checksum="", folds=folds))
    for name, folds in {
        "tfidf": [[0.1, 0.2, 0.3, 0.9, 0.1], [0.9, 0.4, 0.4, 0.1, 0.1]],
        "bigru": [[0.9, 0.9, 0.9, 0.1, 0.1]] * 2,
        "rate-1e-5": [[0.9] * 5],
    }.items():
        outcomes = [Outcome(scores=scores) for scores in folds]
        results.write(name, Run(settings={}, departures=[], folds=outcomes))
    return results


def report(*arguments):
    return CliRunner().invoke(main, ["study", "report", *map(str, arguments)])


def test_figures_match_those_worked_by_hand(results):
    comparison = Comparison.of(results)
    tfidf, bigru = comparison.finished.values()
    assert tfidf.confusion() == [[3, 1], [5, 1]]
    assert tfidf.fold_accuracies() == [0.2, 0.6]
    assert tfidf.precision_and_recall() == pytest.approx((1 / 2, 1 / 6))
    assert tfidf.traits() == {"negation": (4, 0.5)}
    assert tfidf.mcnemar(bigru) == bigru.mcnemar(tfidf) == pytest.approx(2 / 2**6)
    assert comparison.accuracy_by_rate() == {1e-5: 0.6, 5e-5: None, 2e-4: None}


def test_the_table_replaces_the_old_one_and_names_what_has_not_run(results, tmp_path):
    page = tmp_path / "page.md"
    page.write_text("Before\n<!-- study table -->old<!-- end of study table -->\nAfter")
    assert report("--out", results.root, "--into", page).exit_code == 0
    first, *lines, last = page.read_text().splitlines()
    assert (first, last) == ("Before", "After")
    assert "old<" not in page.read_text()
    assert "| TF-IDF + logistic regression | 40.0 |  | 25.0 |  | 50.0 |  |  |" in lines
    assert "| BiGRU alone | 100.0 | 88.84 | 100.0 | 92.50 | 100.0 | 0.031 |  |" in lines
    assert "| DistilRoBERTa alone |  | 95.07 |  | 96.81 |  |  | **not run** |" in lines


def test_a_file_without_markers_is_left_as_it_is(results, tmp_path):
    page = tmp_path / "page.md"
    page.write_text("Mine")
    assert "no place for the table" in report("--out", results.root, "--into", page).output
    assert page.read_text() == "Mine"


@pytest.mark.parametrize("content", ["{", '{"settings": {}, "departures": [], "folds": []}'])
def test_a_damaged_run_is_named(results, content):
    results.path("bigru").write_text(content)
    result = report("--out", results.root)
    assert result.exit_code == 1
    assert "bigru.json" in result.output


def test_each_result_in_the_docs_comes_from_a_stored_run():
    folder = ROOT / "benchmarks" / "papers"
    studies = [Results(folder, load_study(task)) for task in ("usefulness", "complexity")]
    table = study_table([Comparison.of(results) for results in studies])
    shown = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8").split("study table -->")[1]
    claims = {row for row in shown.splitlines() if row.startswith("|") and "not run" not in row}
    assert claims
    assert claims <= set(table.splitlines())
