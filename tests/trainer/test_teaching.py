import lzma

import pytest
from click.testing import CliRunner

from reviewlens import Scorer
from reviewlens.cli import main
from reviewlens.files.soft_labels import read_soft_labels, write_soft_labels
from reviewlens.trainer.corpus import DataError
from reviewlens.trainer.teaching import pooled
from tests.trainer.reviews import labelled_rows, write_rows
from tests.trainer.test_pipeline import NGRAMS_ONLY

BLANK = dict.fromkeys(("useful", "complexity", "appraisal"))


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def recipe(tmp_path):
    path = tmp_path / "small.toml"
    path.write_text(NGRAMS_ONLY.format(spearman=-1))
    return path


def test_teachers_label_each_review_by_its_id_and_leave_no_text(tiny_bundle, recipe, tmp_path):
    rows = labelled_rows(500)
    data = write_rows(tmp_path / "data.jsonl", rows[:400] + [row | BLANK for row in rows[400:]])
    out = tmp_path / "soft.json.xz"
    assert run("teach", tiny_bundle, recipe, "--data", data, "--out", out).exit_code == 0
    soft = read_soft_labels(out)
    unlabelled = [row for row in rows[400:] if row["review_id"] in soft]
    right = [(soft[r["review_id"]]["usefulness"][0] > 0) == r["useful"] for r in unlabelled]
    # About three in ten fall in the held-out sets, and get no soft label.
    assert len(right) > 50 and sum(right) > 0.95 * len(right)
    assert b"Setup" not in lzma.decompress(out.read_bytes())
    assert not list(tmp_path.glob("*.checkpoints"))


def test_a_teacher_judges_only_its_own_languages(recipe, tmp_path):
    recipe.write_text('languages = ["tr"]' + recipe.read_text())
    data = write_rows(tmp_path / "data.jsonl", rows := labelled_rows(600))
    run("teach", recipe, "--data", data, "--out", out := tmp_path / "soft.json.xz")
    soft = read_soft_labels(out)
    assert {row["language"] for row in rows if row["review_id"] in soft} == {"tr"}


@pytest.mark.parametrize("name", ["train.jsonl", "unlabelled.jsonl", "train.soft.xz"])
def test_the_output_may_not_replace_the_data_or_pass_for_it(name, recipe, tmp_path):
    for part in ("train", "validation", "test", "unlabelled"):
        write_rows(tmp_path / f"{part}.jsonl", labelled_rows(5))
    result = run("teach", recipe, "--data", tmp_path, "--out", tmp_path / name)
    assert result.exit_code == 2 and "give another name" in result.output


def test_opinions_are_averaged_where_they_overlap():
    one = {"a": {"usefulness": [1.0], "complexity": [1.0, 2.0]}, "b": {"usefulness": [5.0]}}
    assert pooled([one, {"a": {"usefulness": [2.0]}}]) == {
        "a": {"usefulness": [1.5], "complexity": [1.0, 2.0]},
        "b": {"usefulness": [5.0]},
    }


def test_a_pupil_learns_what_only_the_soft_labels_say(recipe, tmp_path):
    told = {f"Zipper jams, case {n}": 6.0 for n in range(60)}
    told |= {f"Velvet dreams, case {n}": -6.0 for n in range(60)}
    rows = labelled_rows(400) + [{"review_id": text, "text": text} for text in told]
    data, soft = write_rows(tmp_path / "data.jsonl", rows), tmp_path / "soft.json.xz"
    write_soft_labels({text: {"usefulness": [odds]} for text, odds in told.items()}, soft)
    out, report = tmp_path / "pupil", tmp_path / "report.html"
    run("train", recipe, "--data", data, "--soft-labels", soft, "--out", out, "--report", report)
    with Scorer.load(out) as scorer:
        jams, dreams = scorer.score(["The zipper jams", "The velvet dreams"])
    assert jams.usefulness.score > 0.8 and dreams.usefulness.score < 0.2


def test_reviews_without_ids_of_their_own_are_refused(recipe, tmp_path):
    rows = [row | {"review_id": "same"} for row in labelled_rows(400)]
    data = write_rows(tmp_path / "data.jsonl", rows)
    result = run("teach", recipe, "--data", data, "--out", tmp_path / "soft.json.xz")
    assert result.exit_code == 1 and "review_id of its own" in result.output


def test_soft_labels_of_other_reviews_are_refused(recipe, tiny_data, tmp_path):
    write_soft_labels({"elsewhere": {"usefulness": [1.0]}}, soft := tmp_path / "soft.json.xz")
    result = run(
        "train", recipe, "--data", tiny_data, "--soft-labels", soft, "--out", tmp_path / "o"
    )
    assert result.exit_code == 1 and "no review_id of the soft labels" in result.output


@pytest.mark.parametrize(
    "content",
    [
        b"plain text",
        lzma.compress(b'{"r": {"usefulness": [1]}}')[:-9],
        lzma.compress(b'{"r": {"usefulness": [NaN]}}'),
        lzma.compress(b'{"r": {"complexity": [1]}}'),
        lzma.compress(b'{"r": {"sentiment": [1]}}'),
    ],
)
def test_a_damaged_file_of_soft_labels_is_named(content, tmp_path):
    (path := tmp_path / "soft.json.xz").write_bytes(content)
    with pytest.raises(DataError, match=r"soft\.json\.xz is damaged"):
        read_soft_labels(path)
