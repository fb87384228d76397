"""The peer: a linear SVM on the mean and maximum of the Whisper encoder's last layer."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from hf_phoneslu.recognizers.builtin.whisper import pad_mels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.audio.speech import speech_span
from hf_phoneslu.recognizers.builtin.encoder import Encoder
from hf_phoneslu.recognizers.builtin.features import log_mel
from hf_phoneslu.recognizers.builtin.whisper_base import normalized

Clips = Sequence[tuple[str, str]]  # each clip's path and label


@functools.cache
def _encoder() -> Encoder:
    return Encoder([[5]])


@functools.cache
@torch.inference_mode()
def _features(path: str) -> np.ndarray:
    encoder = _encoder()
    samples = load_audio(path)
    # Trimmed and levelled as for our model, so that the peer has the same advantage.
    frames = encoder(*pad_mels([log_mel(normalized(samples[speech_span(samples)]))]))[0]
    frames = encoder.whisper.layer_norm(frames)
    return torch.cat([frames.mean(dim=0), frames.amax(dim=0)]).numpy()


def probe_accuracy(train: Clips, test: Clips) -> float:
    probe = make_pipeline(StandardScaler(), LinearSVC(C=3, max_iter=5000, random_state=0))
    probe.fit([_features(path) for path, _ in train], [label for _, label in train])
    return probe.score([_features(path) for path, _ in test], [label for _, label in test])
