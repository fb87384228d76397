"""Arrays in safetensors files."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

_TYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8", "BOOL": "?"}


def read_safetensors(content: bytes) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The arrays and the metadata. Exports are promised to open without that library."""
    start = 8 + int.from_bytes(content[:8], "little")
    header, body = json.loads(content[8:start]), memoryview(content)[start:]
    metadata = header.pop("__metadata__", {})
    arrays = {
        name: np.frombuffer(body[slice(*x["data_offsets"])], _TYPES[x["dtype"]]).reshape(x["shape"])
        for name, x in header.items()
    }
    return arrays, metadata


def write_safetensors(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    from safetensors.numpy import save

    kinds = {k: np.float32 if v.dtype.kind == "f" else None for k, v in arrays.items()}
    path.write_bytes(save({k: np.asarray(v, kinds[k], order="C") for k, v in arrays.items()}))
