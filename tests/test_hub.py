"""Hub ids, through the real client and a read-only Hub on loopback."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from .helpers import python

COMMIT = "0" * 40


def handler(repos):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(urlsplit(self.path).path)
            folder = next((folder for name, folder in repos.items() if f"/{name}" in path), None)
            if folder is None:
                return self.reply(404, b"", {"X-Error-Code": "RepoNotFound"})
            if "/resolve/" in path:
                body = (folder / path.split("/resolve/")[1].partition("/")[2]).read_bytes()
                etag = hashlib.sha1(body).hexdigest()
                return self.reply(200, body, {"ETag": etag, "X-Repo-Commit": COMMIT})
            files = [
                {"type": "file", "path": file.name, "size": file.stat().st_size, "oid": file.name}
                for file in folder.iterdir()
            ]
            siblings = [{"rfilename": file["path"]} for file in files]
            info = {"id": "me/repo", "sha": COMMIT, "siblings": siblings}
            return self.reply(200, json.dumps(files if "/tree/" in path else info).encode(), {})

        do_HEAD = do_GET

        def reply(self, status, body, headers):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

    return Hub


@pytest.fixture
def on_hub(cli, phone_model, phone_table, tmp_path):
    cli("dataset", phone_table, "-o", tmp_path / "dataset")
    repos = {"me/commands": phone_model, "me/phones": tmp_path / "dataset"}
    with ThreadingHTTPServer(("127.0.0.1", 0), handler(repos)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "home"),
            "HF_HUB_DISABLE_XET": "1",
        }
        yield lambda *arguments: python("-m", "hf_phoneslu", *arguments, env=environment)
        server.shutdown()


def test_model_and_dataset_by_hub_id(on_hub):
    result = on_hub("evaluate", "me/commands", "me/phones", "--split", "train", "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["accuracy"] == 1


def test_an_unknown_id_gets_one_line(on_hub):
    result = on_hub("predict", "me/nothing", "--phones", "a")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith("error: me/nothing: no such file or folder, and")
