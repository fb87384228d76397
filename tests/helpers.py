import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from hf_phoneslu import IntentModel
from hf_phoneslu.demo import CLIPS

ROOT = Path(__file__).parent.parent
SPEECH = CLIPS / "weather-20.ogg"
PHONE_ROWS = [
    *((f"kʰ a i t ə ŋ {end}", "开灯") for end in "a ə i u".split()),
    *((f"k w ã n m ɛ {end}", "01") for end in "a ə i u".split()),
    *((f"ʈʂʰ y s o ɹ {end}", "NA") for end in "a ə i u".split()),
]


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
