import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from nested_structs.cli.main import main
from nested_structs.corpora import download


@pytest.fixture(autouse=True)
def only_local_downloads(monkeypatch):
    urlopen = download.urlopen

    def local_urlopen(url, **options):
        assert url.startswith("http://127.0.0.1:"), f"a test asked for {url}"
        return urlopen(url, **options)

    monkeypatch.setattr(download, "urlopen", local_urlopen)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    """Serves a folder, and gives it as a `download.Source`."""
    servers = []

    def start(folder):
        server = HTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return download.Source(f"http://127.0.0.1:{server.server_port}", "Use --from.")

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def prepare(tmp_path, monkeypatch, capsys):
    """Runs `nested-structs prepare` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["prepare", *map(str, arguments)])
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return run
