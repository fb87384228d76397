"""Several ranks, the user's `TrainingArguments`, and resuming."""

import os
import socket

import pytest
from datasets import load_dataset
from transformers import TrainingArguments

from hf_phoneslu import PhonesluError, pretrain, train
from hf_phoneslu.training import trainer
from tests.helpers import assert_the_network_has_learnt, python, write_files


def launch(*arguments, **environment):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = "--multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1"
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"} | environment
    launcher = "-m", "accelerate.commands.launch", *flags.split(), "--main_process_port", port
    result = python(*launcher, *arguments, env=environment, timeout=600)
    assert result.returncode == 0, result.stderr
    return result


def test_two_ranks_with_caches_of_their_own_share_out_the_clips(
    recordings, audio_dataset, tmp_path
):
    script = f"""
import os
from hf_phoneslu.cli import main
from hf_phoneslu.recognizers.builtin.recognizer import BuiltinRecognizer as Recognizer
os.environ["PHONESLU_CACHE"] = {str(tmp_path)!r} + "/cache" + os.environ["RANK"]
recognize = Recognizer.recognize
def counted(self, samples):
    os.write(1, os.environ["RANK"].encode())
    return recognize(self, samples)
Recognizer.recognize = counted
raise SystemExit(main(["dataset", {str(recordings)!r}, "-o", {str(tmp_path / "data")!r}]))
"""
    result = launch(write_files(tmp_path, {"run.py": script}) / "run.py")
    assert "".join(sorted(result.stdout[:8])) == "00001111"
    assert result.stdout[8:] == f"Saved {tmp_path / 'data'}: train 8\n"
    shared, alone = (
        load_dataset(str(folder))["train"] for folder in (tmp_path / "data", audio_dataset)
    )
    assert shared.to_dict() == alone.to_dict()


def test_two_ranks_pretrain_and_train(few_words, phone_table, tmp_path):
    command = "-m", "hf_phoneslu"
    assert (
        launch(*command, "pretrain", phone_table, "-o", tmp_path / "lm").stdout.count("Saved") == 1
    )
    flags = "--from", tmp_path / "lm", "--steps", 60, "-o", tmp_path / "model"
    result = launch(*command, "train", few_words, *flags, PHONESLU_CACHE=str(tmp_path / "cache"))
    assert result.stdout.count("Saved") == result.stderr.count("train: 16 rows") == 1
    assert_the_network_has_learnt(tmp_path / "model", few_words)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "lm", "model"]


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize(("run", "stop"), [(train, 5), (train, 23), (pretrain, 5)])
def test_the_same_call_resumes(phone_table, tmp_path, monkeypatch, run, stop):
    options = {"training_args": {"max_steps": 6, "save_steps": 2}}
    steps = []

    def count(self, args, state, *_, **__):
        steps.append(state.global_step)
        if len(steps) == stop:
            raise KeyboardInterrupt

    run(phone_table, tmp_path / "whole", **options)
    monkeypatch.setattr(trainer._Progress, "on_step_end", count)
    with pytest.raises(KeyboardInterrupt):
        run(phone_table, tmp_path / "cut", **options)
    run(phone_table, tmp_path / "cut", **options)
    assert steps[stop - 1 : stop + 2] == [5, 5, 6]
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut", "whole"]


def test_other_settings_do_not_take_up_a_checkpoint(phone_table, tmp_path, monkeypatch):
    options = {"max_steps": 4, "save_steps": 2}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(trainer._Progress, "on_train_end", lambda *_, **__: 1 / 0)
        train(phone_table, tmp_path / "cut", training_args=options)
    for name in ("cut", "whole"):
        train(phone_table, tmp_path / name, seed=1, training_args=options)
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")


def test_flags_of_training_arguments(cli, phone_table, tmp_path):
    table = phone_table.read_text(encoding="utf-8")
    data = write_files(tmp_path / "data", {"train.csv": table, "dev.csv": table})
    flags = [
        *("--learning_rate", 1e-3, data, "--num_train_epochs", 4, "--optim", "adafactor"),
        *("--per_device_train_batch_size", 4, "--gradient_accumulation_steps", 2),
        *("--eval_strategy", "steps", "--eval_steps", 3, "--save_steps", 3),
        *("--activation_checkpointing", "--load_best_model_at_end"),
        *("--output_dir", tmp_path / "mine"),
    ]
    result = cli("train", *flags, "-o", tmp_path / "model")
    assert result.status == 0 and "step 6: eval_loss" in result.err
    assert {path.name for path in (tmp_path / "mine").iterdir()} == {"checkpoint-3", "checkpoint-6"}

    resume = "--resume_from_checkpoint", tmp_path / "mine" / "checkpoint-3"
    again = cli("train", *flags, *resume, "-o", tmp_path / "again")
    assert "resuming from checkpoint-3" in again.err
    assert weights(tmp_path / "again") == weights(tmp_path / "model")

    assert cli("train", data, "-o", tmp_path / "m", "--lerning_rate", 1).status == 2
    for wrong, message in {
        "--push_to_hub": "phoneslu push",
        "--resume_from_checkpoint=true": "holds no checkpoint",
        "--load_best_model_at_end": "do not fit",
    }.items():
        assert message in cli("train", data, "-o", tmp_path / "m", wrong).errors[0]


def test_an_object_of_training_arguments_is_used_whole(phone_table, tmp_path):
    arguments = TrainingArguments(tmp_path / "mine", num_train_epochs=2, use_cpu=True)
    assert pretrain(phone_table, tmp_path / "lm", training_args=arguments).steps == 3
    train(phone_table, tmp_path / "model", training_args=arguments)
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["checkpoint-3"]
    with pytest.raises(PhonesluError, match="lr: not a field"):
        train(phone_table, tmp_path / "model", training_args={"lr": 1})
