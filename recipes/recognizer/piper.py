"""Piper: neural voices that sound natural, but know English sounds only."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from hf_phoneslu._support.onnx_session import quiet_onnxruntime
from hf_phoneslu.audio.decoding import Samples, load_audio
from hf_phoneslu.recognizers.builtin.inventory import from_espeak

from . import espeak, texts

VOICES = {
    "ljspeech": ("en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "en-us"),
    "john": ("en/en_US/john/medium/en_US-john-medium.onnx", "en-us"),
}
_ONSETS = "p t t k k b b d d ɡ ɡ m m n n l l ɹ s s z ʃ ʒ f v h w j tʃ dʒ θ ð".split()
_VOWELS = "ɑː ɑː ɑː ɑː iː iː i uː uː ɛ ɛ ɔː oː ɪ ʊ ə æ eɪ oʊ aɪ aʊ".split()
_CODAS = "n n ŋ ŋ m l s t k p".split()


def _made_up_ipa(rng: random.Random) -> str:
    word = texts.made_up_word(rng, _ONSETS, _VOWELS, _CODAS)
    stressed = rng.choice([i for i, sound in enumerate(word) if sound in _VOWELS])
    word[stressed] = "ˈ" + word[stressed]
    return "_".join(word)


def utterances(voice: str, rng: random.Random, count: int) -> Iterator[tuple[Samples, list[str]]]:
    path, language = VOICES[voice]
    config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", path + ".json")).read_bytes())
    onnxruntime = quiet_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.set_seed(rng.getrandbits(31))
    session = onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", path), options)
    id_of = config["phoneme_id_map"]
    for _ in range(count):
        if rng.random() < 0.2:
            ipa = " ".join(_made_up_ipa(rng) for _ in range(texts.word_count(rng)))
        else:
            ipa = espeak.run(texts.running_english(rng), "-q", f"-v{language}").strip()
        # Piper reads one character at a time, each followed by its pad symbol.
        spoken = "^" + ipa.replace("_", "") + rng.choice("..,?!")
        ids = [i for c in spoken if c in id_of for i in id_of[c] + id_of["_"]] + id_of["$"]
        scales = [rng.uniform(0.4, 0.8), rng.uniform(0.85, 1.3), rng.uniform(0.5, 0.9)]
        inputs = {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": np.array(scales, np.float32),
        }
        sound = session.run(None, inputs)[0].ravel()
        if phones := from_espeak(ipa, language):
            yield load_audio(sound, config["audio"]["sample_rate"]), phones
