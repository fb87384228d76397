"""Where networks run, and in what precision."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch

_THREAD_SETTING = threading.Lock()


@contextmanager
def one_thread() -> Iterator[None]:
    """For work too small to share: torch's other threads would spin on, against the next clip."""
    import torch

    with _THREAD_SETTING:
        usual = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(usual)


def gpu(chosen: Any = None) -> "torch.device | None":
    """None for the CPU. Where that is plain, torch is spared its second of loading."""
    if str(chosen) == "cpu" or (chosen is None and version("torch").endswith("+cpu")):
        return None
    device = best_device(chosen)
    return None if device.type == "cpu" else device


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
