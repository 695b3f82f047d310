import json
import shutil

import pytest
import torch
from click.testing import CliRunner
from transformers import BertForSequenceClassification

from reviewlens.cli import main
from reviewlens.trainer.audit.labels import agreement
from reviewlens.trainer.corpus import Example
from tests.trainer.reviews import labelled_rows, write_rows

QUICK = ("--no-topics", "--no-sentiment")
MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def audit(tmp_path):
    def run(rows, *arguments):
        data, page = write_rows(tmp_path / "reviews.jsonl", rows), tmp_path / "audit.html"
        arguments = ["audit", "--data", data, "-o", page, *arguments]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        figures = page.with_suffix(".json")
        return result, json.loads(figures.read_text())["tasks"] if figures.exists() else None

    return run


@pytest.fixture
def gloomy_model(tmp_path, tiny_encoder):
    """Calls every text negative."""
    folder = shutil.copytree(tiny_encoder, tmp_path / "gloomy")
    tones = {0: "NEGATIVE", 1: "POSITIVE"}
    model = BertForSequenceClassification.from_pretrained(tiny_encoder, id2label=tones)
    model.classifier.bias.data = torch.tensor([9.0, 0.0])
    model.save_pretrained(folder)
    return folder


def test_wrong_labels_come_first_by_their_rows_and_their_text_stays_text(audit, tmp_path):
    rows = [row | {"again": row["complexity"]} for row in labelled_rows(300)]
    wrong = [n for n, row in enumerate(rows, 1) if row["complexity"] == "simple"][:3]
    for number in wrong:
        rows[number - 1]["complexity"] = "complex"
    rows[wrong[0] - 1]["text"] += MARKUP
    result, tasks = audit(rows, "--task=complexity", "--second-complexity-field=again", *QUICK)
    [found] = tasks.values()
    first = {suspect["place"]: suspect["likelier"] for suspect in found["suspects"][:3]}
    assert first == {f"reviews.jsonl, row {number}": "simple" for number in wrong}
    assert found["agreement"]["counts"][2][1] == 3
    assert "Cohen's kappa is 0.98" in result.output
    assert {"kolay", "easy"} <= found["terms"]["simple"].keys() - found["terms"]["complex"].keys()
    page = (tmp_path / "audit.html").read_text()
    assert MARKUP not in page
    assert "&lt;script&gt;alert(1)" in page


def test_a_text_labelled_both_ways_is_found_and_a_task_without_labels_is_left_out(audit):
    rows = [{"text": row["text"], "useful": row["useful"]} for row in labelled_rows(60)]
    rows += [{"text": "Çok sağlam", "useful": 1}, {"text": "cok saglam!", "useful": 0}]
    _, tasks = audit(rows, *QUICK)
    assert list(tasks) == ["usefulness"]
    assert tasks["usefulness"]["conflicts"] == [["reviews.jsonl, row 61", "reviews.jsonl, row 62"]]


def test_topics_cover_each_class_and_sentiment_its_english(audit, tiny_encoder, gloomy_model):
    rows = labelled_rows(100)
    models = f"--topic-encoder={tiny_encoder}", f"--sentiment-model={gloomy_model}"
    found = audit(rows, "--task=usefulness", *models)[1]["usefulness"]
    for index, label in enumerate(["useless", "useful"]):
        english = sum(row["useful"] == index and row["language"] == "en" for row in rows)
        assert found["sentiment"]["counts"][label] == [english, 0]
        assert sum(topic["shares"][label] for topic in found["topics"]) == pytest.approx(1)
    assert len(found["topics"]) == 10
    assert all(topic["words"] for topic in found["topics"])
    assert torch.get_num_threads() == 1, "BERTopic changed the number of threads"


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({"useful": None, "complexity": None}, [], "name the columns with"),
        ({}, ["-o", "no/such/audit.html"], "there is no folder"),
        ({"useful": 1}, [], "every usefulness label is 'useful'"),
        ({"text": "Same"}, [], "1 distinct reviews have usefulness 'useless'"),
        ({}, ["--second-useful-field=typo"], "check the name of the second column"),
        ({}, ["--sentiment", "--sentiment-model=."], "cannot load the sentiment model"),
    ],
)
def test_what_cannot_be_audited_gets_a_message(audit, change, arguments, message):
    result, tasks = audit([row | change for row in labelled_rows(120)], *QUICK, *arguments)
    assert result.exit_code
    assert tasks is None
    assert message in result.output


def test_the_findings_never_replace_the_data(tmp_path):
    data = write_rows(tmp_path / "labels.json", labelled_rows(120))
    before = data.read_bytes()
    arguments = ["audit", "--data", str(data), "-o", str(tmp_path / "labels.html"), *QUICK]
    assert "labels.json is the input file" in CliRunner().invoke(main, arguments).output
    assert data.read_bytes() == before


def test_piped_reviews_are_audited_for_every_task(tmp_path):
    data = write_rows(tmp_path / "labels.jsonl", labelled_rows(120)).read_bytes()
    arguments = ["audit", "--data", "-", "-o", str(tmp_path / "audit.html"), *QUICK]
    shown = CliRunner().invoke(main, arguments, input=data).stdout
    assert "Usefulness: 120 labels" in shown
    assert "Complexity: 120 labels" in shown


@pytest.mark.parametrize(
    ("first", "second", "kappa"), [("1100", "1000", 0.5), ("11001", "0011", -1), ("11", "11", None)]
)
def test_kappa_is_taken_over_the_rows_that_have_both_labels(first, second, kappa):
    columns = [
        {str(row): Example("", {"usefulness": int(label)}) for row, label in enumerate(column)}
        for column in (first, second)
    ]
    assert agreement(*columns, "usefulness").kappa == kappa
