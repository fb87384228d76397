"""Pushed artifacts, opened by hub id and by folder in fresh processes with empty caches."""

import json
import os
import shutil
import subprocess

import pytest
from huggingface_hub import constants

from hf_phoneslu import IntentModel, pretrain, push_to_hub, train
from tests.helpers import ROOT, SPEECH, python, snippets, write_files
from tests.loopback_hub import Repo

OPENING = """
import json, sys, datasets
datasets.config.USE_PARQUET_EXPORT = False  # or it would ask a host other than the Hub
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory, audio_model, audio_dataset, phone_table):
    root = tmp_path_factory.mktemp("saved")
    train(phone_table, root / "cnn", arch="cnn-lstm", steps=20)
    pretrain(phone_table, root / "mlm", epochs=2)
    pretrain(phone_table, root / "lstm", arch="cnn-lstm", epochs=1)
    return {"roberta": audio_model, "phones": audio_dataset} | {p.name: p for p in root.iterdir()}


@pytest.fixture
def fresh(hub, saved, tmp_path):
    """Runs a script where all is pushed and nothing is cached."""
    for name, folder in saved.items():
        push_to_hub(folder, f"me/{name}")
    shutil.copy(SPEECH, tmp_path / "clip.wav")
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_CACHE")} | {
        "HF_ENDPOINT": constants.ENDPOINT,
        "HF_HOME": str(tmp_path / "home"),
        "HF_HUB_DISABLE_XET": "1",
        "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    }

    def run(script, **changes):
        options = {"env": environment | changes, "cwd": tmp_path, "stdin": subprocess.DEVNULL}
        result = python("-c", OPENING + script, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return run


@pytest.mark.parametrize("by", ["hub id", "folder"])
def test_without_this_package(fresh, hub, saved, by):
    push_to_hub(saved["mlm"], "me/tokenizer", tokenizer_only=True)
    assert len(hub["model", "me/tokenizer"].files) == 4
    names = {name: f"me/{name}" if by == "hub id" else str(saved[name]) for name in saved}
    cards = [repo.files["README.md"].decode() for repo in hub.values()]
    if by == "folder":
        cards = [
            (folder / "README.md").read_text("utf-8").replace("path/to/this/folder", str(folder))
            for folder in saved.values()
        ]
    code = [part for card in cards for part in snippets(card) if "hf_phoneslu" not in part]
    assert len(code) == len(cards)
    page = (ROOT / "docs" / "hub.md").read_text(encoding="utf-8")
    (bare,) = (part for part in snippets(page) if "Trainer(" in part)
    bare = bare.replace("me/phones-lm", names["mlm"]).replace("me/my-phones", names["phones"])
    script = f"""
sys.modules["hf_phoneslu"] = None
from transformers import AutoModelForMaskedLM, pipeline
exec({"".join(code) + bare!r})
assert trainer.state.global_step > 0 and model.config.id2label[1] == "weather"
_, report = AutoModelForMaskedLM.from_pretrained({names["mlm"]!r}, output_loading_info=True)
assert not report["missing_keys"]
for name in {[names["roberta"], names["cnn"]]}:
    classify = pipeline("text-classification", name, top_k=None, trust_remote_code="cnn" in name)
    print(json.dumps({{a["label"]: a["score"] for a in classify(["kʰ a i t ə ŋ"])[0]}}))
"""
    for name, line in zip(("roberta", "cnn"), fresh(script)[-2:], strict=True):
        ours = IntentModel.from_pretrained(saved[name]).predict_phones("kʰ a i t ə ŋ")
        assert json.loads(line) == pytest.approx(ours.scores, abs=1e-4)


def test_with_this_package(fresh, hub, saved, phone_model, tmp_path):
    cards = (hub["model", f"me/{name}"].files["README.md"].decode() for name in ("roberta", "cnn"))
    code = "".join(snippets(card)[0] for card in cards)
    push_to_hub(saved["roberta"], "me/changing")
    first = hub["model", "me/changing"].head
    push_to_hub(phone_model, "me/changing")
    hub["model", "me/bert"] = Repo(private=False)
    write_files(tmp_path, {"new.csv": "phones,label\n" + "ǂ a i,up\nǁ a i,down\n" * 4})
    script = f"""
{code}
import os, pytest, hf_phoneslu
from transformers import AutoModelForSequenceClassification as Auto, pipeline
hf_phoneslu.register()
for name in "me/cnn", {str(saved["cnn"])!r}:
    assert type(Auto.from_pretrained(name)).__module__ == "hf_phoneslu.models.cnn_lstm"

tuned = hf_phoneslu.train("new.csv", "tuned", start_from="me/mlm", steps=40)
assert [tuned.predict_phones(click + " a i").intent for click in "ǂǁ"] == ["up", "down"]
light = hf_phoneslu.train("me/phones", "light", steps=40)
assert light.predict("clip.wav").intent == "weather"
assert hf_phoneslu.evaluate("me/roberta", "me/phones")["n"] == 8
assert "datasets:\\n- me/phones" in open("light/README.md", encoding="utf-8").read()

token = os.environ.pop("HF_TOKEN")
for name in "me/changing", "me/nothing", "me/bert":
    with pytest.raises(hf_phoneslu.PhonesluError, match=name + ": no such file or folder, and"):
        IntentModel.from_pretrained(name)
assert IntentModel.from_pretrained("me/changing", token=token).intents[0] == "01"
old = {{"revision": {first!r}, "token": token}}
assert IntentModel.from_pretrained("me/changing", **old).intents[0] == "music"
print(json.dumps(pipeline("spoken-intent", "me/changing", **old)("clip.wav")))
"""
    lines = fresh(script)
    assert lines[0] == "weather"
    expected = IntentModel.from_pretrained(saved["roberta"]).predict(SPEECH)
    assert json.loads(lines[-1])["scores"] == pytest.approx(expected.scores, abs=1e-3)

    hub.clear()
    offline = """
from hf_phoneslu import IntentModel
print(IntentModel.from_pretrained("me/roberta").predict("clip.wav").intent)
"""
    assert fresh(offline, HF_HUB_OFFLINE="1") == ["weather"]
