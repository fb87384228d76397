"""Enough of the Hub, on loopback, for the real clients to push and load."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

TOKEN = "hf_notARealToken"
API = re.compile(r"/api/(model|dataset|space)s/([^/]+/[^/]+)(?:/([a-z-]+)/([^/]+)(?:/(.*))?)?")
FILE = re.compile(r"/(?:(dataset|space)s/)?([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})

    @property
    def head(self):
        return list(self.commits)[-1]

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[hashlib.sha1(repr((self.head, files)).encode()).hexdigest()] = files


def hub_handler(repos):
    """`repos` maps a kind of repo and its id to a `Repo`."""
    blobs = {}

    class Hub(BaseHTTPRequestHandler):
        def route(self):
            self.address = f"http://{self.headers['Host']}"
            self.signed_in = self.headers["Authorization"] == f"Bearer {TOKEN}"
            self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            path = unquote(urlsplit(self.path).path)
            if self.command == "PUT":
                blobs[hashlib.sha256(self.body).hexdigest()] = self.body
                return self.reply({})
            if match := API.fullmatch(path) or FILE.fullmatch(path):
                kind, name, *rest = match.groups()
                repo = repos.get((kind or "model", name))
                if not repo or (repo.private and not self.signed_in):
                    return self.refuse(404, "RepoNotFound")
                verb, revision, file = rest if match.re is API else ("resolve", *rest)
                revision = repo.head if revision in (None, "main") else revision
                if revision not in repo.commits:
                    return self.refuse(404, "RevisionNotFound")
                return self.in_repo(name, repo, verb, revision, file)
            if not self.signed_in:
                return self.refuse(401, "Unauthorized")
            return self.for_user(path, json.loads(self.body or "{}"))

        do_GET = do_HEAD = do_POST = do_PUT = route

        def for_user(self, path, asked):
            if path == "/api/whoami-v2":
                return self.reply({"name": "me"})
            if path == "/api/validate-yaml":
                if yaml.safe_load(asked["content"].split("\n---\n")[0]).get("license") == "mine":
                    return self.reply({"errors": [{"message": "no such license"}]}, 400)
                return self.reply({})
            if path == "/api/repos/create" and asked["name"] == "unpaid":
                return self.reply({"error": "This needs a paid account"}, 402)
            if path == "/api/repos/create":
                key = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
                status = 409 if key in repos else 200
                repos.setdefault(key, Repo(asked.get("visibility") == "private"))
                return self.reply({"url": f"{self.address}/{key[1]}"}, status)
            if path.endswith("/objects/batch"):
                upload = {"actions": {"upload": {"href": f"{self.address}/blob"}}}
                return self.reply({"objects": [blob | upload for blob in asked["objects"]]})
            return self.refuse(404, "EntryNotFound")

        def in_repo(self, name, repo, verb, revision, file):
            files = repo.commits[revision]
            if verb == "resolve":
                return self.send_file(files.get(file), revision)
            if verb in ("tree", "paths-info"):
                wanted = parse_qs(self.body.decode()).get("paths", files)
                found = [p for p in files if p in wanted and p.startswith(file or "")]
                if file and not found:
                    return self.refuse(404, "EntryNotFound")
                return self.reply(
                    [{"type": "file", "path": p, "size": len(files[p]), "oid": p} for p in found]
                )
            if verb == "preupload":
                paths = [entry["path"] for entry in json.loads(self.body)["files"]]
                modes = ["regular" if p.endswith((".json", ".md")) else "lfs" for p in paths]
                answers = zip(paths, modes, strict=True)
                return self.reply(
                    {
                        "files": [
                            {"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in answers
                        ]
                    }
                )
            if verb == "commit":
                repo.commit(self.changed(dict(files)))
                url = f"{self.address}/{name}/commit/{repo.head}"
                return self.reply({"commitUrl": url, "commitOid": repo.head})
            siblings = [{"rfilename": path} for path in files]
            info = {"id": name, "sha": revision, "private": repo.private, "siblings": siblings}
            card = files.get("README.md", b"").decode().split("\n---\n")[0]
            return self.reply(info | {"cardData": yaml.safe_load(card)})

        def changed(self, files):
            for line in map(json.loads, self.body.splitlines()):
                value = line["value"]
                if line["key"] == "file":
                    files[value["path"]] = base64.b64decode(value["content"])
                elif line["key"] == "lfsFile":
                    files[value["path"]] = blobs[value["oid"]]
                elif line["key"] == "deletedFile":
                    del files[value["path"]]
            return files

        def send_file(self, content, revision):
            headers = {"X-Repo-Commit": revision}
            if content is None:
                return self.reply(b"", 404, headers | {"X-Error-Code": "EntryNotFound"})
            headers["ETag"] = hashlib.sha1(content).hexdigest()
            if span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or ""):
                return self.reply(content[int(span[1]) : int(span[2] or 2**62) + 1], 206, headers)
            return self.reply(content, 200, headers)

        def refuse(self, status, code):
            self.reply({"error": code}, status, {"X-Error-Code": code})

        def reply(self, body, status=200, headers=None):
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {**(headers or {}), "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    return Hub
