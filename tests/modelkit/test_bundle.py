import hashlib
import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from reviewlens import ReviewlensError, Scorer
from reviewlens.modelkit.bundle import STARTER, Bundle, checksum


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "bundle")


def change_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_a_copy_is_the_same_model(scorer, copy):
    with Scorer.load(copy) as copied:
        assert copied.model == scorer.model


def test_every_file_that_bears_on_a_result_is_checked(copy):
    for path in sorted(set(copy.iterdir()) - {copy / "README.md"}):
        whole = path.read_bytes()
        path.write_bytes(whole[:-9])
        with pytest.raises(ReviewlensError, match=path.name):
            Bundle.open(copy)
        path.write_bytes(whole)


def test_wrong_arithmetic_stops_the_load(copy):
    checksums = Bundle.open(copy).manifest.checksums
    weights = max(copy.glob("*.safetensors"), key=lambda path: path.stat().st_size)
    content = weights.read_bytes()
    half = len(content) // 2
    weights.write_bytes(content[:half] + bytes(len(content) - half))
    change_manifest(copy, checksums=checksums | {weights.name: checksum(weights)})
    with pytest.raises(ReviewlensError, match="wrong scores for its own test texts"):
        Scorer.load(copy)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2}, "upgrade reviewlens"),
        ({"checksums": {"../elsewhere": "0"}}, "damaged: checksums"),
        ({"checksums": {}}, "no checksum"),
        ({"probes": []}, "damaged: probes"),
        ({"calibration": {}}, "each task needs one calibration"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(copy, changes, message):
    change_manifest(copy, **changes)
    with pytest.raises(ReviewlensError, match=message):
        Bundle.open(copy)


def test_a_mistyped_folder_is_not_looked_up_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    with pytest.raises(ReviewlensError, match="no bundle at models/typo: give a folder"):
        Bundle.open("models/typo")


def test_a_bundle_loads_from_a_hugging_face_repository(scorer, tmp_path):
    """Through the hub's own client, whose cache makes each file a link to a blob."""
    commit = "c" * 40

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            path = urlsplit(self.path).path
            if "/resolve/" in path:
                body = (STARTER / path.rpartition("/")[2]).read_bytes()
            elif "/tree/" in path:
                files = [
                    {"type": "file", "path": f.name, "size": f.stat().st_size, "oid": checksum(f)}
                    for f in STARTER.iterdir()
                ]
                body = json.dumps(files).encode()
            else:
                siblings = [{"rfilename": file.name} for file in STARTER.iterdir()]
                body = json.dumps({"id": "shop/lens", "sha": commit, "siblings": siblings}).encode()
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", commit)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET  # noqa: N815

    program = "import reviewlens; print(reviewlens.Scorer.load('shop/lens@main').model.version)"
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        variables = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        version = subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)
        hub.shutdown()
    assert version.strip() == scorer.model.version
