import hashlib
import unicodedata
from itertools import groupby, pairwise

import numpy as np
import pytest
import torch
from rapidfuzz.distance import Levenshtein
from transformers import WhisperFeatureExtractor

from benchmarks.conditions import loudest
from hf_phoneslu import load_recognizer
from hf_phoneslu._support.batching import length_batches
from hf_phoneslu._support.devices import fastest_dtype
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.demo import CLIPS
from hf_phoneslu.recognizers.builtin.encoder import FrameStream
from hf_phoneslu.recognizers.builtin.recognizer import PACKAGE_FOLDER
from hf_phoneslu.recognizers.builtin.whisper_base import WhisperBase, whisper_features
from hf_phoneslu.recognizers.ctc import pool_frames
from tests.helpers import SPEECH


@pytest.fixture(scope="module")
def recognizer():
    return load_recognizer()


@pytest.fixture(scope="module")
def speech():
    return load_audio(SPEECH)


def assert_alike(first, second, within=0.2):
    assert Levenshtein.normalized_distance(first.phones.split(), second.phones.split()) <= within


def test_features_are_whispers_own(speech):
    speech = speech[:16_000]
    stock = WhisperFeatureExtractor()(speech, sampling_rate=16_000, padding=False)
    np.testing.assert_allclose(whisper_features(speech).T, stock.input_features[0], atol=1e-4)


def test_the_shipped_encoder_is_small_named_by_its_hash_and_clean_ipa(recognizer):
    (path,) = PACKAGE_FOLDER.glob("*.onnx")
    assert path.stat().st_size < 15e6
    assert recognizer.id == "builtin:" + hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    for phone in recognizer.network.phones:
        assert all(unicodedata.category(c) in ("Ll", "Lo") or c == "ʰ" for c in phone)
        assert "g" not in phone


def streamed(recognizer, chunks, block):
    stream, blocks = FrameStream(recognizer.network), []
    for chunk in chunks:
        stream.push(chunk)
        blocks += iter(lambda: stream.pull(block), None)
    return np.concatenate([frames.evidence for frames in blocks + stream.finish()])


@pytest.mark.parametrize("seed", range(3))
def test_a_stream_gives_the_frames_of_the_whole_however_it_is_chunked(recognizer, speech, seed):
    rng = np.random.default_rng(seed)
    sound = np.concatenate([speech, speech / 9, speech])[rng.integers(999) :]
    frames = streamed(recognizer, np.split(sound, np.sort(rng.integers(len(sound), size=40))), 8)
    np.testing.assert_array_equal(frames, streamed(recognizer, [sound], 8))
    whole = recognizer.network(sound).evidence
    assert np.square(frames - whole).sum() < 0.02 * np.square(whole).sum()  # int8's rounding


def test_a_long_recording_is_encoded_about_once(speech, monkeypatch):
    network, steps = load_recognizer().network, []
    session = network.session
    counted = lambda x, **_: steps.append(x["mel"].shape[1]) or session(x)  # noqa: E731
    monkeypatch.setattr(network, "session", counted)
    assert len(network(np.resize(speech, 30 * 16_000)).evidence) == 750
    assert sum(steps) < 1.05 * 3000 and max(steps) < 1200


def test_it_hears_speech_through_talk(recognizer, speech):
    rng, talk = np.random.default_rng(0), map(load_audio, sorted(CLIPS.glob("video-2[0-5].ogg")))
    babble = sum(np.resize(np.roll(x, rng.integers(len(x))), len(speech)) for x in talk)
    noisy = speech + babble * (loudest(speech) / loudest(babble) * 10 ** (-12 / 20))
    assert_alike(recognizer.recognize(speech), recognizer.recognize(noisy), 0.35)


def test_it_hears_what_was_said(recognizer):
    (heard,) = recognizer.transcribe([CLIPS / "navigation-00.ogg"])  # 去公司怎么走
    said = "tɕʰ y k ʊ ŋ s ɨ ts ə n m ə ts o u".split()
    assert Levenshtein.normalized_distance(heard.phones.split(), said) < 0.35
    assert heard.evidence.shape == (len(heard), 256)
    assert [segment.phone for segment in heard.segments] == heard.phones.split()
    assert all(a.start < a.end <= b.start for a, b in pairwise(heard.segments))
    assert any(segment.alternatives for segment in heard.segments)


def test_level_and_surrounding_silence_do_not_matter(recognizer, speech):
    speech = np.pad(speech, 4800)
    plain, quiet, padded = map(recognizer.recognize, [speech, speech / 500, np.pad(speech, 64_000)])
    assert_alike(plain, quiet, 0.1)
    assert_alike(plain, padded, 0.1)
    assert padded.segments[0].start == pytest.approx(plain.segments[0].start + 4, abs=0.05)


def test_silence_noise_and_scraps_have_no_phones(recognizer, speech):
    noise = np.random.default_rng(0).standard_normal(32_000).astype(np.float32)
    clips = [np.zeros(16_000, np.float32), noise, speech[5000:5001], speech[5000:5300]]
    assert [heard.phones for heard in map(recognizer.recognize, clips)] == [""] * 4


def test_a_long_recording_is_transcribed_whole(recognizer, speech):
    once = np.pad(speech, 4800)
    short, long = recognizer.transcribe([once, np.tile(once, 14)], 16_000, max_seconds=60)
    assert len(long.segments) == pytest.approx(14 * len(short.segments), rel=0.15)
    assert long.segments[-1].end > 13.5 * len(once) / 16_000


def test_a_transcript_is_the_same_alone_and_among_others(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    recognizer, clips = load_recognizer(), sorted(CLIPS.glob("video-0*"))
    for clip, among in zip(clips, recognizer.transcribe(clips), strict=True):
        (alone,) = recognizer.transcribe([clip])
        assert alone.segments == among.segments
        np.testing.assert_array_equal(alone.evidence, among.evidence)


def test_emulated_bfloat16_is_never_chosen(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True})
    assert fastest_dtype(torch.device("cpu")) == torch.float32


@pytest.mark.parametrize("seed", range(30))
def test_tokens_spell_the_greedy_decoding(seed):
    rng = np.random.default_rng(seed)
    symbols = ["", "a", "b", "c", "d"]
    posteriors = rng.dirichlet([1.0, 0.2, 0.2, 0.1, 0.1], rng.integers(1, 40)).astype(np.float32)
    heard = pool_frames(posteriors, np.ones((len(posteriors), 3), np.float32), symbols, 0.02)
    greedy = [symbols[best] for best, _ in groupby(posteriors.argmax(axis=1)) if best]
    assert heard.phones.split() == greedy
    assert (heard.evidence == 1).all()
    assert all(a.start < a.end <= b.start for a, b in pairwise(heard.segments))
    assert (np.diff(heard.probabilities) <= 0).all()


@pytest.mark.parametrize("seed", range(10))
def test_format_1_chunks_cover_all_sound_once(seed):
    rng = np.random.default_rng(seed)
    sound = rng.standard_normal(320 * rng.integers(1, 4000)).astype(np.float32)
    chunks = list(WhisperBase.spans(sound))
    assert [c.start for c in chunks] + [len(sound)] == [0] + [c.stop for c in chunks]
    assert max(c.stop - c.start for c in chunks) <= 160_000


@pytest.mark.parametrize("seed", range(10))
def test_batches_hold_each_item_once_within_the_budget(seed):
    lengths = np.random.default_rng(seed).integers(1, 120, 50).tolist()
    batches = list(length_batches(lengths, 100))
    assert sorted(i for batch in batches for i in batch) == list(range(50))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= 100 for b in batches)
