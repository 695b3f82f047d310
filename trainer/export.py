"""Writing a quantized model as two ONNX graphs that share one copy of the weights."""

import hashlib
import json
import logging
from pathlib import Path

import onnx_ir
import torch
from huggingface_hub import split_torch_state_dict_into_shards
from onnxscript.optimizer import optimize_ir
from safetensors.torch import save

from reviewlens.modelkit.bundle import graph_file, tokenizer_file
from reviewlens.trainer.int8 import in_half_precision
from reviewlens.trainer.model import ReviewModel

_OPSET = 23  # The first with an Attention operator.
_SHARD_SIZE = "20MB"
# Shape inference reads small constants, and cannot when they lie in another file.
_INLINE_BYTES = 1024
_SAMPLES = ("one two three four five six seven", "eight", "nine ten")

# It warns of torchvision's absence at every export.
logging.getLogger("torch.onnx").setLevel(logging.ERROR)

# The SHA-256 of a tensor's bytes, and the file and offset at which they lie.
_Places = dict[bytes, tuple[str, int]]


def export(model: ReviewModel, folder: Path, *, cuda: bool) -> list[str]:
    """Write the tokenizers, the weights and the graphs, and return the files' names."""
    for name, tokenizer in model.tokenizers.items():
        tokenizer.save(str(folder / tokenizer_file(name)), pretty=False)
    shards = _write_weights(model, folder)
    places = {digest: place for name in shards for digest, place in _places(folder / name).items()}
    graphs = {graph_file("cpu"): model}
    if cuda:
        graphs[graph_file("cuda")] = in_half_precision(model)
    for name, network in graphs.items():
        _write_graph(network, folder / name, places)
    return [*map(tokenizer_file, model.tokenizers), *shards, *graphs]


def _write_weights(model: ReviewModel, folder: Path) -> list[str]:
    """As safetensors, so that torch finds by name what the graphs find by offset."""
    state = model.state_dict()
    shards = split_torch_state_dict_into_shards(
        state, filename_pattern="weights{suffix}.safetensors", max_shard_size=_SHARD_SIZE
    ).filename_to_tensors
    for name, keys in shards.items():
        (folder / name).write_bytes(save({key: state[key].contiguous() for key in keys}))
    return list(shards)


def _places(shard: Path) -> _Places:
    content = memoryview(shard.read_bytes())
    body = 8 + int.from_bytes(content[:8], "little")
    spans = [entry["data_offsets"] for entry in json.loads(bytes(content[8:body])).values()]
    return {
        hashlib.sha256(content[body + start : body + end]).digest(): (shard.name, body + start)
        for start, end in spans
    }


def _write_graph(model: ReviewModel, path: Path, places: _Places) -> None:
    inputs = model.inputs([model.windowing.of_text(text)[0] for text in _SAMPLES])
    free = torch.export.Dim.DYNAMIC
    program = torch.onnx.export(
        model.eval(),
        kwargs={"inputs": inputs},
        input_names=list(inputs),
        output_names=[*model.outputs, "shares"],
        dynamic_shapes={"inputs": {name: {0: free, 1: free} for name in inputs}},
        opset_version=_OPSET,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    optimize_ir(program.model, should_fold=_unless_weights)
    graph = program.model.graph
    for value in graph.initializers.values():
        tensor = value.const_value
        if tensor is None or tensor.nbytes <= _INLINE_BYTES:
            continue
        if place := places.get(hashlib.sha256(tensor.tobytes()).digest()):
            shape = onnx_ir.Shape(tensor.shape.numpy())
            value.const_value = onnx_ir.ExternalTensor(
                *place, tensor.nbytes, tensor.dtype, shape=shape, name=str(value.name)
            )
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    for part in (graph, *graph, *graph.inputs, *graph.initializers.values()):
        part.metadata_props.clear()
    onnx_ir.save(program.model, path)


def _unless_weights(node: onnx_ir.Node) -> bool | None:
    """Folding a weight would store it again. ONNX Runtime does that folding at load."""
    constants = (value.const_value for value in node.inputs if value is not None)
    return False if any(c is not None and c.nbytes > _INLINE_BYTES for c in constants) else None
