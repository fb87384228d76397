import json
import os
import shutil
from collections import namedtuple

import pytest
from huggingface_hub import constants

from benchmarks.files import write_audio
from hf_phoneslu import build_dataset, train
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.cli import main
from hf_phoneslu.demo import CLIPS, SENTENCES
from tests.helpers import PHONE_ROWS, serving
from tests.loopback_hub import TOKEN, hub_handler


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
def few_words(tmp_path_factory):
    """Four fixed phrases, each at six speeds, of which two are for testing."""
    root = tmp_path_factory.mktemp("words")
    for label in ("music", "navigation", "video", "weather"):
        speech = load_audio(CLIPS / f"{label}-00.ogg")
        for take, rate in enumerate([14_500, 15_500, 16_500, 17_500, 15_000, 17_000]):
            folder = root / ("train" if take < 4 else "test") / label
            folder.mkdir(parents=True, exist_ok=True)
            write_audio(folder / f"{take}.wav", load_audio(speech, rate))
    return root


@pytest.fixture(scope="session")
def word_model(few_words, tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("models") / "words"
    train(few_words, folder, steps=40)
    return folder


@pytest.fixture(scope="session")
def typed_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "typed"
    train(SENTENCES, folder)
    return folder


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


@pytest.fixture(scope="session")
def audio_dataset(recordings, tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("datasets") / "audio"
    build_dataset(recordings, folder)
    return folder


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A Hub on loopback, for this process's pushes. Gives its repos."""
    repos = {}
    with serving(hub_handler(repos)) as address:
        # Downloads go by a template that was filled in at import.
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield repos
