"""Real processes that are killed, run out of room, or share a cache."""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from hf_phoneslu import IntentModel
from hf_phoneslu.data.arrow import column
from hf_phoneslu.data.loading import load_data
from hf_phoneslu.demo import CLIPS
from tests.helpers import python


def start(cache, *arguments):
    command = [sys.executable, "-m", "hf_phoneslu", *map(str, arguments)]
    environment = os.environ | {"PHONESLU_CACHE": str(cache), "OMP_NUM_THREADS": "1"}
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, encoding="utf-8")


def kill_at(process, folder, pattern):
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    process.kill()
    process.communicate()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def earlier(phone_model, tmp_path):
    return shutil.copytree(phone_model, tmp_path / "model")


def test_killed_transcription_resumes_in_two_runs_that_share_the_cache(tmp_path):
    cache = tmp_path / "cache"
    kill_at(start(cache, "dataset", CLIPS, "-o", tmp_path / "one"), cache, "*/*/*.arrow")
    assert not (tmp_path / "one").exists()
    runs = [start(cache, "dataset", CLIPS, "-o", tmp_path / name) for name in ("one", "two")]
    for run in runs:
        messages = run.communicate()[1]
        assert run.returncode == 0, messages
        assert not re.search(r"Transcribing.*/200", messages)
    one, two = (column(load_data(tmp_path / x).splits["train"], "phones") for x in ("one", "two"))
    assert len(one) == 152
    assert one == two


def test_killed_training_leaves_the_earlier_model(earlier, phone_table, phone_model, tmp_path):
    run = start(tmp_path / "cache", "train", phone_table, "-o", earlier)
    kill_at(run, tmp_path, ".model.checkpoints/*/checkpoint-*")
    assert contents(earlier) == contents(phone_model)


def test_running_out_of_room_leaves_the_earlier_model(earlier, phone_table, phone_model):
    script = """
import resource, sys
from hf_phoneslu.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
sys.exit(main(sys.argv[1:]))
"""
    result = python("-c", script, "train", phone_table, "-o", earlier, "--steps", 2)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert "File too large" in result.stderr.splitlines()[-1]
    assert contents(earlier) == contents(phone_model)
    assert IntentModel.from_pretrained(earlier).intents
