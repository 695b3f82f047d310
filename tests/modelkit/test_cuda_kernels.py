import onnx
import pytest

from reviewlens.modelkit.bundle import STARTER
from tests.modelkit.cuda_kernels import without_kernel


def test_every_node_of_the_fp16_graph_has_a_cuda_kernel():
    assert without_kernel(STARTER / "cuda.onnx") == set()


def test_the_int8_graph_is_not_for_cuda():
    missing = without_kernel(STARTER / "cpu.onnx")
    assert any(node.startswith("MatMulIntegerToFloat(") for node in missing)


@pytest.mark.parametrize(
    ("opset", "element", "missing"),
    [
        (23, "int64", set()),
        (23, "int32", {"Clip(int32)"}),
        (12, "int64", {"Clip(int64)"}),
    ],
)
def test_a_kernel_counts_only_for_the_types_and_versions_in_the_table(
    tmp_path, opset, element, missing
):
    header = f'<ir_version: 10, opset_import: ["": {opset}]>'
    graph = f"g ({element}[N] x) => ({element}[N] y) {{ y = Clip(x) }}"
    onnx.save(onnx.parser.parse_model(header + graph), tmp_path / "graph.onnx")
    assert without_kernel(tmp_path / "graph.onnx") == missing
