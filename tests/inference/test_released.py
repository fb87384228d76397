"""What release f147d73 stored must open in every later one, with the same answers."""

import json
import shutil

import pytest
from rapidfuzz.distance import Levenshtein

from hf_phoneslu import IntentModel, evaluate, export, train
from hf_phoneslu.artifacts.folders import sha256
from hf_phoneslu.demo import CLIPS
from hf_phoneslu.recognizers.builtin.recognizer import PACKAGE_FOLDER
from hf_phoneslu.recognizers.builtin.whisper_graph import build_graph
from tests.helpers import ROOT

STORED = ROOT / "tests" / "released" / "format-1"
HEAD = PACKAGE_FOLDER / "ipa-head-165e8ec25ada.safetensors"
ANSWERS = json.loads((STORED / "answers.json").read_bytes())


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = shutil.copytree(STORED, tmp_path_factory.mktemp("released") / "format-1")
    for kind in ("model", "export", "dataset"):
        shutil.copy(HEAD, root / kind)
    graph, manifest = root / "export" / "recognizer.onnx", root / "export" / "phoneslu.json"
    graph.write_bytes(build_graph(HEAD.read_bytes()))
    # Another version of `onnx` may lay out the same graph in other bytes.
    stored = json.loads(manifest.read_bytes())
    stored["files"][graph.name] = sha256(graph)
    manifest.write_text(json.dumps(stored))
    return root


def assert_answers_as_released(folder, kind):
    model = IntentModel.from_pretrained(folder)
    assert model.recognizer.id == "builtin:165e8ec25ada"
    for clip in (key.removeprefix(f"{kind}/") for key in ANSWERS if key.startswith(kind)):
        then = ANSWERS[f"{kind}/{clip}"]
        if clip == "phones":
            now = model.predict_phones(then["phones"])
        else:
            now = model.predict(CLIPS / f"{clip}.ogg")
        # Another CPU's rounding may tip one phone, and move the scores a little.
        assert Levenshtein.distance(now.phones.split(), then["phones"].split()) <= 1
        assert list(now.scores) == list(then["scores"])
        assert now.intent == then["intent"] or abs(then["score"] - model.threshold) < 0.03
        assert now.scores == pytest.approx(then["scores"], abs=1e-4 if clip == "phones" else 0.03)


@pytest.mark.parametrize("kind", ["model", "export"])
def test_it_answers_as_it_did_and_after_saving_again(released, kind, tmp_path):
    assert_answers_as_released(released / kind, kind)
    IntentModel.from_pretrained(released / kind).save_pretrained(tmp_path / "again")
    assert_answers_as_released(tmp_path / "again", kind)


def test_its_model_still_exports(released, tmp_path):
    export(released / "model", tmp_path / "export")
    assert_answers_as_released(tmp_path / "export", "model")


def test_its_dataset_still_trains_a_model_that_takes_audio(released, tmp_path):
    model = train(released / "dataset", tmp_path / "model", steps=20)
    assert model.recognizer.id == "builtin:165e8ec25ada"
    clips = [CLIPS / f"{label}-21.ogg" for label in model.intents]
    assert [answer.best for answer in model.predict(clips)] == model.intents
    assert evaluate(released / "model", released / "dataset")["accuracy"] == 1
