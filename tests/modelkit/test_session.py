"""Those marked `gpu` run with `make test-gpu`. The others hold on any machine."""

import os
import subprocess
import sys
from functools import partial

import onnx
import onnxruntime
import pytest

from reviewlens import Scorer
from reviewlens.modelkit.session import DeviceError, OutOfMemoryError, Session
from tests.modelkit.texts import numbered

TEXTS = [
    "Setup took three hours and the manual did not help.",
    "Kurulumu çok kolay, sessiz çalışıyor ama kablosu kısa.",
    "Great, thanks!",
    "?",
    numbered("The strap is stiff.", 300),
]


def scores(results):
    return [p for r in results for p in (r.usefulness.score, r.complexity.scores.complex)]


def test_without_a_gpu_cuda_is_refused_and_not_replaced_by_the_cpu():
    command = [sys.executable, "-c", "import reviewlens; reviewlens.Scorer.load(device='cuda')"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    failure = subprocess.run(command, env=hidden, capture_output=True, text=True).stderr
    assert "DeviceError" in failure and "cuda" in failure.splitlines()[-1].lower()


def with_room_for(rows, monkeypatch):
    """The sizes of the batches that were tried, once ONNX Runtime fails those over `rows`."""
    run, tried = onnxruntime.InferenceSession.run, []

    def cramped(session, names, feed):
        tried.append(len(feed["spelling"]))
        if tried[-1] > rows:
            raise RuntimeError("BFCArena: Failed to allocate memory for requested buffer")
        return run(session, names, feed)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", cramped)
    return tried


def test_batches_shrink_when_memory_runs_out_and_stay_small(monkeypatch):
    texts = [f"It lasted {days} days." for days in range(10, 40)]
    with Scorer.load(threads=1) as scorer:
        expected = scores(scorer.score(texts))
        tried = with_room_for(5, monkeypatch)
        assert scores(scorer.score(texts)) == pytest.approx(expected, abs=0.005)
        assert max(tried) > 5
        tried.clear()
        scorer.score(texts)
        assert max(tried) <= 5


def test_no_room_for_one_window_is_an_error_that_leaves_batches_as_they_were(monkeypatch):
    with Scorer.load() as scorer:
        with_room_for(0, monkeypatch)
        budget = scorer.network.budget
        with pytest.raises(OutOfMemoryError):
            scorer.score(TEXTS)
        assert scorer.network.budget == budget


@pytest.mark.gpu
def test_the_gpu_gives_the_results_of_the_cpu_whatever_the_batch(scorer):
    with Scorer.load(device="cuda") as on_gpu:
        together = scores(on_gpu.score(TEXTS * 200)[: len(TEXTS)])
        alone = scores([on_gpu.score([text])[0] for text in TEXTS])
    assert together == pytest.approx(alone, abs=0.005)
    assert together == pytest.approx(scores(scorer.score(TEXTS)), abs=0.05)


@pytest.mark.gpu
def test_a_gpu_with_little_memory_still_scores_everything(scorer, monkeypatch):
    limit = [{"gpu_mem_limit": 200 * 2**20, "arena_extend_strategy": "kSameAsRequested"}]
    cramped = partial(onnxruntime.InferenceSession, provider_options=limit)
    monkeypatch.setattr(onnxruntime, "InferenceSession", cramped)
    with Scorer.load(device="cuda") as on_gpu:
        results = on_gpu.score(TEXTS * 200)
        assert on_gpu.network.budget < 32_768
    assert scores(results) == pytest.approx(scores(scorer.score(TEXTS)) * 200, abs=0.05)


@pytest.mark.gpu
def test_an_operator_with_no_cuda_kernel_stops_start_up(tmp_path):
    graph = '<ir_version: 10, opset_import: ["": 23]> g (float[N,N] x) => (float y) { y = Det(x) }'
    onnx.save(onnx.parser.parse_model(graph), tmp_path / "cuda.onnx")
    with pytest.raises(DeviceError, match="would run Det on the CPU"):
        Session(tmp_path / "cuda.onnx", "cuda")
