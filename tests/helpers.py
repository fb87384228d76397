import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pytest

from hf_phoneslu import IntentModel
from hf_phoneslu.audio.decoding import load_audio
from hf_phoneslu.demo import CLIPS

ROOT = Path(__file__).parent.parent
SPEECH = CLIPS / "weather-20.ogg"
PHONE_ROWS = [
    *((f"kʰ a i t ə ŋ {end}", "开灯") for end in "a ə i u".split()),
    *((f"k w ã n m ɛ {end}", "01") for end in "a ə i u".split()),
    *((f"ʈʂʰ y s o ɹ {end}", "NA") for end in "a ə i u".split()),
]


def phrase(label, rate=16_000):
    """The one of `few_words`, without the silence at its ends. Another rate makes another take."""
    speech = load_audio(load_audio(CLIPS / f"{label}-00.ogg"), rate)
    loud = np.flatnonzero(np.abs(speech) > 0.03 * np.abs(speech).max())
    return speech[loud[0] : loud[-1]]


def in_a_row(*parts):
    """Sounds, and pauses in seconds, over a faint hiss. Also gives each sound's span."""
    pieces = [np.zeros(int(x * 16_000)) if np.isscalar(x) else x for x in parts]
    edges = pairwise(np.cumsum([0, *map(len, pieces)]) / 16_000)
    sound = np.concatenate(pieces)
    sound += np.random.default_rng(0).normal(0, 5e-4, len(sound))
    spans = [span for span, x in zip(edges, parts, strict=True) if not np.isscalar(x)]
    return sound.astype(np.float32), spans


def pcm(sound):
    return (sound * 32_767).astype("<i2").tobytes()


@contextmanager
def running(*arguments, **options):
    """A server in a process of its own. Gives the address that it prints."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.terminate()


def shared_data(name):
    folder = ROOT.parent / "shared" / "data" / name
    if not folder.is_dir():
        pytest.skip(f"{name} is other people's data, and not part of the repository")
    return folder


@contextmanager
def serving(handler):
    """The address of a server on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def file_handler(reply):
    """`reply` maps a path to its status, its body, and the length to announce."""

    class Files(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = reply(self.path)
            self.send_response(status)
            self.send_header("Content-Length", length)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    return Files


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def snippets(page):
    return re.findall(r"```python\n(.*?)```", page, re.DOTALL)


def write_files(root, files):
    """`files` maps names to their text; a plain list of names gives each its own content."""
    for name in files:
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = files[name] if isinstance(files, dict) else name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def assert_the_network_has_learnt(folder, data):
    """Alone, since the other scorers need no training, and on clips that it has not heard."""
    model = IntentModel.from_pretrained(folder)
    clips = sorted((data / "test").glob("*/*"))
    best = [model.network.score(t).logits.argmax() for t in model.recognizer.transcribe(clips)]
    right = [
        model.intents[index] == clip.parent.name for index, clip in zip(best, clips, strict=True)
    ]
    assert sum(right) >= len(clips) - 1


def post(address, body, path="/predict", **headers):
    try:
        reply = build_opener(ProxyHandler({})).open(Request(address + path, body, headers))
    except HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.read()
