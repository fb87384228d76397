"""Where networks run, and in what precision."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch


def best_device(chosen: Any = None) -> "torch.device":
    import torch

    if chosen is not None:
        return torch.device(chosen)
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fastest_dtype(device: "torch.device") -> "torch.dtype":
    """16 bits only where the hardware has them: emulated, they are slower than float32."""
    import torch

    if device.type == "cuda":
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.bfloat16
        return (
            torch.float16 if torch.cuda.get_device_capability(device) >= (7, 0) else torch.float32
        )
    if device.type == "mps":
        return torch.float16
    cpu = torch.cpu.get_capabilities()
    native = device.type == "cpu" and any(cpu.get(x) for x in ("avx512_bf16", "amx_bf16", "bf16"))
    # oneDNN does the work, and may be missing or told to leave those instructions alone.
    usable = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if native and usable else torch.float32
