"""A graph's nodes against the table of CUDA kernels in `cuda_kernels.toml`."""

import tomllib
from itertools import chain, repeat
from pathlib import Path

import onnx

_KERNELS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_TABLED_TYPES = "bool float float16 int8 int32 int64"


def without_kernel(path: Path) -> set[str]:
    """The nodes for which the table has no kernel, each like `Where(bool, bool, bool)`."""
    model = onnx.shape_inference.infer_shapes(onnx.load(path, load_external_data=False))
    [opset] = (entry.version for entry in model.opset_import if not entry.domain)
    types = _element_types(model.graph)
    return {
        f"{node.op_type}({', '.join(types[name] for name in node.input if name)})"
        for node in model.graph.node
        # ONNX Runtime turns a Constant into an initializer at load.
        if node.op_type != "Constant" and not _has_kernel(node, opset, types)
    }


def _element_types(graph: onnx.GraphProto) -> dict[str, str]:
    values = (*graph.input, *graph.value_info, *graph.output)
    codes = {value.name: value.type.tensor_type.elem_type for value in values}
    codes |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    return {name: onnx.TensorProto.DataType.Name(code).lower() for name, code in codes.items()}


def _has_kernel(node: onnx.NodeProto, opset: int, types: dict[str, str]) -> bool:
    if node.domain or node.op_type not in _KERNELS:
        return False
    kernel, schema = _KERNELS[node.op_type], onnx.defs.get_schema(node.op_type, opset)
    return kernel["opsets"][0] <= schema.since_version <= kernel["opsets"][-1] and all(
        types[name] in kernel.get(parameter.type_str, _TABLED_TYPES).split()
        for names, parameters in ((node.input, schema.inputs), (node.output, schema.outputs))
        # The last parameter may be variadic, as Concat's is.
        for name, parameter in zip(names, chain(parameters, repeat(parameters[-1])), strict=False)
        if name
    )
