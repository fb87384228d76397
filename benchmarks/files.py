"""Audio files, made from samples."""

from pathlib import Path

import av
import numpy as np


def write_audio(
    path: Path,
    samples: np.ndarray,
    codec: str = "pcm_s16le",
    rate: int = 16_000,
    container: str | None = None,
) -> Path:
    """Encode 16 kHz samples of shape (samples,) or (channels, samples)."""
    samples = np.atleast_2d(samples).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(samples)]
    with av.open(str(path), "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout=layout)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", layout)
        frame.sample_rate = 16_000
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return path
