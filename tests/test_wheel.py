import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = PROJECT["tool"]["setuptools"]["package-dir"]


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """The sources apart from the checkout, where an old build folder could hide a gap."""
    folder = tmp_path_factory.mktemp("sources")
    for source in PACKAGES.values():
        shutil.copytree(
            ROOT / source, folder / source, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in [ROOT / "pyproject.toml", ROOT / "README.md", *ROOT.glob("LICENSE*")]:
        shutil.copy(file, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(copy):
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=copy, check=True)
    return next(copy.glob("dist/*.whl"))


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_every_module_and_data_file_reaches_the_wheel_under_one_name(copy, wheel):
    expected = {
        Path(*package.split("."), file)
        for package, source in PACKAGES.items()
        for file in files(copy / source)
    }
    assert Path("reviewlens/modelkit/starter/manifest.json") in expected
    with zipfile.ZipFile(wheel) as archive:
        assert {Path(name) for name in archive.namelist() if ".dist-info" not in name} == expected


def test_a_plain_install_works_with_the_versions_that_a_user_would_get(wheel, tmp_path):
    """Unconstrained, because the extras hold some versions back that a plain install does not."""

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    run(find_uv_bin(), "venv", "--python", sys.executable)
    run(find_uv_bin(), "pip", "install", "--python", ".venv", wheel)
    assert not list(tmp_path.glob(".venv/lib/*/site-packages/torch"))
    command, reviews = tmp_path / ".venv/bin/reviewlens", ROOT / "examples" / "reviews.csv"
    assert "useless" in run(command, "demo")
    assert json.loads(run(command, "score", reviews).splitlines()[0])["status"] == "scored"
    run(command, "report", reviews)
    assert "mesh-router" in (tmp_path / "report.html").read_text(encoding="utf-8")
