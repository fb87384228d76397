import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest

from benchmarks.files import write_audio
from hf_phoneslu import IntentModel
from hf_phoneslu.app.view import answer_html
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.inference.explaining import Explanation, explain
from hf_phoneslu.scoring.decision import Prediction
from hf_phoneslu.transcript import Segment
from tests.browser import browser_page
from tests.helpers import SPEECH, shared_data, write_files


@contextmanager
def running(scratch, *arguments, cwd=None):
    environment = os.environ | {"TMPDIR": str(scratch)}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, cwd=cwd, stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def address(audio_model, scratch):
    with running(scratch, "-m", "hf_phoneslu", "app", audio_model, "--port", 0) as address:
        yield address
    assert not list(scratch.glob("phoneslu-*"))


def post(address, body, **headers):
    try:
        reply = build_opener(ProxyHandler({})).open(Request(f"{address}/predict", body, headers))
    except HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.read()


def uploads(scratch):
    return [path for path in scratch.glob("phoneslu-*/**/*") if path.is_file()]


def test_concurrent_calls_each_get_their_own_answer(address, audio_model, recordings, scratch):
    clips = sorted(recordings.glob("*/*")) * 2
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda clip: post(address, clip.read_bytes()), clips))
    expected = IntentModel.from_pretrained(audio_model).predict(clips)
    for (status, body), answer in zip(replies, expected, strict=True):
        reply = json.loads(body)
        assert (status, reply["intent"], reply["phones"]) == (200, answer.intent, answer.phones)
    assert not uploads(scratch)


def test_bad_calls_are_refused_with_the_cause(address):
    assert post(address, b"") == (422, b'{"error":"the file is empty"}')
    assert post(address, b"x" * 50_000_001)[0] == 413
    assert post(address, b"x", **{"Content-Type": "multipart/form-data"})[0] == 415
    assert post(address, SPEECH.read_bytes(), Host="another.example")[0] == 400


def test_a_port_in_use_and_a_model_without_audio_get_one_line(cli, audio_model, phone_model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (error,) = cli("app", audio_model, "--port", taken.getsockname()[1]).errors
    assert "choose another with --port" in error
    assert "unknown origin" in cli("app", phone_model).errors[0]


def speak(page, address):
    page.goto(address)
    page.get_by_role("button", name="Record", exact=True).click()
    page.wait_for_timeout(5000)
    page.get_by_role("button", name="Stop", exact=True).first.click()
    return page.locator("#intent").inner_text().strip()


def microphone(clip, folder):
    wav = write_audio(folder / "voice.wav", np.pad(load_audio(clip), (16_000, 8000)), rate=48_000)
    fake = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    return browser_page(*fake, f"--use-file-for-fake-audio-capture={wav}%noloop")


def test_speaking_and_dropping_clips_in_a_browser(address, scratch, tmp_path):
    write_files(tmp_path, {"notes.wav": "no sound"})
    write_audio(tmp_path / "silence.wav", np.zeros(8000))
    with microphone(SPEECH, tmp_path) as page:
        assert speak(page, address) == "weather"
        assert page.locator("svg[role=img] rect[fill-opacity]").count() > 5
        for name, shown in (("silence.wav", "Not understood"), ("notes.wav", "not audio")):
            page.get_by_role("button", name="Upload file").click()
            page.locator("input[type=file]").set_input_files(tmp_path / name)
            page.locator("#intent", has_text=shown).wait_for()
        assert [url for url in page.asked if not url.startswith((address, "blob:", "data:"))] == []
    assert not uploads(scratch)


def test_a_real_voice_at_the_microphone(cli, tmp_path):
    data = shared_data("mandarin-words")
    for word in ("上海", "中国", "数字"):
        shutil.copytree(data / "train" / word, tmp_path / "data" / word)
    assert cli("train", tmp_path / "data", "-o", tmp_path / "model", "--steps", 30).status == 0
    with (
        running(tmp_path, "-m", "hf_phoneslu", "app", tmp_path / "model", "--port", 0) as address,
        microphone(min((data / "validation" / "中国").iterdir()), tmp_path) as page,
    ):
        assert speak(page, address) == "中国"


def test_each_phone_has_an_influence(audio_model):
    model = IntentModel.from_pretrained(audio_model)
    explained = explain(model, SPEECH)
    assert explained.prediction.scores == pytest.approx(model.predict(SPEECH).scores, abs=1e-4)
    assert len(explained.influence) == len(explained.prediction.phones.split())
    assert sum(explained.influence) > 0
    assert explain(model, np.zeros(8000), 16_000).influence == []


def test_labels_and_phones_stay_text():
    text = '"><script>'
    explained = Explanation(Prediction(text, 1, {text: 1}, text), [Segment(text, 0, 1, 1, {})], [1])
    assert "<script>" not in answer_html(explained, load_audio(SPEECH), 0.5)


def test_a_pushed_space_is_private_and_runs_by_itself(cli, hub, audio_model, tmp_path):
    assert cli("push", audio_model, "me/page", "--space").status == 0
    repo = hub["space", "me/page"]
    assert repo.private
    assert b"sdk: gradio" in repo.files["README.md"]
    assert b"onnxruntime" in repo.files["requirements.txt"]
    space = write_files(tmp_path / "space", repo.files)
    # A real Space listens on every interface, which a test must not.
    script = Path(space / "app.py").read_text().replace("space=True", "port=0")
    check = f"import hf_phoneslu; assert hf_phoneslu.__file__.startswith({str(space)!r})\n"
    with running(tmp_path, "-c", check + script, cwd=space) as address:
        assert json.loads(post(address, SPEECH.read_bytes())[1])["intent"] == "weather"
