"""What a user had before a run is there after it, and other libraries' contracts are kept."""

import os
import shutil

import datasets
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from hf_phoneslu import IntentModel, PhonesluError, pretrain, train
from hf_phoneslu._support import devices
from hf_phoneslu.training.optimizer import MuonAdamW
from tests.helpers import python, write_files


def test_retraining_keeps_what_the_user_wrote_in_the_card(phone_table, phone_model, tmp_path):
    card = shutil.copytree(phone_model, tmp_path / "model") / "README.md"
    text = card.read_text().replace("---\n", "---\nlicense: mit\n", 1)
    card.write_text(text.replace("## Data", "For my grandmother.\n\n## Data"))
    other = write_files(tmp_path, {"b.csv": phone_table.read_text().replace("NA", "new")}) / "b.csv"
    for _ in range(2):
        train(other, card.parent, steps=2)
        text = card.read_text()
        assert text.count("For my grandmother.") == text.count("license: mit") == 1
        assert "| new |" in text and "| NA |" not in text


def test_training_over_the_start_must_keep_its_commands(phone_table, phone_model, tmp_path):
    model = shutil.copytree(phone_model, tmp_path / "model")
    other = write_files(tmp_path, {"b.csv": phone_table.read_text().replace("NA", "new")}) / "b.csv"
    with pytest.raises(PhonesluError, match="would lose its commands 'NA'"):
        train(other, model, start_from=model, steps=2)


def test_a_kill_between_the_two_renames_loses_nothing(phone_model, tmp_path):
    script = """
import os, pathlib, sys
from hf_phoneslu import IntentModel
rename = pathlib.Path.rename
pathlib.Path.rename = lambda a, b: os._exit(9) if a.name == "new" else rename(a, b)
IntentModel.from_pretrained(sys.argv[1], threshold=0).save_pretrained(sys.argv[1])
"""
    model = shutil.copytree(phone_model, tmp_path / "model")
    assert python("-c", script, model).returncode == 9 and not model.exists()
    assert IntentModel.from_pretrained(model).threshold > 0
    assert os.listdir(tmp_path) == ["model"]  # noqa: PTH208


def test_no_evidence_is_left_in_the_cache_of_datasets(audio_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    train(audio_dataset, tmp_path / "model", steps=2)
    assert not list(tmp_path.glob("cache/**/*.arrow"))


def test_an_overflow_in_16_bits_changes_no_weight():
    model = torch.nn.ModuleDict({"a": torch.nn.ModuleDict({"encoder": torch.nn.Linear(4, 4)})})
    layer, scaler = model["a"]["encoder"], torch.amp.GradScaler("cpu")
    optimizer = MuonAdamW(model, 0.1, 0.1)
    for size, changes in ((float("inf"), False), (1, True)):
        before = layer.weight.detach().clone()
        optimizer.zero_grad()
        scaler.scale(layer(torch.ones(4)).sum() * size).backward()
        scaler.step(optimizer)
        scaler.update()
        assert layer.weight.isfinite().all() and layer.weight.equal(before) != changes


def test_a_gpu_that_cannot_run_leaves_the_work_to_the_cpu(monkeypatch, caplog):
    broken = torch.device("cuda", 99)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: broken)
    assert devices.best_device().type == "cpu"
    assert "the CPU does the work" in caplog.text


def test_a_bare_checkpoint_is_a_start(phone_model, phone_table, tmp_path):
    for kind in (AutoModelForSequenceClassification, AutoTokenizer):
        kind.from_pretrained(phone_model).save_pretrained(tmp_path / "run" / "checkpoint-9")
    model = train(phone_table, tmp_path / "model", start_from=tmp_path / "run", steps=30)
    assert model.predict_phones("kʰ a i t ə ŋ a").best == "开灯"


def test_pretrain_takes_steps(phone_table, tmp_path):
    losses = [pretrain(phone_table, tmp_path / str(steps), steps=steps).loss for steps in (2, 60)]
    assert losses[1] < losses[0]
