import json
import os
import shutil
from collections import namedtuple

import pytest

from hf_phoneslu import train
from hf_phoneslu.cli import main
from hf_phoneslu.demo import CLIPS

from .helpers import PHONE_ROWS


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["PHONESLU_CACHE"] = str(tmp_path_factory.mktemp("cache"))


class Result(namedtuple("Result", "status out err")):
    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def errors(self):
        return [line for line in self.err.splitlines() if line.startswith("error: ")]


@pytest.fixture
def cli(capsys):
    """The real command line, in this process, which spares each call the imports."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """Two intents with four clips each, in label folders. Tests must not change it."""
    root = tmp_path_factory.mktemp("recordings")
    for label in ("music", "weather"):
        (root / label).mkdir()
        for take in range(4):
            shutil.copy(CLIPS / f"{label}-{20 + take}.ogg", root / label / f"s{take}_{label}.ogg")
    return root


@pytest.fixture(scope="session")
def audio_model(recordings, tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("models") / "audio"
    train(recordings, folder, steps=40)
    return folder


@pytest.fixture(scope="session")
def phone_table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "phones.csv"
    lines = ["phones,label", *(f"{phones},{label}" for phones, label in PHONE_ROWS)]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def phone_model(phone_table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "phones"
    train(phone_table, folder, steps=60)
    return folder
