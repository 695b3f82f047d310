import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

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
def unpacked(copy, tmp_path_factory):
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=copy, check=True)
    folder = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(next(copy.glob("dist/*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_every_module_and_data_file_reaches_the_wheel_under_one_name(copy, unpacked):
    expected = {
        Path(*package.split("."), file)
        for package, source in PACKAGES.items()
        for file in files(copy / source)
    }
    assert Path("reviewlens/modelkit/starter/manifest.json") in expected
    assert {file for file in files(unpacked) if ".dist-info" not in file.parts[0]} == expected


def test_the_wheel_makes_a_report_away_from_the_checkout_with_no_extra(unpacked, tmp_path):
    program = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "shap", "pyarrow", "matplotlib"]))
from reviewlens.cli import main
main(["report", {str(ROOT / "examples" / "reviews.csv")!r}], standalone_mode=False)
print(sys.modules["reviewlens.modelkit.bundle"].STARTER)
"""
    variables = os.environ | {"PYTHONPATH": str(unpacked)}
    command = [sys.executable, "-B", "-c", program]
    starter = subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)
    assert Path(starter.strip()).is_relative_to(unpacked)
    assert "mesh-router" in (tmp_path / "report.html").read_text(encoding="utf-8")
