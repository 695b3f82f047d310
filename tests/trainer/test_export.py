from collections import Counter

import numpy as np
import onnx
import pytest

from reviewlens.modelkit.bundle import STARTER, Bundle
from reviewlens.trainer.assembly import from_bundle
from tests.modelkit.cuda_kernels import without_kernel


@pytest.fixture(params=["tiny", "starter"])
def folder(request):
    return STARTER if request.param == "starter" else request.getfixturevalue("tiny_bundle")


def graph(folder, device):
    return onnx.load(folder / f"{device}.onnx", load_external_data=False).graph


def test_attention_is_fused_and_no_scale_comes_from_the_batch(folder):
    [spec] = Bundle.open(folder).manifest.architecture.transformers.values()
    layers = spec.config["num_hidden_layers"]
    operators = Counter(node.op_type for node in graph(folder, "cpu").node)
    assert operators["Attention"] == layers
    assert operators["MatMulIntegerToFloat"] == 6 * layers
    assert operators["QuantizeLinear"] == 4 * layers, "query, key and value share one"
    assert not any(name.startswith("DynamicQuantize") for name in operators)


def test_every_operator_of_the_fp16_graph_has_a_cuda_kernel(tiny_bundle):
    assert without_kernel(tiny_bundle / "cuda.onnx") == set()


def test_every_gru_knows_its_lengths(folder):
    grus = [node for node in graph(folder, "cpu").node if node.op_type == "GRU"]
    assert len(grus) == 2 and all(node.input[4] for node in grus)


def test_linear_weights_cannot_saturate_without_vnni(folder):
    loaded = onnx.load((folder / "cpu.onnx").resolve()).graph
    tensors = {tensor.name: tensor for tensor in loaded.initializer}
    codes = [
        tensors[node.input[1]] for node in loaded.node if node.op_type == "MatMulIntegerToFloat"
    ]
    assert max(np.abs(onnx.numpy_helper.to_array(tensor)).max() for tensor in codes) == 63


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_graph_holds_neither_weights_nor_paths(folder, device):
    assert max(len(tensor.raw_data) for tensor in graph(folder, device).initializer) <= 4096
    assert b".py" not in (folder / f"{device}.onnx").read_bytes()


def test_padding_does_not_reach_the_torch_model(tiny_bundle):
    model = from_bundle(Bundle.open(tiny_bundle))
    texts = "Setup is hard", "Great, and the battery lasts for two whole days"
    short, long = (model.windowing.of_text(text)[0] for text in texts)
    alone, padded = (model.eval()(model.inputs(batch)) for batch in ([short], [short, long]))
    for one, other in zip(alone, padded, strict=True):
        assert one[0].detach().numpy() == pytest.approx(other[0, :3].detach().numpy(), abs=1e-4)
