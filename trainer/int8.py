"""INT8 weights with activation scales fixed in advance.

A scale taken from the batch would make a review's score depend on its batch mates, and a scale
for each row costs a third more time.
"""

import copy
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from reviewlens.modelkit.windows import Window
from reviewlens.trainer.model import ReviewModel
from reviewlens.trainer.rounding import rounded_together

# Seven bits: x86 without VNNI saturates when it adds products of eight-bit weights.
_LINEAR_LIMIT = 63
_EMBEDDING_LIMIT = 127
# Evening out an input's channels costs a pass over it, so only outliers this large earn one.
_OUTLIER_RATIO = 4.0
_MOVED_TO_WEIGHTS = 0.7
# Looking up a scale would take as long as looking up a row this narrow.
_NARROW_ROW = 64


class InputWatch:
    """A hook that notes the range and the second moments of a linear layer's inputs."""

    def __init__(self, linear: nn.Linear) -> None:
        self.low, self.high = torch.zeros(2, linear.in_features)
        self.moments = torch.zeros(linear.in_features, linear.in_features)
        linear.register_forward_pre_hook(self._note)

    def _note(self, _: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = inputs[0].flatten(0, -2)
        self.low, self.high = self.low.minimum(rows.amin(0)), self.high.maximum(rows.amax(0))
        # NumPy sees that the product is symmetric, and computes half of it.
        values = rows.numpy()
        self.moments += torch.from_numpy(values.T @ values)


class Int8Linear(nn.Module):
    """A linear layer that multiplies in integers, or in fp16 when its input is fp16."""

    codes: Tensor
    scale: Tensor
    smoothing: Tensor
    bias: Tensor

    def __init__(self, linear: nn.Linear, seen: InputWatch) -> None:
        super().__init__()
        low, high = seen.low, seen.high
        reach = torch.maximum(-low, high).clamp(min=1e-6)
        self.smoothed = bool(reach.max() > _OUTLIER_RATIO * reach.median())
        # Part of an outlier's size moves from the input into the weights (SmoothQuant).
        smoothing = (reach / reach.median()).clamp(min=1) ** (_MOVED_TO_WEIGHTS * self.smoothed)
        least = float((low / smoothing).min())
        self.step = max(float((high / smoothing).max()) - least, 1e-6) / 255
        self.zero = round(-least / self.step)
        weight = linear.weight.detach() * smoothing
        scale = _scales(weight, _LINEAR_LIMIT)
        moments = seen.moments / smoothing.outer(smoothing)
        codes = rounded_together((weight / scale).T.numpy(), moments.numpy(), _LINEAR_LIMIT)
        self.register_buffer("codes", torch.from_numpy(codes))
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
        scale = _scales(weight.reshape(1, -1) if self.narrow else weight, _EMBEDDING_LIMIT)
        self.register_buffer("rows", (weight / scale).round().to(torch.int8))
        self.register_buffer("scale", scale)

    def forward(self, ids: Tensor) -> Tensor:
        scale = self.scale if self.narrow else nn.functional.embedding(ids, self.scale)
        return (nn.functional.embedding(ids, self.rows).float() * scale).to(self.dtype)


def quantized(model: ReviewModel, windows: Sequence[Window]) -> ReviewModel:
    """A copy with INT8 encoders, scaled for inputs like `windows`. The small heads stay floats."""
    model = copy.deepcopy(model).eval()
    modules = dict(model.encoders.named_modules())
    seen = {name: InputWatch(m) for name, m in modules.items() if isinstance(m, nn.Linear)}
    model.logits(windows)
    for name, module in modules.items():
        if isinstance(module, nn.Linear):
            model.encoders.set_submodule(name, Int8Linear(module, seen[name]))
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


def _scales(weight: Tensor, limit: int) -> Tensor:
    return weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / limit
