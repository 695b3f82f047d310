import json
import sys
from pathlib import Path

import pytest

from tests.deploy.image import Image, read_stages
from tests.deploy.tools import ROOT, run

REVIEW = "Setup took three hours, and the manual did not help."


@pytest.mark.helm
def test_hadolint_finds_nothing():
    hadolint = Path(sys.executable).with_name("hadolint")
    assert run(hadolint, "--failure-threshold", "style", ROOT / "Dockerfile") == ""


@pytest.mark.parametrize("target", ["cpu", "cuda", "train"])
def test_every_image_runs_as_an_id_that_kubernetes_can_tell_is_not_root(target):
    user = dict(read_stages()[target])["USER"]
    assert int(user.partition(":")[0]) > 0


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        pytest.param("cpu", set(), marks=pytest.mark.helm),
        pytest.param("cuda", {"nvidia"}, marks=pytest.mark.images),
        pytest.param(
            "train", {"nvidia", "torch", "transformers", "shap"}, marks=pytest.mark.images
        ),
    ],
    ids=["cpu", "cuda", "train"],
)
def test_the_install_lines_make_an_environment_that_scores_a_review(target, expected, tmp_path):
    image = Image(tmp_path, target)
    reviews = tmp_path / "reviews.jsonl"
    reviews.write_text(json.dumps({"text": REVIEW}))
    event = json.loads(image.run("score", reviews))
    assert (event["text"], event["status"]) == (REVIEW, "scored")
    assert event["usefulness"]["terms"]
    [packages] = image.root.glob("opt/venv/lib/*/site-packages")
    installed = {path.name for path in packages.iterdir()}
    assert installed & {"nvidia", "torch", "transformers", "shap"} == expected
    assert list(packages.glob("reviewlens/__pycache__/cli.*.pyc"))
