import json
import re
import socket
import subprocess
import sys

import pytest

from nested_structs.cli.main import main
from nested_structs.cli.serve import _KERNEL_CACHES
from tests.http_client import PATIENCE, Client, finish, wait_until

pytest.importorskip("fastapi")


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("NESTED_STRUCTS_TOKEN", raising=False)


@pytest.fixture
def error(capsys):
    """The message of a command that fails."""

    def error(*arguments):
        assert main(["serve", "--port", "0", *arguments]) == 1
        return capsys.readouterr().err

    return error


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.slow
def test_it_answers_as_predict_does_and_finishes_after_sigterm(
    lhbn_run, allennlp_command, tmp_path
):
    body = b'{"text": "The IL-2 gene is on in T cells.", "year": 1999}'
    (tmp_path / "in.jsonl").write_bytes(body)
    (tmp_path / "token").write_text("sesame\n")
    options = ["--int8", "--overrides", '{"model.threshold": 0.01}']
    files = [tmp_path / "in.jsonl", "--output-file", tmp_path / "out.jsonl"]
    allennlp_command("predict", lhbn_run, *files, *options)

    command = [sys.executable, "-m", "nested_structs.cli.main", "serve", lhbn_run, "--port", "0"]
    command += [*options, "--token-file", tmp_path / "token"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            ready = next(line for line in process.stderr if line.startswith("Serving"))
            client = Client(int(re.search(r"http://127\.0\.0\.1:(\d+)", ready)[1]))
            assert client.post(body).status == 401
            headers = {"Authorization": "Bearer sesame", "Content-Length": len(body)}
            in_flight = client.begin(body[:10], headers=headers)
            client.wait_for_queue(1)
            process.terminate()
            wait_until(lambda: is_closed(client.port))
            in_flight.send(body[10:])
            answer = finish(in_flight).body
            assert process.wait(PATIENCE) == 0
            assert process.stderr.read() == ""
        finally:
            process.kill()
    assert answer["entities"]
    assert answer == json.loads((tmp_path / "out.jsonl").read_text())


@pytest.fixture
def started(monkeypatch, lhbn_run):
    """The pipeline, card and gate with which the command would start its server."""
    apps = []
    monkeypatch.setattr("nested_structs.serving.http.app.create_app", lambda *parts: parts)
    monkeypatch.setattr("nested_structs.serving.http.server.run", lambda app, *_: apps.append(app))
    for variable in _KERNEL_CACHES:
        monkeypatch.setenv(variable, "64")

    def start(*arguments):
        assert main(["serve", str(lhbn_run), "--port", "0", *arguments]) == 0
        return apps.pop()

    return start


def test_hosts_are_checked_without_a_token_or_where_some_are_named(started):
    assert started()[2].hosts == set()
    assert started("--token", "a")[2].hosts is None
    gate = started("--token", "a", "--allow-host", "https://Proxy.example:8443/")[2]
    assert gate.hosts == {"proxy.example"}


def test_then_serves_a_chain(started, lhbn_run):
    pipeline, card, _ = started("--then", "builtin:genia")
    assert card.name == f"{lhbn_run.name} + builtin:genia"
    assert "GENIA" in card.facts["Credit (builtin:genia)"]
    entities = pipeline("The IL-2 gene is on in T cells.").to_json()["entities"]
    assert "builtin:genia" in {entity["source"] for entity in entities}


def test_a_busy_port_is_told_before_the_model_is_looked_for(error):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = error("missing.tar.gz", "--port", str(port))
    assert f"cannot listen on 127.0.0.1, port {port}: Address already in use" in message
    assert message.count("\n") == 1


def test_a_missing_extra_says_what_to_install(error, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install 'nested_structs[serve]'" in error("builtin:genia")


def test_an_empty_token_does_not_open_the_server(error, monkeypatch):
    monkeypatch.setenv("NESTED_STRUCTS_TOKEN", "")
    assert "NESTED_STRUCTS_TOKEN: a token must be" in error("builtin:genia")


def test_it_warns_beyond_loopback_without_a_token(error, monkeypatch):
    assert "warning" not in error("missing.tar.gz")
    monkeypatch.setattr("nested_structs.serving.http.server.is_loopback", lambda _: False)
    assert "warning: anyone who can reach this machine" in error("missing.tar.gz")
    assert "warning" not in error("missing.tar.gz", "--token", "sesame")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--port", "70000"], "from 0 to 65535"),
        (["--max-queue", "0"], "at least 1"),
        (["--predictor-args", "{"], "--predictor-args does not suit"),
        (["--predictor-args", '{"colour": 1}'], "--predictor-args does not suit"),
        (["--cuda-device", "99"], "GPU"),
    ],
)
def test_a_wrong_option_is_explained(error, lhbn_run, arguments, cause):
    assert cause in error(str(lhbn_run), *arguments)
