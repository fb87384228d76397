import json
import shutil
from itertools import groupby

import numpy as np
import pytest
import torch
from transformers import (
    Wav2Vec2Config,
    Wav2Vec2FeatureExtractor,
    Wav2Vec2ForCTC,
    Wav2Vec2PhonemeCTCTokenizer,
)

from hf_phoneslu import IntentModel, load_recognizer
from hf_phoneslu.audio.decoding import load_audio
from tests.helpers import SPEECH, shared_data

# The blank is not first, as in many fine-tuned checkpoints.
TOKENS = ["a", "ts.h", "i5", "<s>", "</s>", "<unk>", "ŋ", "|", "<pad>", "u"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ctc")
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(TOKENS)}))
    Wav2Vec2PhonemeCTCTokenizer(folder / "vocab.json", do_phonemize=False).save_pretrained(folder)
    settings = folder / "tokenizer_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"do_phonemize": True}))
    Wav2Vec2FeatureExtractor().save_pretrained(folder)
    config = Wav2Vec2Config(
        vocab_size=len(TOKENS),
        pad_token_id=TOKENS.index("<pad>"),
        conv_dim=[8] * 7,
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=0.5,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        Wav2Vec2ForCTC(config).save_pretrained(folder)
    return folder


def test_phones_are_the_greedy_decoding_without_word_marks(tiny):
    speech = load_audio(SPEECH)
    inputs = Wav2Vec2FeatureExtractor()(speech, sampling_rate=16_000, return_tensors="pt")
    best = Wav2Vec2ForCTC.from_pretrained(tiny)(**inputs).logits[0].argmax(dim=1).tolist()
    tokens = [TOKENS[index] for index, _ in groupby(best)]
    assert {"|", "<pad>"} < set(tokens)

    clips = [speech[:9000], speech, speech[:100], np.zeros(8000)]
    _, heard, scrap, silence = load_recognizer(tiny).transcribe(clips, 16_000)
    assert heard.phones.split() == [token for token in tokens if token[0] not in "<|"]
    assert heard.evidence.shape == (len(heard), 16)
    assert heard.segments[-1].end == pytest.approx(len(speech) / 16_000, abs=0.2)
    assert scrap.phones == silence.phones == ""


def test_a_model_outlives_its_recognisers_folder(cli, tiny, recordings, tmp_path):
    local = shutil.copytree(tiny, tmp_path / "local")
    (heard,) = cli("transcribe", SPEECH, "--recognizer", local, "--json").json
    cli("dataset", recordings, "--recognizer", local, "-o", tmp_path / "data")
    flags = "--steps", 2, "-o", tmp_path / "model"
    refusal = cli("train", tmp_path / "data", "--recognizer", "builtin", *flags)
    assert "was transcribed by ctc:" in refusal.errors[0]
    shutil.rmtree(local)
    assert cli("train", tmp_path / "data", *flags).status == 0
    assert IntentModel.from_pretrained(tmp_path / "model").predict(SPEECH).phones == heard["phones"]


def test_a_checkpoint_with_no_ctc_head_is_refused(cli, tiny, phone_model, tmp_path):
    headless = shutil.copytree(tiny, tmp_path / "headless")
    Wav2Vec2ForCTC.from_pretrained(tiny).wav2vec2.save_pretrained(headless)
    causes = {headless: "no weights for lm_head", phone_model: "as an AutoModelForCTC"}
    for folder, cause in (causes | {tmp_path: "no config.json", "wrong": "not a recog"}).items():
        (error,) = cli("transcribe", SPEECH, "--recognizer", folder).errors
        assert cause in error


def test_wav2vec2_by_hub_id():
    clip = min(shared_data("coffee-orders").rglob("*.ogg"), key=str)
    recognizer = load_recognizer("facebook/wav2vec2-base-960h")
    (heard,) = load_recognizer(recognizer.id).transcribe([clip])
    assert len(recognizer.id.partition("@")[2]) == 40
    assert "MAKEMEALIGHT" in heard.phones.replace(" ", "")
