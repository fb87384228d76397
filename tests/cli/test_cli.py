import os
import shutil
import zipfile

import numpy as np
import pytest

from benchmarks.files import write_audio
from hf_phoneslu import IntentModel, PhonesluError
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.demo import CLIPS
from tests.helpers import ROOT, SPEECH, python, write_files


def test_demo_from_a_wheel_outside_the_checkout(tmp_path):
    clutter = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=clutter)
    python("-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    for pattern in (
        "hf_phoneslu/**/*.py",
        *(f"hf_phoneslu/**/*.{suffix}" for suffix in "onnx safetensors html js css yaml".split()),
    ):
        assert all((tmp_path / "site" / p.relative_to(ROOT)).exists() for p in ROOT.glob(pattern))

    environment = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "empty"),
    }
    demo = python("-m", "hf_phoneslu", "demo", "-o", "model", cwd=tmp_path, env=environment)
    assert demo.returncode == 0, demo.stderr
    (accuracy,) = (line for line in demo.stdout.splitlines() if line.startswith("accuracy"))
    assert float(accuracy.split()[1]) >= 0.9
    assert IntentModel.from_pretrained(tmp_path / "model").predict(SPEECH).intent == "weather"
    assert '{"place": "hospital"}' in demo.stdout
    assert sum(path.stat().st_size for path in CLIPS.iterdir()) < 2e6


def test_help_and_import_load_nothing_heavy():
    script = """
import contextlib, sys
from hf_phoneslu.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
assert "numpy" not in sys.modules
from hf_phoneslu import IntentModel
assert not {"torch", "transformers", "datasets"} & set(sys.modules)
"""
    assert "transcribe" in python("-c", script, check=True).stdout


def test_transcribe(cli, recordings):
    result = cli("transcribe", recordings / "music", "--json", SPEECH)
    assert result.status == 0
    files = [*sorted((recordings / "music").iterdir()), SPEECH]
    assert [line["file"] for line in result.json] == list(map(str, files))
    last = result.json[-1]
    assert [segment["phone"] for segment in last["segments"]] == last["phones"].split()
    assert set(last["segments"][0]) == {"phone", "start", "end", "probability", "alternatives"}
    assert cli("transcribe", SPEECH).out.startswith(f"{SPEECH}\t{last['phones'][:3]}")


def test_predict_answers_the_good_files_and_names_the_bad(cli, audio_model, tmp_path):
    write_files(tmp_path, {"empty.wav": ""})
    write_audio(tmp_path / "long.wav", np.resize(load_audio(SPEECH), 31 * 16_000))
    write_audio(tmp_path / "silence.wav", np.zeros(16_000))
    result = cli("predict", audio_model, tmp_path, tmp_path / "gone.wav", SPEECH, "--json")
    assert result.status == 1
    empty, long, silence, gone, good = result.json
    assert empty == {"file": str(tmp_path / "empty.wav"), "error": "the file is empty"}
    assert "one command per clip" in long["error"]
    assert (silence["intent"], silence["score"]) == (None, pytest.approx(0.5, abs=0.01))
    assert result.errors[2:] == [f"error: {gone['file']}: No such file or directory"]
    assert list(good) == "file intent reason slots text score scores phones".split()
    assert good["intent"] == "weather"
    assert good["score"] == good["scores"]["weather"]
    assert sum(good["scores"].values()) == pytest.approx(1)


def test_python_takes_paths_bytes_arrays_and_lists(audio_model, recordings):
    model = IntentModel.from_pretrained(audio_model)
    alone = model.predict(str(SPEECH))
    assert model.predict(SPEECH.read_bytes()) == alone
    assert model.predict(load_audio(SPEECH), sampling_rate=16_000) == alone
    *_, batched, failed = model.predict([*recordings.glob("*/*"), SPEECH, b"junk"])
    assert batched.scores == pytest.approx(alone.scores, abs=0.02)
    assert (failed.intent, failed.error[:9]) == (None, "not audio")
    assert model.predict([]) == []
    with pytest.raises(TypeError, match="a path, a file, bytes or an array, not int"):
        model.predict(7)
    with pytest.raises(PhonesluError, match=r"gone\.wav: No such file"):
        model.predict("gone.wav")


def test_predict_phones(cli, phone_model):
    assert cli("predict", phone_model, "--phones", "kʰ a i t ə ŋ").out.startswith("开灯\t")


def test_evaluate_scores(cli, phone_model, tmp_path):
    rows = "kʰ a i t ə ŋ,开灯", "kʰ a i t ə ŋ,NA", "ʈʂʰ y s o ɹ,NA", "ʈʂʰ y s o ɹ a,NA"
    write_files(tmp_path, {"mine.csv": "\n".join(["phones,label", *rows])})
    (scores,) = cli("evaluate", phone_model, tmp_path / "mine.csv", "--json").json
    assert scores == {
        "n": 4,
        "accuracy": 0.75,
        "macro_f1": pytest.approx((0.8 + 2 / 3) / 2),
        "per_class": {
            "NA": pytest.approx({"precision": 1, "recall": 2 / 3, "f1": 0.8, "support": 3}),
            "开灯": pytest.approx({"precision": 0.5, "recall": 1, "f1": 2 / 3, "support": 1}),
        },
        "accepted": 1,
        "false_accepted": None,
        "exact": 0.75,
        "per_slot": {},
        "skipped": 0,
        "trained_on": 0,
    }
    assert "accuracy       0.750" in cli("evaluate", phone_model, tmp_path / "mine.csv").out


def test_evaluate_on_audio(cli, audio_model, recordings):
    (scores,) = cli("evaluate", audio_model, recordings, "--json").json
    assert (scores["n"], scores["accuracy"]) == (8, 1)


def test_a_missing_input_gets_one_line(cli, phone_model, phone_table, tmp_path):
    gone = tmp_path / "gone"
    for arguments, message in [
        (("train", gone, "-o", tmp_path / "m"), f"{gone}: no such file or folder"),
        (("predict", gone, SPEECH), f"{gone}: no such file or folder"),
        (("predict", tmp_path, SPEECH), f"{tmp_path}: not a phoneslu model"),
        (("transcribe", tmp_path), f"{tmp_path}: holds no audio files"),
        (("transcribe", SPEECH, "--recognizer", "nope"), "nope: not a recogniser"),
        (("evaluate", phone_model, phone_table, "--split", "x"), f"{phone_table}: has no x split"),
    ]:
        result = cli(*arguments)
        assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
        assert result.err.startswith(f"error: {message}")


@pytest.mark.parametrize(
    "arguments",
    ["", "train data", "predict m", "predict m a.wav --phones a", "train d -o m --seed x"],
)
def test_wrong_usage_exits_with_2(cli, arguments):
    assert cli(*arguments.split()).status == 2
