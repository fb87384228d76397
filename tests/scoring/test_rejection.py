"""Not understood, and the same answer for the same speech."""

import shutil

import av
import numpy as np
import pytest
from transformers import pipeline

from benchmarks.files import write_audio
from hf_phoneslu import IntentModel, PhonesluError, evaluate, register, train
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.audio.speech import could_be_speech
from hf_phoneslu.demo import CLIPS
from hf_phoneslu.scoring.base import Scores
from hf_phoneslu.scoring.decision import decide, threshold_for
from hf_phoneslu.scoring.ensemble import ClassifierOutput
from hf_phoneslu.training.calibration import best_threshold
from tests.helpers import SPEECH, shared_data

TIME = np.arange(32_000) / 16_000
NOISE = np.random.default_rng(0).standard_normal(len(TIME))
NO_SPEECH = {
    "silence": 0 * TIME,
    "an offset": 0 * TIME + 0.3,
    "hiss": NOISE,
    "hiss between silences": np.pad(NOISE[:9000], 8000),
    "rumble": np.cumsum(NOISE),
    "hum": np.sin(2 * np.pi * 50 * TIME) + 0.3 * np.sin(2 * np.pi * 150 * TIME),
    "a tone": np.sin(2 * np.pi * 1000 * TIME),
    "a click": np.pad(NOISE[:300], 8000),
    "a scrap": load_audio(SPEECH)[5000:6600],
    "one sample": NOISE[:1],
}


@pytest.fixture(scope="module")
def model(audio_model):
    return IntentModel.from_pretrained(audio_model)


@pytest.mark.parametrize("name", NO_SPEECH)
def test_what_is_no_speech_has_no_intent_at_any_threshold(model, name):
    assert not could_be_speech(NO_SPEECH[name].astype(np.float32), 16_000)
    answer = model.with_threshold(0).predict(NO_SPEECH[name], 16_000)
    assert (answer.intent, answer.reason, answer.phones) == (None, "no speech", "")
    assert answer.score == pytest.approx(0.5, abs=1e-3)


def test_speech_in_noise_as_loud_as_itself_could_be_speech():
    speech = load_audio(SPEECH)
    assert could_be_speech(speech + np.resize(NOISE, len(speech)) * speech.std(), 16_000)


def test_coughs_knocks_and_sirens_have_no_intent(model):
    bursts = (NOISE * np.exp(-(TIME % period) / decay) for period, decay in [(2, 0.1), (0.4, 0.02)])
    siren = np.sin(2 * np.pi * np.cumsum(700 + 600 * np.sin(6 * TIME)) / 16_000)
    assert [answer.intent for answer in model.predict([*bursts, siren], 16_000)] == [None] * 3


def test_other_commands_are_not_understood_with_no_example_of_them(tmp_path):
    data = shared_data("arabic-commands")
    known = "left", "right", "stop", "yes", "open"
    for split, labels in (("train", known), ("test", (*known, "seven", "rotate", "zoom in"))):
        for label in labels:
            folder = tmp_path / "data" / split / (label if label in known else "_none")
            folder.mkdir(parents=True, exist_ok=True)
            for take, clip in enumerate(sorted((data / split / label).iterdir())[:8]):
                shutil.copy(clip, folder / f"{label}{take}")
    model = train(tmp_path / "data", tmp_path / "model", steps=80)
    scores = evaluate(model, tmp_path / "data")
    assert scores["accuracy"] >= 0.9
    assert scores["accepted"] >= 0.85
    assert scores["false_accepted"] <= 0.15
    assert evaluate(model, tmp_path / "data", threshold=0)["false_accepted"] == 1


def test_the_threshold_can_be_changed_everywhere(cli, audio_model, recordings, tmp_path):
    model = IntentModel.from_pretrained(audio_model)
    assert 0.5 < model.threshold < model.predict(SPEECH).score
    assert cli("predict", audio_model, SPEECH, "--threshold", 1, "--json").json[0]["intent"] is None
    assert (
        cli("evaluate", audio_model, recordings, "--threshold", 1, "--json").json[0]["accepted"]
        == 0
    )
    assert cli("predict", audio_model, SPEECH, "--threshold", 95).status == 2
    register()
    strict = pipeline("spoken-intent", audio_model, threshold=1)
    assert strict(SPEECH)["intent"] is strict([SPEECH])[0]["intent"] is None
    assert strict(SPEECH, threshold=0)["intent"] == "weather"

    with pytest.raises(PhonesluError, match="from 0 to 1"):
        model.threshold = float("nan")
    model.threshold = 1
    model.save_pretrained(tmp_path / "strict")
    assert IntentModel.from_pretrained(tmp_path / "strict").predict(SPEECH).intent is None
    assert IntentModel.from_pretrained(tmp_path / "strict", threshold=0).predict(SPEECH).intent


def test_the_same_speech_in_any_form_has_the_same_intent(model, tmp_path):
    forms = [
        ("8.wav", "pcm_u8", 16_000),
        ("low.WAV", "pcm_s16le", 8000),
        ("24.wav", "pcm_s24le", 96_000),
        ("float.wav", "pcm_f32le", 44_100),
        ("a.mp3", "libmp3lame", 22_050),
        ("a.m4a", "aac", 48_000),
        ("a.webm", "libopus", 48_000),
    ]
    for intent in model.intents:
        speech = load_audio(CLIPS / f"{intent}-21.ogg")
        clips = [write_audio(tmp_path / name, speech, codec, rate) for name, codec, rate in forms]
        clips += [speech / 3000, np.pad(speech, 80_000), np.stack([0 * speech, speech], axis=1)]
        clips.append(with_pictures(tmp_path / "film.mp4", speech))
        assert {answer.intent for answer in model.predict(clips, 16_000)} == {intent}


def with_pictures(path, speech):
    with av.open(str(path), "w") as film:
        video = film.add_stream("mpeg4", rate=1, width=32, height=32)
        audio = film.add_stream("aac", rate=16_000, layout="mono")
        picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
        sound = av.AudioFrame.from_ndarray(speech[None], "fltp", "mono")
        sound.sample_rate = 16_000
        for stream, frame in ((video, picture), (audio, sound)):
            film.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("seed", range(20))
def test_scores_are_probabilities_that_keep_the_order_of_the_logits(seed):
    rng = np.random.default_rng(seed)
    labels = [*"abcd"[: rng.integers(2, 5)], *["_none"] * (seed % 2)]
    logits, in_domain = rng.normal(0, 4, (2, len(labels)))
    output = ClassifierOutput({"templates": Scores(logits, in_domain)})
    answer = decide(output, logits, labels, 0.6, "a", heard=True)
    assert sum(answer.scores.values()) == pytest.approx(1)
    assert list(answer.scores) == [labels[i] for i in np.argsort(-logits)]
    assert answer.score == answer.scores[answer.best]
    assert answer.intent == (answer.best if answer.score >= 0.6 else None)
    assert (answer.intent is None) == (answer.reason is not None)
    far = ClassifierOutput({"templates": Scores(logits, in_domain * 0 - 9)})
    assert decide(far, logits, labels, 0.6, "a", True).reason == "no command"
    tied = ClassifierOutput({"templates": Scores(logits, in_domain * 0 + 9)})
    assert decide(tied, 0 * logits, labels, 0.6, "a", True).reason == "doubt"


def test_a_harder_task_gets_a_lower_threshold():
    sure = np.eye(4)[[0, 1, 2, 3]]
    assert best_threshold(sure * 9, [0, 1, 2, 3]) == threshold_for(4) == 0.625
    assert 0.25 < best_threshold(sure, [0, 1, 2, 3]) < 0.5
