import pytest
from click.testing import CliRunner

from reviewlens.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words, **options: CliRunner().invoke(
        main, words, catch_exceptions=False, prog_name="reviewlens", **options
    )
