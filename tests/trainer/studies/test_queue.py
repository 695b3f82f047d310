import pytest
from click.testing import CliRunner
from filelock import FileLock

from reviewlens.cli import main
from reviewlens.trainer.studies.budget import Budget
from reviewlens.trainer.studies.catalogue import load_study
from reviewlens.trainer.studies.comparison import Comparison
from reviewlens.trainer.studies.queue import run_queue
from reviewlens.trainer.studies.results import Results
from tests.trainer.reviews import PHRASES, labelled_rows, write_rows


@pytest.fixture
def study(tmp_path):
    def run(task, *arguments, seed=0):
        data = write_rows(tmp_path / "reviews.jsonl", labelled_rows(260, seed))
        arguments = ["study", task, "--data", data, "--out", tmp_path, "--group", "all", *arguments]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        return result, Results(tmp_path, load_study(task))

    return run


def only(*names):
    return [f"--only={name}" for name in names]


def test_the_complexity_study_runs_each_kind_of_system(study, tiny_encoder):
    result, results = study(
        "complexity",
        *only("tfidf", "simcse-gcn", "rate-2e-4"),
        f"--stand-in=distilbert/distilbert-base-uncased={tiny_encoder}",
        f"--stand-in=distilbert/distilroberta-base={tiny_encoder}",
        "--epochs=2",
    )
    assert result.exit_code == 0, result.output
    judged = Comparison.of(results).judged
    assert [len(each.run.folds) for each in judged.values()] == [5, 5, 1]
    assert judged["tfidf"].accuracy > 0.9
    assert len(judged["rate-2e-4"].losses("loss")) == 2
    assert (results.folder / "study.html").read_text().count("<svg") == 3
    stored = "".join(path.read_text() for path in results.folder.glob("*.json"))
    assert not any(phrase in stored for phrase in PHRASES["en"]["simple"])


def test_a_fusion_is_explained(study, tiny_encoder):
    encoders = ("dbmdz/bert-base-turkish-cased", "FacebookAI/xlm-roberta-base")
    stand_ins = [f"--stand-in={name}={tiny_encoder}" for name in encoders]
    result, results = study("usefulness", *only("attention"), *stand_ins, "--epochs=1")
    assert result.exit_code == 0, result.output
    [fold] = results.runs()["attention"].folds
    assert len(fold.insight.points) == len(fold.scores)
    assert list(fold.insight.shares) == ["bert", "xlmr"]
    assert all(0 < share < 1 for share in fold.insight.shares.values())
    page = (results.folder / "study.html").read_text()
    assert f"<td>{next(iter(fold.insight.terms['useful']))}</td>" in page


def test_a_missing_encoder_fails_its_system_and_no_other(study, tmp_path):
    missing = f"--stand-in=FacebookAI/xlm-roberta-base={tmp_path}"
    result, results = study("usefulness", *only("xlmr", "tfidf"), missing)
    assert result.exit_code == 1
    assert "xlmr: cannot load the encoder" in result.output
    assert list(results.runs()) == ["tfidf"]


def test_finished_runs_are_kept_and_never_mixed_with_those_on_other_data(study):
    _, results = study("usefulness", *only("tfidf"))
    written = results.path("tfidf").stat().st_mtime_ns, results.rows()
    assert "finished earlier" in study("usefulness", *only("tfidf"))[0].output
    assert "other reviews" in study("usefulness", *only("tfidf"), seed=1)[0].output
    assert (results.path("tfidf").stat().st_mtime_ns, results.rows()) == written


def test_a_folder_that_cannot_be_made_gets_a_message(study, tmp_path):
    result, _ = study("usefulness", "--out", tmp_path / "reviews.jsonl" / "results")
    assert "Error: cannot go on in" in result.output


def test_an_unknown_system_gets_the_list(study):
    assert "choose from tfidf, minilm-mlp" in study("complexity", *only("lstm"))[0].output


def test_an_interrupted_run_goes_on_from_its_fold_to_the_same_result(sample, tmp_path, capsys):
    def run(folder, say):
        results = Results(tmp_path / folder, sample.study)
        run_queue(sample, sample.study.chosen(("bigru",)), Budget(), results, say)
        return results

    def interrupt(message):
        if message.endswith("fold 4"):
            raise KeyboardInterrupt

    whole = run("whole", print)
    all_epochs = capsys.readouterr().err.count("\n")
    with pytest.raises(KeyboardInterrupt):
        run("parts", interrupt)
    capsys.readouterr()
    resumed = run("parts", print)
    assert capsys.readouterr().err.count("\n") == all_epochs * 2 / 5
    assert resumed.runs() == whole.runs()
    assert Comparison.of(resumed).judged["bigru"].auc() > 0.6
    assert not list(resumed.folder.rglob("*.pt"))


def test_a_system_that_another_process_runs_is_left_to_it(sample, tmp_path):
    results, said = Results(tmp_path, sample.study), []
    with FileLock(results.folder / ".work" / "tfidf.lock"):
        assert not run_queue(
            sample, sample.study.chosen(("tfidf",)), Budget(), results, said.append
        )
    assert said == ["tfidf: another process is running it"]
    assert not results.runs()
