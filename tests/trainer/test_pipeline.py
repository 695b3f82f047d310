import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from reviewlens import Scorer
from reviewlens.cli import main
from reviewlens.modelkit.bundle import Bundle, BundleError
from reviewlens.trainer.assembly import from_bundle
from reviewlens.trainer.recipe import load_recipe
from tests.trainer.reviews import labelled_rows, write_rows

NGRAMS_ONLY = """
[encoders.ngrams]
kind = "ngrams"
buckets = 1021
width = 8
[heads.usefulness]
encoders = ["ngrams"]
[heads.complexity]
encoders = ["ngrams"]
[training]
epochs = 20
ngram_rate = 3e-2
head_rate = 3e-2
[explainer]
width = 16
texts = 200
rate = 1e-2
[gates]
shap_texts = 5
shap_spearman = {spearman}
"""


def train(tmp_path, *arguments):
    report = ["--report", tmp_path / "report.html"]
    return CliRunner().invoke(
        main, list(map(str, ["train", *arguments, *report])), catch_exceptions=False
    )


def test_the_chain_makes_a_bundle_that_judges_new_reviews(tiny_bundle):
    rows = labelled_rows(100, seed=1)
    with Scorer.load(tiny_bundle) as scorer:
        results = scorer.score([row["text"] for row in rows])
    right = [
        (r.usefulness.label == "useful", r.complexity.label, r.complexity.appraisal)
        == (row["useful"], row["complexity"], row["appraisal"])
        for row, r in zip(rows, results, strict=True)
        if r.status == "scored"
    ]
    assert sum(right) >= 90


def test_the_manifest_records_how_the_bundle_was_made(tiny_bundle, tiny_recipe):
    manifest = Bundle.open(tiny_bundle).manifest
    assert (manifest.name, manifest.languages) == ("tiny", ["en", "tr"])
    assert manifest.recipe == load_recipe(str(tiny_recipe)).model_dump(mode="json")
    assert {"usefulness.export", "usefulness.int8", "complexity.fp16"} <= manifest.metrics.keys()
    assert {path.name for path in tiny_bundle.parent.iterdir()} == {
        "tiny",
        "report.html",
        "report.json",
    }
    assert "<svg" in tiny_bundle.with_name("report.html").read_text()


def test_the_torch_model_can_be_rebuilt_from_the_bundle(tiny_bundle):
    model = from_bundle(Bundle.open(tiny_bundle))
    windows = [model.windowing.of_text(row["text"])[0] for row in labelled_rows(40)]
    with Scorer.load(tiny_bundle) as scorer:
        served = scorer.network.run(windows).logits
    for output, logits in model.logits(windows).items():
        assert np.abs(logits - served[output]).mean() < 0.05


def test_adapting_learns_new_labels_and_keeps_the_other_task(tmp_path, tiny_bundle, tiny_recipe):
    """This shop finds a word about the courier useful, and has its own columns."""

    def courier(row):
        return "courier" in row["text"] or "Kargocu" in row["text"]

    rows = labelled_rows(700, seed=2)
    own = [
        {"Yorum": r["text"], "Karar": "evet" if r["useful"] or courier(r) else "Hayır"}
        for r in rows
    ]
    options = ["--useful-field", "karar", "--label", "evet=useful", "--label", "hayır=useless"]
    data, out = write_rows(tmp_path / "own.jsonl", own), tmp_path / "shop"
    result = train(
        tmp_path, tiny_recipe, "--from", tiny_bundle, "--data", data, "--out", out, *options
    )
    assert result.exit_code == 0, result.output
    assert "complexity.kept" in result.output
    assert "adapted from `tiny`" in (out / "README.md").read_text()
    texts = ["Love it. The courier was kind.", "Setup is hard. Nice one."]
    with Scorer.load(tiny_bundle) as before, Scorer.load(out) as after:
        assert before.score(texts)[0].usefulness.label == "useless"
        assert after.score(texts)[0].usefulness.label == "useful"
        assert after.score(texts)[1].complexity.label == "complex"


def test_only_a_run_that_passes_replaces_a_bundle(tmp_path, tiny_bundle):
    """With no complexity labels, the new bundle also lacks that task."""
    rows = [row | {"complexity": "", "appraisal": None} for row in labelled_rows(500)]
    out, recipe = shutil.copytree(tiny_bundle, tmp_path / "out"), tmp_path / "recipe.toml"
    arguments = [recipe, "--data", write_rows(tmp_path / "data.jsonl", rows), "--out", out]

    recipe.write_text(NGRAMS_ONLY.format(spearman=1.1))
    failed = train(tmp_path, *arguments)
    assert failed.exit_code == 1 and "the bundle failed usefulness.shap" in failed.output
    assert not json.loads((tmp_path / "report.json").read_text())["passed"]
    assert list(tmp_path.rglob("manifest.json")) == [out / "manifest.json"]
    assert Bundle.open(out).manifest == Bundle.open(tiny_bundle).manifest

    recipe.write_text(NGRAMS_ONLY.format(spearman=0))
    passed = train(tmp_path, *arguments)
    assert passed.exit_code == 0, passed.output
    assert "Epoch" not in passed.output, "the fit should have come from the checkpoint"
    with Scorer.load(out) as scorer:
        [result] = scorer.score(["Setup is hard."])
    assert result.usefulness.label == "useful" and result.complexity is None


def test_a_folder_of_other_files_is_never_replaced(tmp_path, tiny_recipe, tiny_data):
    (tmp_path / "notes.txt").write_text("mine")
    result = train(tmp_path, tiny_recipe, "--data", tiny_data, "--out", tmp_path)
    assert result.exit_code == 1 and "holds notes.txt" in result.output
    with pytest.raises(BundleError):
        Bundle.open(tmp_path)


def test_an_out_that_cannot_be_made_is_refused_before_training(tmp_path, tiny_recipe, tiny_data):
    result = train(tmp_path, tiny_recipe, "--data", tiny_data, "--out", tiny_data / "bundle")
    assert result.exit_code == 1 and "cannot keep checkpoints" in result.output
