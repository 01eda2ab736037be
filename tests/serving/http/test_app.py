import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from nested_structs import Pipeline
from nested_structs.structures import Span
from tests.http_client import PATIENCE, finish

BAD_BODIES = [
    (b"", 400, "not valid JSON"),
    (b"IL-2 rose.", 400, 'send a record such as {"text"'),
    (b'{"text": "a"}\n{"text": "b"}', 400, "line 2, column 1; send several records as an array"),
    (b'{"text": "caf\xe9"}', 400, "not UTF-8, at byte 13"),
    (b"[" * 200_000, 400, "deeper than the limit of 100"),
    (b'{"text": "a", "n": ' + b"1" * 5000 + b"}", 400, "too many digits"),
    (b'{"text": "a", "mine": ' + b"[" * 100 + b"]" * 100 + b"}", 422, "deeper than the limit"),
    (b'"IL-2"', 422, 'or an array of them, not "IL-2"'),
    (rb'"\ud800"', 422, "the body must be a record"),
    (b"null", 422, "not null"),
    (b"{}", 422, 'needs "text" or "tokens"'),
    (b'{"text": "a", "n": NaN}', 422, "NaN and Infinity are not JSON"),
    (b'{"text": "a", "n": 1e999}', 422, "NaN and Infinity are not JSON"),
    (rb'{"text": "a \udc00"}', 422, r"\udc00 is half a character"),
    (rb'{"text": "a", "\ud800": 1}', 422, r"\ud800 is half a character"),
    (b'{"text": "a \xed\xa0\x80"}', 422, r"\ud800 is half a character"),
    (b'[{"text": "a"}, {"text": 3}]', 422, 'index 1: "text" must be a string, not 3'),
    (b'[{"text": "a"}, "b"]', 422, "index 1: a record must be an object"),
    (b'[{"text": "a"}, {"text": "refuse"}]', 422, "index 1: the model refuses this"),
]


