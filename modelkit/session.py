"""Opening a graph on the device that was asked for, and never on another."""

from pathlib import Path

import onnxruntime

from reviewlens.modelkit.bundle import Device
from reviewlens.schemas.errors import ReviewlensError

_PROVIDERS: dict[Device, str] = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


class DeviceError(ReviewlensError):
    """The device cannot run the graph."""


def open_session(graph: Path, device: Device) -> onnxruntime.InferenceSession:
    """A session that computes on its caller's thread; several threads may call it at once."""
    if device not in _PROVIDERS:
        raise DeviceError(f"unknown device {device!r}: use 'cpu' or 'cuda'")
    options = onnxruntime.SessionOptions()
    # One batch to a core beats every core on one batch, and no thread spins while it waits.
    options.intra_op_num_threads = 1
    # Shapes rarely repeat, so a memory plan for each one would only pile up.
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    if device == "cuda":
        onnxruntime.preload_dlls()
    try:
        session = onnxruntime.InferenceSession(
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
    if session.get_providers()[0] != _PROVIDERS[device]:
        raise DeviceError(
            "CUDA did not load: it needs an NVIDIA GPU, its driver and the libraries that "
            'pip install ".[gpu]" brings; or use --device cpu'
        )
    return session
