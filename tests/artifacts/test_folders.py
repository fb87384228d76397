import json
import shutil
import signal

import pytest

from hf_phoneslu import IntentModel, PhonesluError
from hf_phoneslu.artifacts.folders import check_output, read_manifest, writing
from tests.helpers import python, write_files


def save(folder, text):
    with writing(folder, "model", {}) as new:
        (new / "weights.safetensors").write_text(text)


def test_own_output_is_replaced_and_leaves_nothing_behind(tmp_path):
    save(tmp_path / "model", "first")
    save(tmp_path / "model", "second")
    assert (tmp_path / "model" / "weights.safetensors").read_text() == "second"
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_other_files_are_never_replaced(tmp_path, monkeypatch):
    save(tmp_path / "model", "first")
    save(tmp_path / "annotated", "first")
    write_files(tmp_path, ["annotated/notes.txt", "photos/a.jpg", "file"])
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for name, kind, cause in [
        ("annotated", "model", "notes.txt"),
        ("photos", "model", "a.jpg"),
        ("file", "model", "is a file"),
        ("file/inside", "model", "not a writable folder"),
        ("model", "dataset", "holds a model"),
        ("here", "model", "in use"),
    ]:
        with pytest.raises(PhonesluError, match=cause):
            check_output(tmp_path / name, kind)


def test_a_failed_write_keeps_the_earlier_output(tmp_path):
    save(tmp_path / "model", "first")
    with pytest.raises(PhonesluError, match="No space"), writing(tmp_path / "model", "model", {}):
        raise OSError(28, "No space left on device")
    assert (tmp_path / "model" / "weights.safetensors").read_text() == "first"
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_killed_write_keeps_the_earlier_output(tmp_path):
    save(tmp_path / "model", "first")
    script = """
import os, pathlib, signal
from hf_phoneslu.artifacts.folders import writing
with writing(pathlib.Path("model"), "model", {}) as new:
    (new / "weights.safetensors").write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert python("-c", script, cwd=tmp_path).returncode == -signal.SIGKILL
    assert list(read_manifest(tmp_path / "model", "model")["files"]) == ["weights.safetensors"]
    assert (tmp_path / "model" / "weights.safetensors").read_text() == "first"


@pytest.mark.parametrize(
    "pattern",
    [
        "model.safetensors",
        "evidence.*",
        "ridge.*",
        "templates.*",
        "encoder-*",
        "config.json",
        "tokenizer.json",
        "phoneslu.*",
    ],
)
def test_a_damaged_model_is_refused(audio_model, tmp_path, pattern):
    (path,) = shutil.copytree(audio_model, tmp_path / "copy").glob(pattern)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(PhonesluError, match=r"copy.*damaged"):
        IntentModel.from_pretrained(tmp_path / "copy")
    path.unlink()
    with pytest.raises(PhonesluError, match=path.name):
        IntentModel.from_pretrained(tmp_path / "copy")


def test_weights_are_as_readable_as_the_other_files(audio_model):
    assert len({path.stat().st_mode for path in audio_model.iterdir()}) == 1


def test_a_newer_format_is_refused(phone_model, tmp_path):
    path = shutil.copytree(phone_model, tmp_path / "copy") / "phoneslu.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": 99}))
    with pytest.raises(PhonesluError, match=r"has format 99.*upgrade"):
        IntentModel.from_pretrained(tmp_path / "copy")
