"""Each gate, with a bundle that is broken in just that way."""

import json
import shutil

import numpy as np
import onnx
import pytest
import torch
from click.testing import CliRunner
from onnx.helper import make_node
from safetensors.torch import load_file, save

from reviewlens import Scorer
from reviewlens.cli import main
from reviewlens.files.labelled import LabelledFiles
from reviewlens.modelkit.bundle import Bundle
from reviewlens.schemas.manifest import Calibration
from reviewlens.trainer import gates
from reviewlens.trainer.recipe import Gates
from reviewlens.trainer.validation import validate


@pytest.fixture
def bundle(tiny_bundle, tmp_path):
    return Bundle.open(shutil.copytree(tiny_bundle, tmp_path / "bundle"))


@pytest.fixture
def failures(tiny_data):
    def failed_gates(bundle, against=None):
        with Scorer(bundle) as scorer:
            validation = validate(scorer, LabelledFiles().corpus(tiny_data), against)
        return {gate.name for gate in validation.gates if not gate.passed}

    return failed_gates


def recalibrated(bundle, **changes):
    calibration = bundle.manifest.calibration | changes
    return Bundle(bundle.folder, bundle.manifest.model_copy(update={"calibration": calibration}))


def with_weights(bundle, change):
    path = bundle.folder / "weights.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
    change(weights)
    path.write_bytes(save(weights))
    return bundle


def with_nodes(bundle, output, nodes):
    """`nodes` turn `raw`, the graph's former `output`, into the new one."""
    model = onnx.load(bundle.folder / "cpu.onnx", load_external_data=False)
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = ["raw" if name == output else name for name in names]
    model.graph.node.extend(nodes)
    (bundle.folder / "cpu.onnx").write_bytes(model.SerializeToString())
    return bundle


def test_validate_passes_a_good_bundle_and_writes_its_report(tiny_bundle, tiny_data, tmp_path):
    arguments = [tiny_bundle, "--data", tiny_data, "--against", tiny_bundle]
    arguments += ["--report", tmp_path / "report.html"]
    result = CliRunner().invoke(main, ["validate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    names = {gate["name"] for gate in json.loads((tmp_path / "report.json").read_text())["gates"]}
    assert names == {"batch.score", "batch.rank"} | {
        f"{task}.{gate}"
        for task in ("usefulness", "complexity")
        for gate in ("shap", "calibration", "tfidf", "against")
    }


def test_scores_that_depend_on_the_batch_fail(bundle, failures):
    nodes = [
        make_node("Constant", [], ["rows"], value_ints=[0]),
        make_node("ReduceMean", ["raw", "rows"], ["mates"]),
        make_node("Sum", ["raw", "mates"], ["usefulness"]),
    ]
    assert {"batch.score", "batch.rank"} <= failures(with_nodes(bundle, "usefulness", nodes))


def test_timid_probabilities_fail(bundle, failures):
    timid = Calibration(scale=0.1, bias=[0, 0])
    assert failures(recalibrated(bundle, usefulness=timid)) == {"usefulness.calibration"}


def test_explanations_that_point_the_wrong_way_fail(bundle, failures):
    broken = with_nodes(bundle, "shares", [make_node("Neg", ["raw"], ["shares"])])
    assert failures(broken) == {"usefulness.shap", "complexity.shap"}


def test_a_bundle_worse_than_its_rivals_fails(bundle, failures, tiny_bundle):
    never_complex = recalibrated(bundle, complexity=Calibration(scale=1, bias=[0, 0, -100]))
    with Scorer.load(tiny_bundle) as rival:
        failed = failures(never_complex, rival)
    assert {"complexity.tfidf", "complexity.against"} <= failed
    assert not any(name.startswith("usefulness") for name in failed)


def test_a_graph_that_lost_its_weights_fails_the_export_and_precision_gates(bundle, tiny_data):
    test = LabelledFiles().corpus(tiny_data).test
    labels = np.array([example.labels["usefulness"] for example in test])

    def logits():
        with Scorer(bundle) as scorer:
            windows = [scorer.windowing.of_text(example.text)[0] for example in test]
            return scorer.network.run(windows).logits["usefulness"]

    def erase(weights):
        for tensor in weights.values():
            if tensor.dtype == torch.int8:
                tensor.zero_()

    good = logits()
    with_weights(bundle, erase)
    for graph, passes in ((good, True), (logits(), False)):
        assert gates.export_gate("usefulness", good, graph, Gates()).passed is passes
        predicted = good.argmax(axis=1), graph.argmax(axis=1)
        assert (
            gates.precision_gate("usefulness", "int8", labels, *predicted, Gates()).passed is passes
        )
        assert gates.kept_gate("usefulness", *predicted, Gates()).passed is passes
