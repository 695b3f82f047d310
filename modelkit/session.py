"""A graph on the device that was asked for, and never on another."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from reviewlens.modelkit.bundle import Device
from reviewlens.modelkit.feeds import Feed
from reviewlens.schemas.errors import ReviewlensError

_PROVIDERS: dict[Device, str] = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
# By design, ONNX Runtime keeps on the CPU what is computed from shapes and small constants.
_INDEX_OPERATORS = frozenset(
    {"Add", "Clip", "Div", "Max", "Mod", "Mul", "Range", "ReduceSum", "Sub"}
    | {"Cast", "Equal", "Greater", "Not", "Where"}
    | {"Concat", "Expand", "Gather", "GatherElements", "Reshape", "Slice", "Squeeze", "Unsqueeze"}
)
# ONNX Runtime has no class for this error, so it is known by the words of its allocators.
_NO_MEMORY = ("Failed to allocate memory", "Available memory of", "out of memory", "ALLOC_FAILED")


class DeviceError(ReviewlensError):
    """The device cannot run the graph."""


class OutOfMemoryError(DeviceError):
    """The device has no room for a batch."""


class Session:
    """Computes on its caller's thread. Several threads may call it at once."""

    def __init__(self, graph: Path, device: Device) -> None:
        if device not in _PROVIDERS:
            raise DeviceError(f"unknown device {device!r}: use 'cpu' or 'cuda'")
        self._device = device
        self._session = _open(graph, device)
        self._outputs = [output.name for output in self._session.get_outputs()]
        if device == "cuda":
            self._check_placement(graph)

    def run(self, feed: Feed) -> dict[str, NDArray[np.float32]]:
        """Every output of the graph."""
        try:
            arrays = self._bound(feed) if self._device == "cuda" else self._session.run(None, feed)
        except Exception as error:
            if any(words in str(error) for words in _NO_MEMORY):
                raise OutOfMemoryError(f"the {self._device} device is out of memory") from error
            raise
        return dict(zip(self._outputs, arrays, strict=True))

    def _bound(self, feed: Feed) -> list[NDArray[np.float32]]:
        binding = self._session.io_binding()
        for name, array in feed.items():
            binding.bind_cpu_input(name, array)
        for name in self._outputs:
            binding.bind_output(name, "cuda")
        self._session.run_with_iobinding(binding)
        return list(binding.copy_outputs_to_cpu())

    def _check_placement(self, graph: Path) -> None:
        if self._session.get_providers()[0] != _PROVIDERS["cuda"]:
            raise DeviceError(
                "CUDA did not load: it needs an NVIDIA GPU, its driver and the libraries that "
                'pip install ".[gpu]" brings; or use --device cpu'
            )
        on_cpu = {
            node.op_type
            for part in self._session.get_provider_graph_assignment_info()
            if part.ep_name == _PROVIDERS["cpu"]
            for node in part.get_nodes()
        }
        if misplaced := sorted(on_cpu - _INDEX_OPERATORS):
            raise DeviceError(
                f"{graph.name} would run {', '.join(misplaced)} on the CPU, for want of a CUDA "
                "kernel; upgrade onnxruntime-gpu, or use --device cpu"
            )


def _open(graph: Path, device: Device) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One batch to a core beats every core on one batch, and no thread spins while it waits.
    options.intra_op_num_threads = 1
    # Shapes rarely repeat, so a memory plan for each one would only pile up.
    options.enable_mem_pattern = False
    # On the CPU, the block freed last is still in cache, and the one that the plan names is not.
    options.enable_mem_reuse = device != "cpu"
    options.log_severity_level = 3
    if device == "cuda":
        onnxruntime.preload_dlls()
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    try:
        return onnxruntime.InferenceSession(
            graph,
            options,
            providers=[_PROVIDERS[device]],
            enable_fallback=False,
            # On the CPU the fused kernel is slower than the two that it replaces.
            disabled_optimizers=["SkipLayerNormFusion"] if device == "cpu" else [],
        )
    except Exception as error:  # ONNX Runtime's errors share no base class.
        cause = " ".join(str(error).split())
        raise DeviceError(f"{graph.name} cannot run on {device}: {cause}") from error
