import numpy as np
import pytest
import torch

from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.data.tables import read_table
from hf_phoneslu.demo import CLIPS
from hf_phoneslu.recognizers.builtin.head import HeadConfig, PhoneHead
from hf_phoneslu.recognizers.builtin.recognizer import PACKAGE_FOLDER
from recipes.phone_head import train
from recipes.phone_head.inventory import from_espeak
from recipes.phone_head.roughen import no_speech, roughen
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


def test_the_shipped_head_is_the_recipes():
    (path,) = PACKAGE_FOLDER.glob("*.safetensors")
    assert PhoneHead.load(path).config == train.CONFIG


@pytest.mark.parametrize("seed", range(10))
def test_roughened_sound_is_finite(seed):
    rng, speech = np.random.default_rng(seed), load_audio(SPEECH)
    for sound in (roughen(rng, speech, [speech]), no_speech(rng)):
        assert 0 < sound.std() < np.inf


def test_the_head_learns_with_ctc():
    torch.manual_seed(0)
    targets = [torch.randperm(7)[:3] + 1 for _ in range(2000)]
    clips = [(torch.eye(8)[phones, 1:].repeat_interleave(4, dim=0), phones) for phones in targets]
    head = PhoneHead(HeadConfig(list("abcdefg"), [[0]], inputs=7, width=32, blocks=1, kernel=3))
    first, *_, last = train.fit(head, clips, epochs=4)
    assert last < first / 2


@pytest.mark.parametrize("column", ["speaker", "text"])
def test_demo_splits_share_no_voice_and_no_sentence(column):
    seen, unseen = (
        {row[column] for _, row in read_table(CLIPS / name)} for name in ("train.csv", "test.csv")
    )
    assert seen and unseen and not seen & unseen
