import json
import random
import shutil
import unicodedata

import pytest
import torch
from transformers import AutoTokenizer

from hf_phoneslu import IntentModel, PhonesluError, evaluate, train
from hf_phoneslu.demo import CLIPS
from hf_phoneslu.recognizers.builtin import recognizer as builtin
from hf_phoneslu.scoring.network import NetworkScorer
from hf_phoneslu.training import validation
from hf_phoneslu.training.objective import Objective
from tests.helpers import PHONE_ROWS, SPEECH, python, write_files


def test_it_learns_from_phone_strings(phone_model):
    model = IntentModel.from_pretrained(phone_model)
    assert model.intents == ["01", "NA", "开灯"]
    assert [model.predict_phones(p).intent for p, _ in PHONE_ROWS] == [x for _, x in PHONE_ROWS]
    assert model.predict_phones("").intent is None
    assert model.predict_phones("ʘ ǂ").intent is None


def test_stock_transformers_gives_the_same_scores(audio_model):
    script = """
import json, sys
from transformers import pipeline
answers = pipeline("text-classification", model=sys.argv[1], top_k=None)([sys.argv[2]])[0]
assert "hf_phoneslu" not in sys.modules
print(json.dumps({answer["label"]: answer["score"] for answer in answers}))
"""
    model = IntentModel.from_pretrained(audio_model)
    phones = model.predict(SPEECH).phones + " ʘ"
    stock = json.loads(python("-c", script, audio_model, phones, check=True).stdout)
    assert stock == pytest.approx(model.predict_phones(phones).scores, abs=1e-4)
    assert {path.suffix for path in audio_model.iterdir()} == {
        ".json",
        ".safetensors",
        ".onnx",
        ".md",
    }


def test_tokenizer_keeps_phones_whole(phone_model):
    tokenizer = AutoTokenizer.from_pretrained(phone_model)
    ids = tokenizer(unicodedata.normalize("NFD", "ʈʂʰ  ã kʰ kh")).input_ids
    assert tokenizer.convert_ids_to_tokens(ids) == ["<s>", "ʈʂʰ", "ã", "kʰ", "<unk>", "</s>"]


def test_two_clips_per_intent_from_one_speaker_and_all_are_learnt(
    recordings, tmp_path, monkeypatch
):
    clips = sorted(recordings.glob("*/s[01]_*"))
    lines = ["file_name,label,speaker", *(f"{clip},{clip.parent.name},me" for clip in clips)]
    write_files(tmp_path, {"few.csv": "\n".join(lines)})
    sizes, fit = [], validation.fit_network
    monkeypatch.setattr(
        validation, "fit_network", lambda x, *rest: sizes.append(len(x.labels)) or fit(x, *rest)
    )
    model = train(tmp_path / "few.csv", tmp_path / "model", steps=30)
    assert sizes == [3 * 4]  # each with its two noisy copies
    assert model.validation["n"] == 4
    assert [answer.intent for answer in model.predict(clips)] == [c.parent.name for c in clips]


def test_a_seed_repeats_and_leaves_the_callers_generators_alone(phone_table, tmp_path):
    def weights(seed):
        train(phone_table, tmp_path / "model", steps=3, seed=seed)
        return (tmp_path / "model" / "model.safetensors").read_bytes()

    before = random.getstate(), torch.get_rng_state().tolist()
    assert weights(1) == weights(1) != weights(2)
    assert (random.getstate(), torch.get_rng_state().tolist()) == before


def test_a_model_keeps_its_own_recogniser(audio_model, tmp_path, monkeypatch):
    expected = IntentModel.from_pretrained(audio_model).predict(SPEECH)
    write_files(tmp_path, ["encoder-ffffffffffff.onnx"])
    monkeypatch.setattr(builtin, "PACKAGE_FOLDER", tmp_path)
    assert IntentModel.from_pretrained(audio_model).predict(SPEECH) == expected


def test_phones_of_unknown_origin_refuse_audio(phone_model, phone_table, tmp_path):
    with pytest.raises(PhonesluError, match="unknown origin"):
        IntentModel.from_pretrained(phone_model).predict(SPEECH)
    model = train(phone_table, tmp_path / "model", recognizer="builtin", steps=2)
    answer = model.predict(SPEECH)
    assert answer == model.predict_phones(answer.phones)


def test_none_rows_are_learnt_and_scored_apart(tmp_path):
    rows = [*PHONE_ROWS, *[("f f h x", "_none")] * 4]
    text = "\n".join(["phones,label", *map(",".join, rows)])
    write_files(tmp_path / "data", dict.fromkeys(["train.csv", "val.csv", "test.csv"], text))
    model = train(tmp_path / "data", tmp_path / "model", steps=60)
    assert "_none" not in model.intents
    scores = evaluate(model, tmp_path / "data")
    assert (scores["n"], scores["accepted"], scores["false_accepted"]) == (12, 1, 0)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.csv": "phones,label\na,on\nb,on"}, "phones alone need at least two labels"),
        ({"train.csv": "phones\na\nb"}, "has no labels"),
        ({"test.csv": "phones,label\na,on\nb,off"}, "no train split"),
        ({"train.csv": "phones,label\n,on\n,off"}, "no training row has any phone"),
        ({"train.csv": f"phones,label\na,on\n{'a ' * 1501},off"}, "train.csv:3: 1501 phones"),
        ({"on/a.ogg": SPEECH.read_bytes(), "off/b.ogg": "junk"}, "no clip of 'off'"),
    ],
)
def test_data_that_cannot_be_learnt(tmp_path, files, message):
    with pytest.raises(PhonesluError, match=message):
        train(write_files(tmp_path / "data", files), tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_slips_are_named_and_training_goes_on(cli, recordings, tmp_path):
    data = shutil.copytree(recordings, tmp_path / "data")
    write_files(data, {"music/broken.wav": "junk"})
    shutil.copy(data / "music" / "s0_music.ogg", data / "weather" / "copy.ogg")
    (data / "Music").mkdir()
    shutil.copy(CLIPS / "music-00.ogg", data / "Music")
    result = cli("train", data, "-o", tmp_path / "model", "--steps", 2)
    assert result.status == 1
    assert [("broken.wav: not audio" in line) for line in result.errors] == [True]
    assert "train: 11 rows (Music 1, music 5, weather 5)" in result.err
    assert "differ only in case: 'Music', 'music'" in result.err
    assert "music/s0_music.ogg (train, music), weather/copy.ogg (train, weather)" in result.err
    assert IntentModel.from_pretrained(tmp_path / "model").intents == ["Music", "music", "weather"]


def test_a_bug_in_training_or_saving_shows_its_traceback(phone_table, tmp_path, monkeypatch):
    for owner, name in ((Objective, "forward"), (NetworkScorer, "save")):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(owner, name, lambda *_, **__: 1 / 0)
            train(phone_table, tmp_path / "model", steps=1)


def test_a_manifest_may_lack_settings_that_have_defaults(phone_model, tmp_path):
    path = shutil.copytree(phone_model, tmp_path / "copy") / "phoneslu.json"
    manifest = json.loads(path.read_bytes())
    del manifest["validation"], manifest["scorer_weights"]
    path.write_text(json.dumps(manifest))
    assert (
        IntentModel.from_pretrained(path.parent).predict_phones(PHONE_ROWS[0][0]).intent == "开灯"
    )
