"""The peers, each as a function from files to its answers, at its fastest settings."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from ctranslate2.converters import TransformersConverter
from faster_whisper import BatchedInferencePipeline, WhisperModel
from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer

from hf_phoneslu._support.batching import length_batches
from hf_phoneslu._support.threads import cores, map_in_threads
from hf_phoneslu.audio.decoding import SAMPLE_RATE, load_audio
from hf_phoneslu.recognizers.builtin.whisper_files import ENCODER_ID, ENCODER_REVISION

from .spotting_peers import local_wake_embedding

Work: TypeAlias = Callable[[Sequence[Path]], Sequence[object]]

_WAV2VEC2 = "facebook/wav2vec2-base-960h"
_BATCH_SECONDS = 16
# The language is given and the answer is short, so that neither is a cost to the peer.
_DECODING = {"language": "en", "beam_size": 1, "temperature": 0, "max_new_tokens": 32}


def faster_whisper(folder: Path) -> Work:
    converter = TransformersConverter(
        ENCODER_ID, copy_files=["tokenizer.json"], revision=ENCODER_REVISION
    )
    converter.convert(str(folder), quantization="int8")
    model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=cores())
    batched = BatchedInferencePipeline(model)

    def run(files: Sequence[Path]) -> list[str]:
        # It batches the stretches of one recording, so the clips are joined.
        clips = list(map(load_audio, files))
        ends = np.cumsum([0, *map(len, clips)]) / SAMPLE_RATE
        spans = [{"start": a, "end": b} for a, b in pairwise(ends)]
        segments, _ = batched.transcribe(np.concatenate(clips), clip_timestamps=spans, **_DECODING)
        return [segment.text for segment in segments]

    return run


def local_wake() -> Work:
    """Its speech embedding alone, with no matching, on every core and with our decoding."""
    embed = local_wake_embedding()
    return lambda files: list(map_in_threads(lambda file: embed(load_audio(file)), files))


def wav2vec2(dtype: torch.dtype) -> Work:
    model = AutoModelForCTC.from_pretrained(_WAV2VEC2, dtype=dtype)
    features = AutoFeatureExtractor.from_pretrained(_WAV2VEC2)
    tokenizer = AutoTokenizer.from_pretrained(_WAV2VEC2)

    @torch.inference_mode()
    def run(files: Sequence[Path]) -> list[str]:
        clips, texts = list(map(load_audio, files)), []
        for batch in length_batches(list(map(len, clips)), _BATCH_SECONDS * SAMPLE_RATE):
            chosen = [clips[index] for index in batch]
            inputs = features(chosen, sampling_rate=SAMPLE_RATE, padding=True, return_tensors="pt")
            texts += tokenizer.batch_decode(model(inputs.input_values.to(dtype)).logits.argmax(-1))
        return texts

    return run
