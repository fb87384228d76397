"""What a frame says beside its phones.

The recogniser learnt to give zeros for all but the nearest talker. So a frame's length tells
whether that talker is speaking, even in babble, and its direction tells the sound.
"""

import numpy as np

# Between the lengths in noise and in speech, on the benchmarks' train splits.
_NOISE, _SPEECH = 0.2, 0.45
CLEAR = 0.62  # the usual length in clean speech


def lengths(frames: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(frames, frames))


def activity(frames: np.ndarray) -> np.ndarray:
    """For each frame, from 0 for no speech to 1."""
    return ((lengths(frames) - _NOISE) / (_SPEECH - _NOISE)).clip(0, 1)


def sounds(frames: np.ndarray) -> np.ndarray:
    """Each frame's direction, as long as its activity."""
    frames = frames.astype(np.float32)
    return frames * (activity(frames) / np.maximum(lengths(frames), _NOISE))[:, None]


def runs(active: np.ndarray, pause: int) -> list[slice]:
    """The stretches of speech, between pauses of at least this many frames."""
    speech = np.flatnonzero(active > 0.5)
    groups = np.split(speech, np.flatnonzero(np.diff(speech) > pause) + 1)
    return [slice(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]
