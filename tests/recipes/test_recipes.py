import numpy as np
import pytest
import torch
from transformers import WhisperConfig
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from hf_phoneslu import load_recognizer
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.data.tables import read_table
from hf_phoneslu.demo import CLIPS
from hf_phoneslu.recognizers.builtin.encoder import Encoder
from hf_phoneslu.recognizers.builtin.features import clip_features
from hf_phoneslu.recognizers.builtin.inventory import from_espeak
from hf_phoneslu.training.trainer import seeded
from recipes.recognizer import noise, shards, teacher
from recipes.recognizer import train as training
from recipes.recognizer.examples import Examples
from recipes.recognizer.export import student_graph
from recipes.recognizer.gather import write_speech
from tests.helpers import SPEECH


@pytest.mark.parametrize(
    ("language", "ipa", "phones"),
    [
        ("cmn-latn-pinyin", "ts._ˈonɡ5_ k_ˈuoɜ_", "ʈʂ ʊ ŋ k u o"),
        ("cmn-latn-pinyin", "ts.h_w_ˈɑ5_ŋ_ kh_ˈai5_ s._ˈi.ɜ", "ʈʂʰ w a ŋ kʰ a i ʂ ɨ"),
        ("en-us", "t_ˈaɪ_m s_t_ˈɑː_p", "tʰ a i m s t a p"),
        ("de", "ˈɪ_ç", "ɪ ç"),
        ("lv", "t͡s_ˈa_t͡ʃ", "ts a tʃ"),
        ("it", "k_ˈa_ss_a", "k a s a"),
    ],
)
def test_espeak_spelling_becomes_clean_ipa(language, ipa, phones):
    assert from_espeak(ipa, language) == phones.split()


def test_a_language_switch_is_left_out():
    assert from_espeak("(en)_w_ˈaɪ_(de)", "de") is None


def tiny_whisper():
    sizes = {"d_model": 32, "encoder_ffn_dim": 32, "encoder_attention_heads": 2, "init_std": 0.1}
    with seeded(0):
        return WhisperEncoder(WhisperConfig(encoder_layers=4, **sizes))


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """The recipe's folder after its first two steps, from a few of the demo's clips."""
    folder = tmp_path_factory.mktemp("recipe")
    clips = [load_audio(path) for path in sorted(CLIPS.glob("*-0[0-3].ogg"))]
    said = [(clip, ["t", "a"] * (number % 2)) for number, clip in enumerate(clips)]
    write_speech(folder / "speech" / "demo-0.npz", lambda: said)
    for kind in ("music", "effects"):
        shards.write(folder / "noise" / f"{kind}.npz", [np.sin(np.arange(9000))])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(teacher, "_SAMPLE_EVERY", 1)
        patch.setattr(noise, "_TALK_CLIPS", 20)
        teacher.teach(folder)
        yield folder


def test_examples_are_finite_and_their_targets_line_up(work):
    examples, rng = Examples(work), np.random.default_rng(0)
    for example in (examples.draw(rng) for _ in range(60)):
        assert len(example.sound) == 4 * len(example.targets) + 3
        assert np.isfinite(example.sound).all() and np.isfinite(example.targets).all()


def test_the_student_learns_resumes_and_becomes_the_same_graph(work, monkeypatch, capsys):
    monkeypatch.setattr(training, "_POOL", 30)
    monkeypatch.setattr(training, "_WARM_UP", 1)
    batch = next(iter(training.Batches(Examples(work), 9)))
    first = sum(training.losses(training.train(work, tiny_whisper(), 2, workers=0), batch))
    student = training.train(work, tiny_whisper(), 16, workers=0)
    assert sum(training.losses(student, batch)) < 0.9 * first
    assert [line.split(":")[0] for line in capsys.readouterr().out.splitlines()][-1] == "step 16"
    again = training.train(work, tiny_whisper(), 16, workers=0)
    torch.testing.assert_close(again.state_dict(), student.state_dict())

    speech = load_audio(SPEECH)
    encoder, mel = Encoder(student_graph(student)), torch.from_numpy(clip_features(speech))[None]
    _, frames = student(mel, torch.ones(1, mel.shape[1] // 4, dtype=torch.bool))
    assert np.corrcoef(encoder(speech).evidence.ravel(), frames.detach().ravel())[0, 1] > 0.99
    assert encoder.config | {"hidden": 512} == load_recognizer().network.config


@pytest.mark.parametrize("column", ["speaker", "text"])
def test_demo_splits_share_no_voice_and_no_sentence(column):
    seen, unseen = (
        {row[column] for _, row in read_table(CLIPS / name)} for name in ("train.csv", "test.csv")
    )
    assert seen and unseen and not seen & unseen
