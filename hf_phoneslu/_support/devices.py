"""Where networks run, and in what precision."""

import functools
import logging
from typing import TYPE_CHECKING, Any

from ..errors import PhonesluError

if TYPE_CHECKING:
    import torch

logger = logging.getLogger(__name__)


def best_device(chosen: Any = None) -> "torch.device":
    import torch

    if chosen is not None:
        if cause := _fault(torch.device(chosen)):
            raise PhonesluError(f"{chosen}: cannot be used ({cause})")
        return torch.device(chosen)
    return _working(torch.accelerator.current_accelerator(check_available=True))


@functools.cache
def _working(gpu: "torch.device | None") -> "torch.device":
    import torch

    if gpu and (cause := _fault(gpu)):
        logger.warning("%s: cannot be used (%s), so the CPU does the work", gpu, cause)
        return torch.device("cpu")
    return gpu or torch.device("cpu")


def _fault(device: "torch.device") -> str | None:
    """A GPU that is too old for this torch, or virtual, is "available" until it has work to do."""
    import torch

    try:
        square = torch.ones(2, 2, device=device)
        (square @ square).sum().item()
    except (RuntimeError, AssertionError) as error:  # torch asserts that it was built for it
        return str(error).strip().partition("\n")[0]
    return None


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
