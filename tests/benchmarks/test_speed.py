import json

import pytest
from click.testing import CliRunner

from benchmarks import plot
from benchmarks.arithmetic import useful_operations
from benchmarks.processes import time_score
from benchmarks.targets import verdict
from reviewlens.modelkit.bundle import Bundle


def test_useful_arithmetic_is_what_torch_counts_for_a_lone_window():
    from torch.utils.flop_counter import FlopCounterMode

    from reviewlens.trainer.assembly import from_bundle

    bundle, text = Bundle.open("starter"), "The strap is stiff, and setup took three hours."
    model = from_bundle(bundle).eval()
    with FlopCounterMode(display=False) as counter:
        model(model.inputs(model.windowing.of_text(text)))
    assert useful_operations(bundle, [text]) == pytest.approx(counter.get_total_flops(), rel=0.01)


def test_a_figure_on_the_wrong_side_of_its_target_is_marked():
    assert verdict("Kafka to Kafka / faster peer", 1.99) == "at least 2: MISSED"
    assert verdict("Kafka to Kafka / faster peer", 2.01) == "at least 2: met"
    assert verdict("serve exactly-once: ready, s", 2.01) == "at most 2: MISSED"
    assert verdict("Scorer.score: reviews/s", 1) == ""


def test_a_score_command_that_fails_gives_no_figure():
    with pytest.raises(SystemExit, match="score failed"):
        time_score(["Fine."], 1000, "--bundle=./nowhere")


def test_the_plot_is_drawn_only_from_a_run_with_peers(tmp_path):
    def draw(names):
        (run := tmp_path / "run.json").write_text(
            json.dumps({f"{name}: reviews/s": [9, 10, 12] for name in names})
        )
        return CliRunner().invoke(plot.main, [str(run), str(tmp_path / "run.png")])

    ours = ["serve at-least-once", "Scorer.score"]
    assert "lacks openvino unsorted" in draw(ours).output
    peers = [
        f"{e} {order}" for e in ("openvino", "onnxruntime") for order in ("sorted", "unsorted")
    ]
    assert draw(ours + peers).exit_code == 0
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")
