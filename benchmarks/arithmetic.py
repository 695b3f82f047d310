"""The arithmetic that reviews need, and how fast this CPU can do it at best."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
from joblib import cpu_count
from safetensors import safe_open

from reviewlens.modelkit.bundle import Bundle
from reviewlens.modelkit.windows import Windowing

# Large enough for the kernel to reach its peak.
_SIDE = 1024
_PRODUCTS_PER_CORE = 200


def useful_operations(bundle: Bundle, texts: Sequence[str]) -> int:
    """Multiplications and additions in the matrix products for `texts`, with no padding."""
    architecture, matrices = bundle.manifest.architecture, _matrices(bundle)
    windowing = Windowing(architecture, bundle.tokenizers())
    windows = [window for text in texts for window in windowing.of_text(text)]

    def under(prefix: str) -> list[list[int]]:
        return [shape for name, shape in matrices.items() if name.startswith(prefix)]

    def weights(prefix: str) -> int:
        return sum(map(math.prod, under(prefix)))

    words = sum(map(len, windows))
    positions = dict.fromkeys(architecture.encoders, words)
    products = words * weights("explainer.")
    for place, name in enumerate(architecture.transformers):
        sizes = [sum(len(piece.tokens[place]) for piece in window) + 2 for window in windows]
        positions[name] = sum(sizes)
        # Each layer has six matrices, and attends with two products over every pair of tokens.
        layers, width = len(under(f"encoders.{name}.")) // 6, min(under(f"encoders.{name}.")[0])
        products += positions[name] * weights(f"encoders.{name}.")
        products += sum(size**2 for size in sizes) * 2 * layers * width
    for task, head in architecture.heads.items():
        products += positions[head.encoders[0]] * weights(f"heads.{task}.recurrent.")
    return 2 * products


def int8_operations_a_second() -> float:
    """ONNX Runtime's rate on nothing but large INT8 products, one to each core."""
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 23]>'
        "product (uint8[M, K] a) => (int32[M, N] c) { c = MatMulInteger(a, b) }"
    )
    square = np.random.default_rng(0).integers(64, size=(_SIDE, _SIDE), dtype=np.uint8)
    model.graph.initializer.append(onnx.numpy_helper.from_array(square.astype(np.int8), "b"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )

    def multiply(_: int) -> None:
        session.run(None, {"a": square})

    count, start = _PRODUCTS_PER_CORE * cpu_count(), time.perf_counter()
    with ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(multiply, range(count)))
    return count * 2 * _SIDE**3 / (time.perf_counter() - start)


def _matrices(bundle: Bundle) -> dict[str, list[int]]:
    """The shape of each weight that is multiplied, and not looked up."""
    shapes = {}
    for name in bundle.manifest.checksums:
        if name.endswith(".safetensors"):
            shard = safe_open(bundle.folder / name, "numpy")
            shapes |= {key: shard.get_slice(key).get_shape() for key in shard.offset_keys()}
    return {
        key: shape
        for key, shape in shapes.items()
        if len(shape) == 2 and not key.endswith((".rows", ".scale"))
    }
