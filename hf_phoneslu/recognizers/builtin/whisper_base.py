"""The network of format 1: the frozen `whisper-base` encoder, under a head for phones."""

import json
from collections.abc import Iterator

import numpy as np

from ..._support.onnx_session import Session
from ...audio.cutting import quiet_cut
from ...audio.decoding import SAMPLE_RATE, Samples
from ...audio.speech import speech_span
from .encoder import Frames
from .features import WINDOW, log_mel

_FRAME_SAMPLES = 320
# The head was trained on clips of up to about this length.
_CHUNK_FRAMES = 500


class WhisperBase:
    frame_seconds = _FRAME_SAMPLES / SAMPLE_RATE

    def __init__(self, graph: bytes) -> None:
        self._session = Session(graph)
        config = json.loads(self._session.metadata["config"])
        self.phones: list[str] = config["phones"]
        self.width: int = config["inputs"]

    def __call__(self, samples: Samples) -> Frames:
        posteriors, evidence = self._session({"mel": whisper_features(normalized(samples))[None]})
        return Frames(posteriors[0], evidence[0])

    @staticmethod
    def spans(samples: Samples) -> Iterator[slice]:
        """The stretches to encode. A long clip is cut where it is quietest."""
        whole, size = speech_span(samples), _CHUNK_FRAMES * _FRAME_SAMPLES
        start, stop = whole.start, whole.stop
        if 0 < stop - start <= size:
            yield whole
            return
        while start < stop:
            end = stop
            if stop - start > size:
                end = start + quiet_cut(samples[start:], size, _FRAME_SAMPLES)
            span = speech_span(samples[start:end])
            if span.stop:
                yield slice(start + span.start, start + span.stop)
            start = end


def normalized(samples: Samples) -> Samples:
    """The same sound at one level, since Whisper's features depend on it."""
    centred = samples - samples.mean()
    return centred * (0.5 / max(float(np.abs(centred).max()), 1e-20))


def whisper_features(samples: Samples) -> np.ndarray:
    """Two rows for each frame, at the clip's true length."""
    padded = np.pad(samples, WINDOW // 2, mode="reflect")
    log = log_mel(padded, remove_offset=False)[: len(samples) // _FRAME_SAMPLES * 2]
    return (np.maximum(log, max(log.max() - 8, -10)) + 4) / 4
