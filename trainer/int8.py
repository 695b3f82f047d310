"""INT8 weights with activation scales fixed in advance.

A scale taken from the batch would make a review's score depend on its batch mates, and a scale
for each row costs a third more time.
"""

import copy
from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from reviewlens.modelkit.windows import Window
from reviewlens.trainer.model import ReviewModel

# Seven bits: x86 without VNNI saturates when it adds products of eight-bit weights.
_LINEAR_LIMIT = 63
_EMBEDDING_LIMIT = 127
# Evening out an input's channels costs a pass over it, so only outliers this large earn one.
_OUTLIER_RATIO = 4.0
# Looking up a scale would take as long as looking up a row this narrow.
_NARROW_ROW = 64


class Int8Linear(nn.Module):
    """A linear layer that multiplies in integers, or in fp16 when its input is fp16."""

    codes: Tensor
    scale: Tensor
    smoothing: Tensor
    bias: Tensor

    def __init__(self, linear: nn.Linear, low: Tensor, high: Tensor) -> None:
        """`low` and `high` bound each channel of the input."""
        super().__init__()
        reach = torch.maximum(-low, high).clamp(min=1e-6)
        self.smoothed = bool(reach.max() > _OUTLIER_RATIO * reach.median())
        # Part of an outlier's size moves from the input into the weights (SmoothQuant).
        smoothing = (reach / reach.median()).clamp(min=1) ** (0.5 if self.smoothed else 0)
        least = min(0.0, float((low / smoothing).min()))
        self.step = max(float((high / smoothing).max()) - least, 1e-6) / 255
        self.zero = round(-least / self.step)
        codes, scale = _rounded(linear.weight.detach() * smoothing, _LINEAR_LIMIT)
        self.register_buffer("codes", codes.T.contiguous())
        self.register_buffer("scale", scale.flatten())
        self.register_buffer("smoothing", 1 / smoothing)
        self.register_buffer("bias", linear.bias.detach().clone())

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.dtype == torch.float16:
            weight = _weight(self.codes, self.scale, self.smoothing)
            return inputs @ weight.half() + self.bias.half()
        if self.smoothed:
            inputs = inputs * self.smoothing
        if not torch.onnx.is_in_onnx_export():
            levels = (inputs / self.step).round().clamp(-self.zero, 255 - self.zero)
            return levels @ self.codes.float() * (self.step * self.scale) + self.bias
        step, zero = torch.tensor(self.step), torch.tensor(self.zero, dtype=torch.uint8)
        levels = torch.onnx.ops.symbolic(
            "QuantizeLinear", [inputs, step, zero], dtype=torch.uint8, shape=inputs.shape
        )
        return torch.onnx.ops.symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            [levels, self.codes, step, self.scale, zero, None, self.bias],
            dtype=torch.float32,
            shape=(*inputs.shape[:-1], self.codes.shape[1]),
            version=1,
        )


class Int8Embedding(nn.Module):
    """An embedding table with a scale for each row, or one for all if they are narrow."""

    rows: Tensor
    scale: Tensor

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.dtype = torch.float32
        self.narrow = embedding.embedding_dim < _NARROW_ROW
        weight = embedding.weight.detach()
        rows, scale = _rounded(weight.reshape(1, -1) if self.narrow else weight, _EMBEDDING_LIMIT)
        self.register_buffer("rows", rows.reshape(weight.shape))
        self.register_buffer("scale", scale)

    def forward(self, ids: Tensor) -> Tensor:
        scale = self.scale if self.narrow else nn.functional.embedding(ids, self.scale)
        return (nn.functional.embedding(ids, self.rows).float() * scale).to(self.dtype)


def quantized(model: ReviewModel, windows: Sequence[Window]) -> ReviewModel:
    """A copy with INT8 encoders, scaled for inputs like `windows`. The small heads stay floats."""
    model = copy.deepcopy(model).eval()
    bounds = _input_bounds(model, windows)
    for name, module in list(model.encoders.named_modules()):
        if isinstance(module, nn.Linear):
            model.encoders.set_submodule(name, Int8Linear(module, *bounds[name]))
        elif isinstance(module, nn.Embedding):
            model.encoders.set_submodule(name, Int8Embedding(module))
    return model


def in_half_precision(model: ReviewModel) -> ReviewModel:
    """A copy of a quantized model whose transformers compute in fp16, from the same weights."""
    model = copy.deepcopy(model)
    for name in model.architecture.transformers:
        for module in model.encoders[name].modules():
            if isinstance(module, Int8Embedding):
                module.dtype = torch.float16
            elif isinstance(module, nn.LayerNorm):
                module.half()
    return model


def dequantized(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The state of a float model, from that of a quantized one."""
    state = dict(stored)
    for key in stored:
        owner, _, name = key.rpartition(".")
        if name == "codes":
            parts = (state.pop(f"{owner}.{part}") for part in ("codes", "scale", "smoothing"))
            state[f"{owner}.weight"] = _weight(*parts).T
        elif name == "rows":
            state[f"{owner}.weight"] = state.pop(key) * state.pop(f"{owner}.scale")
    return state


def _weight(codes: Tensor, scale: Tensor, smoothing: Tensor) -> Tensor:
    return codes.float() * scale * smoothing[:, None]


def _rounded(weight: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    scale = weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / limit
    return (weight / scale).round().to(torch.int8), scale


def _input_bounds(
    model: ReviewModel, windows: Sequence[Window]
) -> dict[str, tuple[Tensor, Tensor]]:
    bounds: dict[str, tuple[Tensor, Tensor]] = {}

    def watch(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        low, high = inputs[0].flatten(0, -2).aminmax(dim=0)
        least, most = bounds.get(name, (low, high))
        bounds[name] = torch.minimum(least, low), torch.maximum(most, high)

    for name, module in model.encoders.named_modules():
        if isinstance(module, nn.Linear):
            module.register_forward_pre_hook(partial(watch, name))
    model.logits(windows)
    return bounds
