"""Other ways to find commands in a stream. Each gives every match, with its score."""

import tempfile
from collections.abc import Callable, Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import TypeAlias

import numpy as np
from pocketsphinx import Decoder

from hf_phoneslu._support.onnx_session import Session
from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples, load_audio
from hf_phoneslu.audio.speech import speech_span

from .sets import Rows
from .streams import Said

Spot: TypeAlias = Callable[[Samples], list[tuple[float, Said]]]

_STEP, _WINDOW = 0.08, 0.78  # seconds, of the embedding
_PIECE = 750  # steps that are embedded at once
_MOST_MATCHES, _LEAST = 3000, 0.6


def local_wake_embedding() -> Callable[[Samples], np.ndarray]:
    # By its file: importing the package needs a sound card's library.
    model = distribution("local-wake").locate_file("lwake/models/speech-embedding.onnx")
    session = Session(Path(str(model)).read_bytes())

    def embed(clip: Samples) -> np.ndarray:
        padded = np.pad(clip, (0, max(SAMPLE_RATE - len(clip), 0)))
        return session({"samples:0": padded[None]})[0].reshape(-1, 96)

    return embed


def local_wake(rows: Rows, speech: Samples) -> Spot:
    """Its embedding and its measure, the cosine DTW distance to the nearest recording.

    Its own loop of fixed windows would take hours here, so a match may start and end anywhere.
    The embedding is also centred on other `speech`, which helps it much.
    """
    embed, size = local_wake_embedding(), round(_PIECE * _STEP * SAMPLE_RATE)

    mean = embed(speech[: 100 * SAMPLE_RATE]).mean(axis=0)

    def frames(sound: Samples) -> np.ndarray:
        pieces = [
            embed(sound[x : x + size + SAMPLE_RATE])[:_PIECE] for x in range(0, len(sound), size)
        ]
        return (joined := np.concatenate(pieces) - mean) / np.linalg.norm(
            joined, axis=1, keepdims=True
        )

    clips = [(load_audio(path), label) for path, label in rows]
    references = [(frames(clip[speech_span(clip)]), label) for clip, label in clips]

    def spot(sound: Samples) -> list[tuple[float, Said]]:
        heard, scores = frames(sound), []
        for reference, _ in references:
            best = np.zeros(len(heard), np.float32)
            for row in reference @ heard.T:
                best = row + np.maximum.reduce([best, np.roll(best, 1), np.roll(best, 2)])
            scores.append(best / len(reference))
        nearest, top = np.argmax(scores, axis=0), np.max(scores, axis=0)
        found: list[tuple[float, Said]] = []
        while len(found) < _MOST_MATCHES and top[end := int(top.argmax())] > _LEAST:
            reference, label = references[nearest[end]]
            span = (end - len(reference)) * _STEP, end * _STEP + _WINDOW
            found.append((float(top[end]), Said(*span, label)))
            top[max(end - len(reference) - 10, 0) : end + len(reference) + 10] = 0
        return found

    return spot


def as_pcm(sound: Samples) -> bytes:
    return (sound * (30_000 / np.abs(sound).max())).astype("<i2").tobytes()


def pocketsphinx(phrases: Sequence[str]) -> Spot:
    """Its key-phrase search, for English."""
    spelt = {phrase.replace("snowboy", "snow boy"): phrase for phrase in phrases}
    with tempfile.TemporaryDirectory() as folder:
        (listed := Path(folder, "phrases")).write_text("".join(f"{x} /1e-30/\n" for x in spelt))
        decoder = Decoder(kws=str(listed), loglevel="FATAL")

    def spot(sound: Samples) -> list[tuple[float, Said]]:
        found, size = [], 120 * SAMPLE_RATE
        for first in range(0, len(sound), size):
            decoder.start_utt()
            decoder.process_raw(as_pcm(sound[first : first + size]), full_utt=True)
            decoder.end_utt()
            kept: list[tuple[float, Said]] = []
            for x in sorted(decoder.seg() or (), key=lambda x: -x.prob):
                start, end = (first / SAMPLE_RATE + t / 100 for t in (x.start_frame, x.end_frame))
                if not any(start < other.end and end > other.start for _, other in kept):
                    kept.append((x.prob, Said(start, end, spelt[x.word.strip()])))
            found += kept
        return found

    return spot
