"""The way from the mouth to the file: a room, a microphone, a telephone line, a lossy codec."""

import io

import av
import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples, load_audio

from .noise import coloured

# Each codec's container, and its least and greatest bits per second.
_CODECS = {"libopus": ("ogg", 7000, 24_000), "libmp3lame": ("mp3", 12_000, 32_000)}


def room(rng: Generator, sound: Samples) -> Samples:
    time = np.arange(int(rng.uniform(0.1, 0.8) * SAMPLE_RATE))
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / len(time))
    response[: rng.integers(30, 200)] = 0
    response *= 10 ** (-rng.uniform(-5, 14) / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(sound, response.astype(np.float32))[: len(sound)]


def _band(sound: Samples, low: float, high: float) -> Samples:
    size = fft.next_fast_len(len(sound) + 512, real=True)
    hertz = fft.rfftfreq(size, 1 / SAMPLE_RATE)
    gain = 1 / (1 + (hertz / high) ** 80) / (1 + (low / (hertz + 1)) ** 4)
    return fft.irfft(fft.rfft(sound, size) * gain.astype(np.float32), size)[: len(sound)]


def _encoded(rng: Generator, sound: Samples) -> Samples:
    codec = str(rng.choice(list(_CODECS)))
    container, least, most = _CODECS[codec]
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, SAMPLE_RATE, {"compression_level": "5"}, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = int(rng.integers(least, most))
        frame = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate = SAMPLE_RATE
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return np.pad(load_audio(file.getvalue()), (0, len(sound)))[: len(sound)]


def recorded(rng: Generator, sound: Samples) -> Samples:
    sound = coloured(rng, sound, rng.uniform(0, 6))
    if rng.random() < 0.3:
        high = rng.uniform(3300, 4000) if rng.random() < 0.7 else rng.uniform(4000, 7000)
        sound = _band(sound, rng.choice([1, 1, 150, 300]), high)
    sound = sound * (0.7 / max(np.abs(sound).max(), 1e-9))
    if rng.random() < 0.06:
        sound = np.tanh(sound * rng.uniform(1, 6)) * 0.7
    if rng.random() < 0.04:  # 8 bits of mu-law
        levels = np.round(np.log1p(255 * np.abs(sound)) / np.log(256) * 127) / 127
        sound = np.sign(sound) * (256**levels - 1) / 255
    return _encoded(rng, sound) if rng.random() < 0.1 else sound.astype(np.float32)
