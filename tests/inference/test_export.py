import json
import os
import shutil
import threading
import time

import pytest

from hf_phoneslu import IntentModel, PhonesluError, evaluate, export, train
from hf_phoneslu._support.threads import map_in_threads
from hf_phoneslu.demo import CLIPS
from tests.helpers import PHONE_ROWS, ROOT, SPEECH, python


@pytest.fixture(scope="module")
def exported(audio_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported") / "model"
    export(audio_model, folder)
    return folder


def assert_agree(ours, theirs):
    assert (ours.intent, ours.phones) == (theirs.intent, theirs.phones)
    assert ours.scores == pytest.approx(theirs.scores, abs=1e-3)


def test_it_answers_as_its_original_does(exported, audio_model, recordings):
    ours, theirs = map(IntentModel.from_pretrained, (exported, audio_model))
    clips = [*sorted(CLIPS.glob("*-2[0-2].ogg")), b""]
    for pair in zip(ours.predict(clips), theirs.predict(clips), strict=True):
        assert_agree(*pair)
    for phones in ("", "a", "t a o " * 500):
        assert_agree(ours.predict_phones(phones), theirs.predict_phones(phones))
    assert evaluate(exported, recordings) == evaluate(audio_model, recordings)


@pytest.mark.parametrize("kind", ["exported", "audio_model"])
def test_prediction_needs_no_torch_no_network_and_no_cache(request, kind, tmp_path):
    script = """
import os, sys
from hf_phoneslu.cli import main
main(["predict", *sys.argv[1:], "--json"])
assert not {"torch", "transformers", "tokenizers", "huggingface_hub", "scipy"} & set(sys.modules)
assert "exported" not in sys.argv[1] or not {"onnx", "safetensors", "yaml"} & set(sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "HF_HUB_OFFLINE": "1"}
    result = python(
        "-c", script, request.getfixturevalue(kind), SPEECH, env=environment, check=True
    )
    assert json.loads(result.stdout)["intent"] == "weather"
    assert not any(tmp_path.iterdir())


def test_it_holds_no_local_path_and_damage_is_refused(exported, tmp_path):
    assert not any(bytes(ROOT) + b"/" in file.read_bytes() for file in exported.iterdir())
    graph = shutil.copytree(exported, tmp_path / "copy") / "classifier.onnx"
    graph.write_bytes(graph.read_bytes()[:-9])
    with pytest.raises(PhonesluError, match=r"classifier\.onnx.*damaged"):
        IntentModel.from_pretrained(tmp_path / "copy")


def test_it_never_replaces_its_original(cli, audio_model):
    (error,) = cli("export", audio_model, "-o", audio_model).errors
    assert "holds a model" in error


def test_a_cnn_lstm_of_phone_strings(cli, phone_table, tmp_path):
    theirs = train(phone_table, tmp_path / "model", arch="cnn-lstm", steps=20)
    assert cli("export", tmp_path / "model", "-o", tmp_path / "exported").status == 0
    ours = IntentModel.from_pretrained(tmp_path / "exported")
    for phones in ("", PHONE_ROWS[0][0], PHONE_ROWS[5][0] * 9):
        assert_agree(ours.predict_phones(phones), theirs.predict_phones(phones))
    assert evaluate(ours, phone_table) == evaluate(theirs, phone_table)


def test_threads_keep_the_order_and_read_only_a_little_ahead(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    numbers, threads = iter(range(10**9)), set()

    def work(number):
        threads.add(threading.get_ident())
        time.sleep(number * 7 % 5 / 1000)
        return -number

    results = map_in_threads(work, numbers)
    assert [next(results) for _ in range(50)] == list(range(0, -50, -1))
    assert next(numbers) < 100
    assert len(threads) > 1