def roughly(value):
    """A batch's shape may change the last digits of a score."""
    if isinstance(value, dict):
        return {key: roughly(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(roughly, value))
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def test_it_answers_in_kind_and_keeps_the_users_keys(serve):
    client = serve()
    record = {"text": "ṛ 😀", "doc_id": 7, "mine": {"big": 2**70, "none": None}}
    one = client.post(record).body
    assert record.items() <= one.items()
    assert one["entities"][0]["text"] == "ṛ"
    assert client.post([record]).body == [one]
    assert client.post([]).body == []
    for encoding in ("utf-8-sig", "utf-16"):  # As Windows writes files.
        assert client.post(json.dumps(record, ensure_ascii=False).encode(encoding)).body == one


def test_a_bad_body_is_refused_with_its_cause(serve):
    client = serve()
    for body, status, cause in BAD_BODIES:
        answer = client.post(body)
        assert (answer.status, cause in answer.body["error"]) == (status, True), answer.body
        assert answer.body.get("index") == (1 if "index 1" in cause else None)
    assert client.get("/health").body["queued"] == 0


def test_no_depth_is_a_fault_of_the_server(serve):
    """Python's own limit falls in another place for reading, for writing and for a message."""
    client = serve()
    bodies = (b"[" * depth + b"]" * depth for depth in range(930, 1010))
    assert {client.post(body).status for body in bodies} <= {400, 422}


def test_keep_going_puts_errors_in_the_places_of_bad_records(serve):
    client = serve()
    records = [{"text": "refuse"}, {"text": "a"}, {}]
    answer = client.post(records, "/predict?keep_going=true")
    assert [item.get("index", item.get("text")) for item in answer.body] == [0, "a", 2]
    assert "true or false" in client.post(records, "/predict?keep_going=maybe").body["error"]


def test_a_crash_is_logged_and_not_told(serve, caplog):
    client = serve()
    answer = client.post({"text": "crash"})
    assert answer.status == 500
    assert "secret" not in answer.body["error"]
    assert "a secret of the server" in caplog.text
    assert client.post({"text": "a"}).status == 200


def test_content_types(serve):
    client = serve()

    def status(name, value):
        return client.post({"text": "a"}, headers={name: value}).status

    for kind in ("Application/JSON; charset=utf-8", "application/x-www-form-urlencoded"):
        assert status("Content-Type", kind) == 200
    assert status("Content-Type", "multipart/form-data; boundary=x") == 415
    assert status("Content-Encoding", "gzip") == 415


def test_other_routes_say_which_there_are(serve):
    client = serve()
    for path, status in (("/docs", 404), ("/redoc", 404), ("/predict", 405)):
        answer = client.get(path)
        assert answer.status == status
        assert "POST /predict" in answer.body["error"]


def test_the_token(serve):
    client = serve(token="sesame")
    routes = ("open", "analyse", "render", "choices", "concepts", "correct", "download")
    for path in ("/predict", *(f"/page/{route}" for route in routes)):
        for header in ("", "sesame", "Basic sesame", "Bearer sesam", "Bearer sésame"):
            answer = client.post({"text": "a"}, path, {"Authorization": header})
            assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert client.post({"text": "a"}, headers={"Authorization": "bearer sesame"}).status == 200
    for path in ("/", "/page/main.js", "/health", "/openapi.json"):
        answer = client.get(path)
        assert answer.status == 200
        assert "sesame" not in str(answer.body)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Host": "Proxy.example", "Origin": "https://proxy.example"}, 200),
        ({"Origin": "https://proxy.example:8443"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "https://proxy.example.other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_pages_and_an_allowed_proxy_may_use_it(serve, model, headers, status):
    """The names are only written in headers: every request goes to the test's own server."""
    answer = serve(hosts=frozenset({"proxy.example"})).post({"text": "a"}, headers=headers)
    assert (answer.status, bool(model.batches)) == (status, status == 200)
    assert status == 200 or "--allow-host" in answer.body["error"]


def test_a_foreign_host_reads_no_route(serve):
    client, headers = serve(), {"Host": "other.example"}
    assert {client.get(path, headers).status for path in ("/", "/health", "/openapi.json")} == {403}
    assert serve(hosts=None).get("/health", headers).status == 200


def unfinished(client, header, value, start=b""):
    connection = client.connect()
    connection.putrequest("POST", "/predict")
    connection.putheader(header, value)
    connection.endheaders(start)
    return connection


def test_a_large_body_is_refused_before_it_has_all_come(serve):
    client = serve(max_body_bytes=100)
    assert client.post(b'{"text": "a"}'.ljust(100)).status == 200
    assert "100 bytes" in finish(unfinished(client, "Content-Length", 101)).body["error"]
    chunks = (b"33\r\n" + b" " * 51 + b"\r\n") * 2
    answer = finish(unfinished(client, "Transfer-Encoding", "chunked", chunks))
    assert (answer.status, "100 bytes" in answer.body["error"]) == (413, True)


def test_a_client_that_sends_all_before_it_reads_gets_the_refusal(serve, monkeypatch):
    client = serve(max_body_bytes=100)
    monkeypatch.setattr("nested_structs.serving.http.gate._LINGER_SECONDS", PATIENCE)
    assert client.post(b" " * 20_000_000, headers={"Connection": "close"}).status == 413


def test_a_full_queue_refuses_and_a_client_that_hangs_up_leaves_it(serve, model):
    client = serve(max_queue=3)
    held = client.begin({"text": "hold"})
    assert model.is_held.wait(PATIENCE)
    leavers = [client.begin({"text": "gone"}), unfinished(client, "Content-Length", 10)]
    client.wait_for_queue(3)
    refused = client.post({"text": "refused"})
    assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
    for connection in leavers:
        connection.close()
    client.wait_for_queue(1)
    model.may_resume.set()
    assert finish(held).status == client.post({"text": "later"}).status == 200
    assert model.batches == [["hold"], ["later"]]


def test_large_bodies_take_their_turns_and_keep_their_order(serve):
    client = serve()
    bodies = [[{"text": f"{n} {m}", "mine": "x" * 400} for m in range(2500)] for n in range(3)]
    for body, connection in zip(bodies, list(map(client.begin, bodies)), strict=True):
        found = [record["entities"][0]["type"] for record in finish(connection).body]
        assert found == [record["text"] for record in body]


def test_the_description_fits_the_answers(serve):
    description = serve(token="sesame").get("/openapi.json").body
    assert description["openapi"].startswith("3.1")
    assert list(description["paths"]) == ["/predict", "/health"]
    predict = description["paths"]["/predict"]["post"]
    assert (predict["operationId"], predict["security"]) == ("predict", [{"token": []}])
    assert set(map(int, predict["responses"])) == {200, 400, 401, 403, 408, 413, 415, 422, 500, 503}
    schemas = description["components"]["schemas"]
    example = predict["responses"]["200"]["content"]["application/json"]["examples"]["one"]["value"]
    assert set(schemas["Prediction"]["required"]) == {"tokens", "entities"} < set(example)
    assert set(schemas["Span"]["required"]) < set(example["entities"][0])
    assert set(example["entities"][0]) < set(schemas["Span"]["properties"])


def test_the_open_description_names_no_folder_of_the_server(serve):
    class Rules:
        def annotate(self, documents):
            mention = Span(0, 1, "A", source="/home/me/rules.tsv")
            return [replace(document, entities=[mention]) for document in documents]

    description = str(serve(Pipeline(Rules()), "/home/me/mine").get("/openapi.json").body)
    assert "rules.tsv" in description and "/home" not in description


@pytest.mark.slow
@pytest.mark.parametrize("name", ["builtin:biomed", "builtin:sanskrit"])
def test_real_models_answer_as_they_do_alone(serve, builtin, monkeypatch, name):
    """The long record runs on one thread while the rest share batches on another."""
    pipeline = builtin(name)
    client = serve(pipeline, name)
    monkeypatch.setattr("nested_structs.serving.http.batching.BATCH_COST", 1000)
    operation = client.get("/openapi.json").body["paths"]["/predict"]["post"]
    given, shown = (
        part["content"]["application/json"]["examples"]["several"]["value"]
        for part in (operation["requestBody"], operation["responses"]["200"])
    )
    assert client.post(given).body == roughly(shown)

    records = [{"text": "\n".join([given[1]["text"]] * 12)}, *given * 3, given[0] | {"k_best": 2}]
    with ThreadPoolExecutor(len(records)) as threads:
        answers = [answer.body for answer in threads.map(client.post, records)]
    assert answers == [roughly(pipeline(record).to_json()) for record in records]
