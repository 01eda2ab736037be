"""Just enough of the hub's HTTP interface, on loopback, for both stacks' clients."""

import base64
import hashlib
import json
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN, USER = "hf_made_up", "me"


def digest(content):
    return hashlib.sha256(content).hexdigest()


def commit_of(files):
    return digest(repr(sorted(files.items())).encode())[:40]


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.private, self.large_files = {}, set(), {}
        self.downloads, self.claimed_size, self.is_down = [], None, False
        self.error_status = None


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.server.is_down:
            return
        if self.server.error_status:
            self.send({"error": "try later"}, self.server.error_status)
            return
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.is_user = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        path, repo = unquote(urlsplit(self.path).path), r"([^/]+/[^/]+)"
        for pattern, route in {
            "/api/repos/create": self.create,
            "/api/validate-yaml": dict,
            f"/api/models/{repo}(?:/revision/(.+))?": self.info,
            f"/api/models/{repo}/tree/.+": self.tree,
            f"/api/models/{repo}/preupload/main": self.preupload,
            f"/api/models/{repo}/commit/main": self.commit,
            rf"/{repo}\.git/info/lfs/objects/batch": self.batch,
            "/large/(.+)": self.store,
            f"/{repo}/resolve/[^/]+/(.+)": self.resolve,
        }.items():
            if match := re.fullmatch(pattern, path):
                with suppress(KeyError):
                    self.send(route(*match.groups()))
                    return
        self.send({"error": "not found"}, 404 if self.is_user else 401)

    do_HEAD = do_POST = do_PUT = do_GET

    def send(self, answer, status=200):
        content, headers = (
            answer if isinstance(answer, tuple) else (json.dumps(answer).encode(), {})
        )
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def files(self, repo):
        if not self.is_user and (self.command == "POST" or repo in self.server.private):
            raise KeyError(repo)
        return self.server.repos[repo]

    def create(self):
        asked = json.loads(self.body)
        repo = f"{asked['organization'] or USER}/{asked['name']}"
        if self.is_user and repo not in self.server.repos:
            self.server.repos[repo] = {}
            if asked.get("private") or asked.get("visibility") == "private":
                self.server.private.add(repo)
        self.files(repo)
        return {"url": f"{self.server.url}/{repo}"}

    def info(self, repo, revision):
        files = self.files(repo)
        if revision not in (None, "main", commit_of(files)):
            raise KeyError(revision)
        siblings = [
            {"rfilename": name, "size": self.server.claimed_size or len(content)}
            for name, content in files.items()
        ]
        is_private = repo in self.server.private
        return {"id": repo, "sha": commit_of(files), "private": is_private, "siblings": siblings}

    def tree(self, repo):
        return [
            {"type": "file", "path": name, "size": len(content), "oid": digest(content)[:40]}
            for name, content in self.files(repo).items()
        ]

    def resolve(self, repo, name):
        files = self.files(repo)
        self.server.downloads.append(name)
        return files[name], {"X-Repo-Commit": commit_of(files), "ETag": digest(files[name])[:40]}

    def preupload(self, repo):
        def mode(name):
            return "lfs" if name.startswith("weights") else "regular"

        names = [file["path"] for file in json.loads(self.body)["files"]]
        return {"files": [{"path": n, "uploadMode": mode(n), "shouldIgnore": False} for n in names]}

    def batch(self, repo):
        objects = json.loads(self.body)["objects"]
        for each in objects:
            each["actions"] = {"upload": {"href": f"{self.server.url}/large/{each['oid']}"}}
        return {"objects": objects}

    def store(self, oid):
        self.server.large_files[digest(self.body)] = self.body
        return {}

    def commit(self, repo):
        files, lines = self.files(repo), [json.loads(line) for line in self.body.splitlines()]
        if "summary" in lines[0]:  # The old client sends one object.
            kinds = ("file", "lfsFile", "deletedFile")
            lines = [
                {"key": kind, "value": each} for kind in kinds for each in lines[0][f"{kind}s"]
            ]
        for kind, value in ((line["key"], line["value"]) for line in lines):
            if kind == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif kind == "lfsFile":
                files[value["path"]] = self.server.large_files[value["oid"]]
            elif kind == "deletedFile":
                del files[value["path"]]
        commit = commit_of(files)
        return {"commitUrl": f"{self.server.url}/{repo}/commit/{commit}", "commitOid": commit}
