"""A client of the HTTP service on loopback."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection
from typing import Any, NamedTuple

PATIENCE = 120
"""In seconds."""


class Answer(NamedTuple):
    status: int
    body: Any
    headers: Any


class Client(NamedTuple):
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def connect(self):
        return HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def begin(self, body, path="/predict", headers=None):
        """Sends bytes as they are, and anything else as JSON. `finish` takes what this returns."""
        connection = self.connect()
        written = body if isinstance(body, bytes) else json.dumps(body).encode()
        connection.request("POST", path, written, headers or {})
        return connection

    def post(self, *arguments, **options):
        return finish(self.begin(*arguments, **options))

    def get(self, path, headers=None):
        connection = self.connect()
        connection.request("GET", path, headers=headers or {})
        return finish(connection)

    def wait_for_queue(self, length):
        wait_until(lambda: self.get("/health").body["queued"] == length)


def finish(connection):
    with closing(connection):
        response = connection.getresponse()
        body = response.read().decode(errors="surrogateescape")
    is_json = response.headers["Content-Type"] == "application/json"
    return Answer(response.status, json.loads(body) if is_json else body, response.headers)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
