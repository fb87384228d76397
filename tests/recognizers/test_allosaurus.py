"""Against the stock package. The published weights are replaced by random ones."""

import csv
import hashlib
import io
import json
import os
import shutil
import tarfile
import time
from ast import literal_eval

import numpy as np
import pytest
import torch
from allosaurus.app import read_audio
from rapidfuzz.distance import Levenshtein

from benchmarks import stock_allosaurus
from benchmarks.files import write_audio
from benchmarks.stock_allosaurus import add_weights, stock
from hf_phoneslu import IntentModel, PhonesluError, load_recognizer
from hf_phoneslu.artifacts import downloads
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.recognizers.allosaurus import recognizer as allosaurus
from hf_phoneslu.tokenizer import UNK, build_tokenizer
from hf_phoneslu.transcript import split_phones
from tests.helpers import SPEECH, file_handler, python, serving, shared_data, write_files

PHONES = "a i u e o ã p t k tʂʰ m n ŋ s x l".split()
FEATURES = {
    "model": "mfcc_hires", "backend": "numpy", "sample_rate": 8000, "cep_size": 40,
    "bank_size": 40, "low_freq": 40, "high_freq": 3800, "window_size": 0.025, "window_shift": 0.01,
    "dither": 1.0, "dtype": "float32", "use_energy": False, "cmvn": "speaker", "feature_window": 3,
}  # fmt: skip


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    sizes = {"feat_size": 120, "hidden_size": 16, "layer_size": 2, "phone_size": len(PHONES) + 1}
    language = {"LanguageName": "Few", "ISO6393": "few", "GlottoCode": "feww1234"}
    documents = {
        "am_config.json": sizes
        | {"model": "allosaurus", "proj_size": 0, "lang_size_dict": {}, "model_path": "/home/me"},
        "lm_config.json": {"model": "phone_ipa", "backend": "numpy"},
        "pm_config.json": FEATURES,
        "inventory/index.json": [language | {"phonelists": "few.txt"}],
    }
    files = {name: json.dumps(document) for name, document in documents.items()}
    files |= {"phone.txt": "\n".join(PHONES), "inventory/few.txt": "a\nt\nm\nʘ"}
    return add_weights(write_files(tmp_path_factory.mktemp("allosaurus") / "uni2005", files))


@pytest.fixture(scope="module")
def real_shape(tmp_path_factory):
    return stock_allosaurus.real_shape(shared_data("allosaurus"), tmp_path_factory.mktemp("real"))


def assert_parity(folder, clips, lang):
    theirs, ours = stock(folder), load_recognizer(folder, lang=lang)
    heard = [transcript.phones.split() for transcript in ours.transcribe(clips)]
    assert heard == [split_phones(theirs.recognize(str(clip), lang)) for clip in clips]

    audio = [read_audio(str(clip)) for clip in clips]
    audio.sort(key=lambda sound: -sound.duration())
    network = ours._network
    frames = [network.features(ours.prepare(a.samples / 2**15, a.sample_rate)) for a in audio]
    for sound, (logits, _) in zip(audio, network(frames), strict=True):
        features = torch.from_numpy(theirs.pm.compute(sound))
        expected = theirs.am(features[None], None)[0].detach()
        np.testing.assert_allclose(logits, expected, atol=0.02)
    return {phone for phones in heard for phone in phones}


@pytest.mark.parametrize("lang", ["ipa", "few"])
def test_logits_and_phones_are_the_stock_packages(tiny, tmp_path, lang):
    speech = load_audio(SPEECH)
    clips = [
        write_audio(tmp_path / f"{rate}.wav", speech[cut:], rate=rate)
        for rate, cut in [(8000, 3000), (16_000, 0), (32_000, 9000)]
    ]
    clips.append(write_audio(tmp_path / "padded.wav", np.pad(speech, 4000)))
    phones = assert_parity(tiny, clips, lang)
    assert set() < phones <= {"a", "t", "m"} if lang == "few" else len(phones) > 8


@pytest.mark.parametrize("lang", ["ipa", "cmn"])
def test_parity_on_real_clips_with_the_real_configuration(real_shape, tmp_path, lang):
    words = sorted(shared_data("mandarin-words").rglob("*.*"))[1:200:90]
    clips = [write_audio(tmp_path / f"{i}.wav", load_audio(word)) for i, word in enumerate(words)]
    phones = assert_parity(real_shape, [shared_data("allosaurus") / "A2_0.wav", *clips], lang)
    assert len(phones) > (60 if lang == "ipa" else 15)


def test_the_tokenizer_keeps_all_229_phones_whole(real_shape):
    phones = (real_shape / "phone.txt").read_text(encoding="utf-8").split()[::2]
    ids = build_tokenizer(split_phones(" ".join(phones))).encode(" ".join(phones)).ids[1:-1]
    assert len(ids) == len(set(ids)) == 229 and UNK not in ids


