from pathlib import Path

import pytest

COMMANDS = [("validate", "starter"), ("train", "adapt", "--from=starter", "--out=bundle")]
REVIEWS = '[{"text": "Sturdy", "useful": 1}]'


@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: words[0])
def test_the_default_report_never_replaces_the_data(cli, command):
    Path("validation.json").write_text(REVIEWS)
    run = cli(*command, "--data", "validation.json")
    assert "--report: validation.json is the input file" in run.stderr
    assert Path("validation.json").read_text() == REVIEWS


@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: words[0])
def test_a_report_is_not_left_where_the_next_run_would_read_it_as_data(cli, command):
    for name in ("train", "validation", "test"):
        Path(f"{name}.jsonl").write_text(REVIEWS)
    assert "would be taken for a part of --data" in cli(*command, "--data", ".").stderr
    assert "the training set has" in cli(*command, "--data", ".", "--report", "gates").stderr
