"""Slow clients, on the test's own server."""

import select
import socket
import time

import pytest

from tests.http_client import PATIENCE, finish

server = pytest.importorskip("nested_structs.serving.http.server")

HEADER = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n"


def connect(client, start):
    connection = socket.create_connection(("127.0.0.1", client.port), PATIENCE)
    connection.sendall(start)
    return connection


@pytest.mark.parametrize("start", [HEADER + b"X-Slow: ", HEADER + b"\r\n"], ids=["header", "body"])
def test_a_client_that_drips_is_refused_and_loses_its_place(serve, monkeypatch, start):
    monkeypatch.setattr(server, "REQUEST_SECONDS", 0.2)
    client = serve(max_queue=1)
    with connect(client, start) as connection:
        for _ in range(500):
            if select.select([connection], [], [], 0.02)[0]:
                break
            connection.sendall(b"x")
        else:
            pytest.fail("the server waited for ten seconds")
        assert connection.recv(1000).startswith(b"HTTP/1.1 408")
    client.wait_for_queue(0)
    assert client.post({"text": "a"}).status == 200


def test_a_body_that_stops_gets_an_error_record(serve, monkeypatch):
    monkeypatch.setattr(server, "REQUEST_SECONDS", 0.1)
    monkeypatch.setattr(server, "BYTES_PER_SECOND", 1e-3)  # What it has sent earns it no pause.
    answer = finish(serve().begin(b"{", headers={"Content-Length": 10}))
    assert (answer.status, "stopped short" in answer.body["error"]) == (408, True)


def test_a_steady_upload_and_a_slow_model_have_no_deadline(serve, model, monkeypatch):
    monkeypatch.setattr(server, "REQUEST_SECONDS", 0.5)
    connection = serve().begin(b'{"text": "hold"}', headers={"Content-Length": 16 + 14 * 20_000})
    for _ in range(14):
        time.sleep(0.05)
        connection.send(b" " * 20_000)
    assert model.is_held.wait(PATIENCE)
    time.sleep(0.6)
    model.may_resume.set()
    assert finish(connection).status == 200


def test_no_slow_client_keeps_the_server_from_stopping(serve, model, monkeypatch):
    monkeypatch.setattr(server, "REQUEST_SECONDS", 10 * PATIENCE)
    monkeypatch.setattr(server, "STOP_SECONDS", 0.1)
    client = serve(max_body_bytes=10**8)
    with connect(client, b""), connect(client, HEADER), connect(client, HEADER + b"\r\n") as slow:
        unread = client.begin({"text": "hold", "mine": "x" * 20_000_000})
        assert model.is_held.wait(PATIENCE)
        client.wait_for_queue(2)
        model.may_resume.set()
        serve.stop()
        assert slow.recv(1000).startswith(b"HTTP/1.1 408")
        unread.close()


def test_connections_do_not_wait_for_acknowledgements():
    with (
        server.listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
    ):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
