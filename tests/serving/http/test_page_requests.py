"""The files that the page opens and downloads, without a browser."""

import gzip
import io
import json
import tempfile

import pytest


def upload(client, content, query="name=a.txt"):
    return client.post(gzip.compress(content, 1), f"/page/open?{query}")


def records_of(answer):
    return [json.loads(row["line"]) for row in answer.body["rows"]]


def test_a_pasted_text_has_a_record_for_each_paragraph(serve):
    answer = upload(serve(), b"\n one\ntwo\n \n\n{three}\n", "")
    assert [record["text"] for record in records_of(answer)] == ["one\ntwo", "{three}"]


def test_a_file_is_read_as_predict_reads_it_and_nothing_stays(
    serve, fixtures, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    client = serve()
    pubmed = upload(client, (fixtures / "articles/pubmed.xml").read_bytes(), "name=../../x.xml.gz")
    assert all(row["waiting"] for row in pubmed.body["rows"])
    assert all(record["doc_id"].isdigit() for record in records_of(pubmed))
    text = upload(client, "é\r\n\r\nb\r\n".encode("utf-16"))
    assert [record["text"] for record in records_of(text)] == ["é", "b"]
    assert not list(tmp_path.iterdir())


def test_labels_and_flags_are_kept_and_bad_records_are_named(serve):
    entity = {"start": 0, "end": 1, "type": "A", "source": "person"}
    lines = [
        json.dumps({"tokens": ["a", "b"], "entities": [entity], "checked": True, "mine": 2**70}),
        json.dumps({"text": 3}),
        json.dumps({"text": "c", "checked": False}),
        r'{"text": "d", "n": "\ud800"}',
    ]
    answer = upload(serve(), "\n".join(lines).encode(), "name=mine.jsonl")
    states = [(row["checked"], row["corrected"], row["waiting"]) for row in answer.body["rows"]]
    assert states == [(True, True, False), (False, False, True)]
    assert {"text": "a b", "mine": 2**70}.items() < records_of(answer)[0].items()
    places = [problem.split(": ")[1] for problem in answer.body["problems"]]
    assert places == ["mine.jsonl, line 2", "mine.jsonl, line 4"]


def test_a_file_without_a_single_mention_is_analysed_unless_it_is_a_download(serve):
    client, record = serve(), {"text": "a", "entities": []}
    for keys, is_waiting in ({}, True), ({"checked": False}, False):
        [row] = upload(client, json.dumps(record | keys).encode()).body["rows"]
        assert row["waiting"] == is_waiting


def test_a_readers_warning_reaches_the_page(serve):
    entities = [{"start": 0, "end": 1, "type": "A"}] * 2
    answer = upload(serve(), json.dumps({"tokens": ["a"], "entities": entities}).encode())
    assert "first at a.txt, line 1: A 'a' is repeated" in answer.body["problems"][0]


def test_what_cannot_be_opened_is_refused_with_its_cause(serve):
    client = serve(max_body_bytes=5_000)
    for content, cause in [
        (b"a" * 50_001, "over 50,000 bytes"),
        (b"a\n" * 10_001, "over 10,000 records"),
        (b"\0\1\2", "a.txt: this is not a text file"),
        (b" \n", "it is empty"),
        (gzip.compress(b"a"), "compressed twice"),
    ]:
        answer = upload(client, content)
        assert (answer.status, cause in answer.body["error"]) == (422, True), answer.body
    assert "damaged" in client.post(b"plain", "/page/open").body["error"]


def test_no_malformed_request_is_a_fault_of_the_server(serve):
    client = serve()
    new = {"pieces": [[0, 9]], "type": "A"}
    keys = [
        {},
        {"types": 3, "key": "tree:0", "words": "a", "type": "A", "edit": {"kind": "cut"}},
        {"types": [], "key": "token:x", "edit": {"words": "a", "new": new}, "at": 0},
        {"key": "word:0", "edit": {"words": "a", "new": new | {"pieces": []}}, "at": 0},
        {"key": "", "edit": {"kind": "tag", "key": "bracket:0", "fields": {}}},
    ]
    records = [[], [3], [{"text": "a"}], [{"tokens": ["a"], "entities": []}]]
    bodies = [[], b"{", *({"records": r, "keys": k} for r in records for k in keys)]
    for route in ("analyse", "render", "choices", "concepts", "correct"):
        assert {client.post(body, f"/page/{route}").status for body in bodies} <= {200, 400, 422}
    for format in ("csv", "rules", "brat"):
        assert client.post(gzip.compress(b"3\n"), f"/page/download?format={format}").status == 422


def test_a_workbook_has_the_flag_and_no_formula(serve):
    openpyxl = pytest.importorskip("openpyxl")
    record = {"text": "=1", "entities": [{"start_char": 0, "end_char": 2, "type": "A"}]}
    lines = gzip.compress(json.dumps(record | {"checked": True}).encode())
    answer = serve().post(lines, "/page/download?format=excel")
    book = openpyxl.load_workbook(io.BytesIO(answer.body.encode(errors="surrogateescape")))
    cells = {name.value: cell for name, cell in zip(*book.active.rows, strict=True)}
    assert (cells["text"].value, cells["text"].data_type) == ("=1", "s")
    assert cells["checked"].value.lower() == "true"
