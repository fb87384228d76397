import asyncio
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from hf_phoneslu import IntentModel
from hf_phoneslu.app.uploads import Uploads
from hf_phoneslu.app.view import answer_html
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.inference.explaining import Explanation, explain
from hf_phoneslu.scoring.decision import Prediction
from hf_phoneslu.transcript import Segment
from tests.helpers import SPEECH, post, running, write_files


@pytest.fixture(scope="module")
def address(word_model):
    with running("-m", "hf_phoneslu", "app", word_model, "--port", 0) as address:
        yield address


def test_concurrent_calls_each_get_their_own_answer(address, word_model, few_words):
    clips = sorted(few_words.glob("test/*/*")) * 2
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda clip: post(address, clip.read_bytes()), clips))
    expected = IntentModel.from_pretrained(word_model).predict(clips)
    for (status, body), answer in zip(replies, expected, strict=True):
        reply = json.loads(body)
        assert (status, reply["intent"], reply["phones"]) == (200, answer.intent, answer.phones)


def test_only_two_large_uploads_are_held_at_once():
    uploads, held, most = Uploads(), set(), []

    async def send(number):
        async def stream():
            for _ in range(4):
                yield bytes(600_000)
                await asyncio.sleep(0)

        async with uploads.body(SimpleNamespace(headers={}, stream=stream)) as body:
            held.add(number)
            await asyncio.sleep(0.01)
            most.append((len(held), len(body)))
            held.remove(number)

    async def together():
        await asyncio.gather(*map(send, range(10)))

    asyncio.run(together())
    assert max(most) == (2, 2_400_000) and len(most) == 10


def test_bad_calls_are_refused_with_the_cause(address):
    assert post(address, b"") == (422, b'{"error":"the file is empty"}')
    assert post(address, b"x" * 50_000_001)[0] == 413
    assert post(address, b"x", **{"Content-Type": "multipart/form-data"})[0] == 415
    assert post(address, SPEECH.read_bytes(), Host="another.example")[0] == 400
    assert post(address, SPEECH.read_bytes(), Origin="http://another.example")[0] == 403
    assert post(address, b"", "/teach/train", Origin=address)[0] == 404


def test_a_port_in_use_and_a_model_without_audio_get_one_line(cli, audio_model, phone_model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (error,) = cli("app", audio_model, "--port", taken.getsockname()[1]).errors
    assert "choose another with --port" in error
    assert "unknown origin" in cli("app", phone_model).errors[0]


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
    assert all(x in repo.files["requirements.txt"] for x in (b"onnxruntime", b"websockets"))
    assert "hf_phoneslu/app/static/page.js" in repo.files
    space = write_files(tmp_path / "space", repo.files)
    # A real Space listens on every interface, which a test must not.
    script = Path(space / "app.py").read_text().replace("space=True", "port=0")
    check = f"import hf_phoneslu; assert hf_phoneslu.__file__.startswith({str(space)!r})\n"
    with running("-c", check + script, cwd=space) as address:
        assert json.loads(post(address, SPEECH.read_bytes())[1])["intent"] == "weather"