@pytest.mark.skipif(
    not os.environ.get("PHONESLU_TEST_ALLOSAURUS"),
    reason="set PHONESLU_TEST_ALLOSAURUS to 'allosaurus', or to the real model's folder",
)
def test_the_real_weights_give_the_released_transcript():
    table = shared_data("paper") / "Datasets" / "chinese_LM_data" / "partition_A.csv"
    rows = dict(csv.reader(table.read_text(encoding="utf-8").splitlines()))
    released = split_phones(" ".join(literal_eval(rows["A2_0.wav"])))
    recognizer = load_recognizer(os.environ["PHONESLU_TEST_ALLOSAURUS"])
    (heard,) = recognizer.transcribe([shared_data("allosaurus") / "A2_0.wav"])
    # The authors' version of the package may have dithered its input.
    assert Levenshtein.normalized_distance(heard.phones.split(), released) < 0.1


def test_what_the_stock_reader_fails_on(tiny, tmp_path):
    speech = load_audio(SPEECH)
    clips = [write_audio(tmp_path / f"{c}.WAV", speech, c) for c in ("pcm_s24le", "pcm_f32le")]
    clips += [np.zeros(8000), speech[5000:5100], np.array([0.5])]
    deep, floating, *nothing = load_recognizer(tiny).transcribe(clips, 16_000)
    assert deep.phones == floating.phones != ""
    assert [transcript.phones for transcript in nothing] == ["", "", ""]


def test_a_model_carries_a_local_recogniser_without_pickle_or_path(cli, tiny, recordings, tmp_path):
    local, model = shutil.copytree(tiny, tmp_path / "local"), tmp_path / "model"
    flags = "--recognizer", local, "--lang", "few"
    (heard,) = cli("transcribe", SPEECH, *flags, "--json").json
    assert cli("dataset", recordings, *flags, "-o", tmp_path / "data").status == 0
    shutil.rmtree(local)
    for _ in range(2):  # the second replaces the first, subfolder and all
        assert cli("train", tmp_path / "data", "--steps", 2, "-o", model).status == 0
    assert IntentModel.from_pretrained(model).predict(SPEECH).phones == heard["phones"]
    assert not list(model.rglob("*.pt"))
    assert "/home/me" not in (model / "recognizer" / "am_config.json").read_text()
    (model / "recognizer" / "notes.txt").write_text("mine")
    assert "recognizer/notes.txt" in cli("train", tmp_path / "data", "-o", model).errors[0]


def test_wrong_language_or_folder(cli, tiny, tmp_path):
    assert "no such language" in cli("transcribe", SPEECH, "--recognizer", tiny, "--lang", "zz").err
    assert "--lang needs --recognizer allosaurus" in cli("transcribe", SPEECH, "--lang", "cmn").err
    bare = shutil.copytree(tiny, tmp_path / "bare", ignore=shutil.ignore_patterns("*.pt"))
    assert "has no model.pt" in cli("transcribe", SPEECH, "--recognizer", bare).errors[0]


def archive_of(folder, name):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(folder, name)
    return packed.getvalue()


@pytest.fixture
def fetch(monkeypatch, tmp_path):
    def run(reply, expected):
        monkeypatch.setenv("PHONESLU_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(allosaurus, "CHECKSUM", hashlib.sha256(expected).hexdigest())
        with serving(file_handler(reply)) as address:
            monkeypatch.setattr(allosaurus, "URL", f"{address}/uni2005.tar.gz")
            return allosaurus.published_model()

    return run


def test_the_weights_are_downloaded_once(cli, fetch, tiny, capsys):
    body = archive_of(tiny, "uni2005")
    folder = fetch(lambda _: (200, body, len(body)), body)
    assert "100%" in capsys.readouterr().err
    assert list(folder.parent.iterdir()) == [folder]
    fetched, local = (cli("transcribe", SPEECH, "--recognizer", r) for r in ("allosaurus", tiny))
    assert (fetched.status, fetched.out) == (0, local.out)


@pytest.mark.parametrize("fault", ["404", "IncompleteRead", "SHA256", "timed out", "outside"])
def test_a_failed_download_says_why_and_leaves_nothing(fetch, tiny, tmp_path, monkeypatch, fault):
    body = archive_of(tiny, "../../../escaped" if fault == "outside" else "uni2005")
    replies = {"404": (404, b"", 0), "IncompleteRead": (200, body[:99], len(body))}
    replies["SHA256"] = 200, b"<html>", 6

    def reply(_):
        if fault == "timed out":
            time.sleep(0.5)
        return replies.get(fault, (200, body, len(body)))

    if fault == "timed out":
        monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(PhonesluError, match=fault) as failure:
        fetch(reply, body)
    assert fault == "outside" or "unpack it so that" in str(failure.value)
    assert [path.name for path in tmp_path.rglob("*")] == ["cache", "allosaurus"]


def test_without_its_extra_the_error_names_it(tmp_path):
    script = """
import sys
sys.modules["allosaurus"] = sys.modules["matplotlib"] = sys.modules["pooch"] = None
from hf_phoneslu.cli import main
main(["transcribe", sys.argv[1], "--recognizer", "allosaurus"])
main(["reproduce", "-o", sys.argv[2]])
main(["dataset", "catslu", "-o", sys.argv[2]])
"""
    lines = python("-c", script, SPEECH, tmp_path / "out").stderr.splitlines()
    assert ['pip install ".[paper]"' in line for line in lines] == [True] * 3
