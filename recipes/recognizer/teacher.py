"""Step 2: what the student must give for each clean clip. A rerun skips finished shards.

The teacher is the whole `whisper-base` encoder. Its frames lose what they owe to their position,
are whitened by the statistics of all the speech, and are scaled to unit length.
"""

from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from tqdm import tqdm

from hf_phoneslu._support.threads import map_in_threads
from hf_phoneslu.recognizers.builtin.features import FRAME_SAMPLES
from hf_phoneslu.recognizers.builtin.recognizer import BuiltinRecognizer

from . import shards

WIDTH = 256
_FORMAT_1 = "165e8ec25ada"  # its evidence is the mean of layers 3 and 4, and of 5 and 6
_SAMPLE_EVERY = 25  # clips, for the statistics
_POSITIONS = 126  # the frames of the longest clip


class Teacher:
    def __init__(self) -> None:
        self._network = BuiltinRecognizer(_FORMAT_1).network

    def __call__(self, clip: np.ndarray) -> np.ndarray:
        """At the student's frame rate."""
        frames = self._network(np.pad(clip.astype(np.float32), (0, -len(clip) % FRAME_SAMPLES)))
        return (frames.evidence[::2] + frames.evidence[1::2]) / 2


def _whitening(teacher: Teacher, clips: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Clips are joined and cut anywhere, so that a position's mean holds no speech."""
    joined = np.concatenate([clips[i] for i in np.random.default_rng(0).permutation(len(clips))])
    size = _POSITIONS * FRAME_SAMPLES
    pieces = np.resize(joined, (max(len(joined) // size, 1), size))
    frames = np.stack(list(map_in_threads(teacher, pieces)))
    means = frames.mean(axis=0)
    # A position's mean rests on few frames, so only its main trends are trusted.
    trends = PCA(12, random_state=0).fit(means)
    means = trends.inverse_transform(trends.transform(means))
    pca = PCA(WIDTH, random_state=0).fit((frames - means).reshape(-1, frames.shape[-1]))
    return {"means": means, "projection": pca.components_.T / np.sqrt(pca.explained_variance_)}


def teach(work: Path) -> None:
    teacher = Teacher()
    sources = sorted((work / "speech").glob("*.npz"))
    if not (path := work / "whitening.npz").exists():
        clips = [clip for source in sources for clip in shards.read(source)[0][::_SAMPLE_EVERY]]
        np.savez(path, allow_pickle=False, **_whitening(teacher, clips))
    with np.load(path) as file:
        means, projection = file["means"], file["projection"]

    def targets(clip: np.ndarray) -> np.ndarray:
        frames = teacher(clip)
        white = (frames - means[: len(frames)]) @ projection
        return white / np.linalg.norm(white, axis=1, keepdims=True)

    for source in tqdm(sources):
        if not (target := work / "targets" / source.name).exists():
            shards.write(target, list(map_in_threads(targets, shards.read(source)[0])))
