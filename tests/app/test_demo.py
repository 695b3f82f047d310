import json

from click.testing import CliRunner

from reviewlens.cli import main
from reviewlens.demo.round_trip import sample_reviews


def test_the_demo_shows_every_sample_whatever_is_set_for_serve():
    environ = {"COLUMNS": "400", "REVIEWLENS_TEXT_FIELD": "body", "REVIEWLENS_START_FROM": "latest"}
    result = CliRunner().invoke(main, ["demo"], env=environ)

    assert result.exit_code == 0, result.output
    for review in sample_reviews():
        assert (json.loads(review)["text"] or "no text") in result.stdout
    assert "unsupported language" in result.stdout


def test_the_demo_says_when_its_bundle_is_missing(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--bundle", str(tmp_path)])

    assert result.exit_code == 1
    assert "is not a bundle" in result.stderr
