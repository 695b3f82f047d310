"""Which device torch computes on, and in what precision."""

import os

import torch

# On the CPU, torch and oneDNN each keep the kernels and buffers of the last 1,024 shapes. Batches
# of text rarely repeat a shape, so that costs gigabytes and saves no time.
os.environ.setdefault("LRU_CACHE_CAPACITY", "16")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")


def best_device() -> torch.device:
    """CUDA when present."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def token_budget(device: torch.device) -> int:
    """The tokens of one pass through a model."""
    return 65_536 if device.type == "cuda" else 2048


def mixed_precision(device: torch.device) -> torch.autocast:
    """bf16 where the hardware has it, which is several times faster."""
    if device.type == "cuda":
        enabled = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        enabled = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
