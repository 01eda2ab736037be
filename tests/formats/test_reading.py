import io
import json
import tracemalloc

import pytest

from nested_structs import files
from nested_structs.errors import InputError
from nested_structs.formats import read_documents, read_records, write_documents
from nested_structs.structures import Document, Span


@pytest.fixture
def save(tmp_path):
    def save(content, name="input"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode(errors="surrogateescape"))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "The IL-2 gene is on.\n\nIt rose.",
        "sumitrA-Ananda-varDanaH lakzmaRaH\nsaH e-kaH",
        "The <b>IL-2</b> gene\n<b> stays",
        "{braces} and [brackets]\n[1] A note",
        '["Quoted"] title\n{}s',
        "Blood group O",
        "vitamin B-12\nactivated B-cells",
        "123\tE-selectin binds its ligand",
        "Cells were given\n1,25 dihydroxyvitamin",
        "# A heading\nT1 cells rose",
    ],
)
def test_plain_text_is_taken_for_no_corpus(save, text):
    documents = list(read_records(save(text), plain_text=True))
    assert [document.text for document in documents] == text.split("\n")
    with pytest.raises(InputError, match="--format"):
        list(read_documents(save(text)))


@pytest.mark.parametrize("content", ["a\tB-X\nb\tO\n", "a B-X\nb O\n", "<a-b>T6\n", "a b\n0,1 X\n"])
def test_a_corpus_is_not_taken_for_plain_text(save, content):
    (document,) = read_records(save(content), plain_text=True)
    assert document.tokens == ["a", "b"]


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    "bad", ['{"text": null}', '{"text": "a', "{'text': 1}", "words", "[1]", '{"text": "\udce9"}']
)
def test_a_bad_record_leaves_an_error_in_its_place(save, bad, place):
    lines = ['{"text": "a"}', '{"text": "b"}']
    lines.insert(place, bad)
    records = list(read_records(save("\n".join(lines)), plain_text=True))
    assert records.pop(place).location.line == place + 1
    assert [record.text for record in records] == ["a", "b"]


def test_keys_of_the_users_own_do_not_make_a_record_another_tools(save):
    record = {"text": "a", "label": "good", "data": {"n": 1}, "spans": 2, "answer": "reject"}
    (document,) = read_documents(save(json.dumps(record)))
    assert document.extra | {"text": "a"} == record


def test_an_ambiguous_file_names_the_candidates(save):
    spans = [{"start": 0, "end": 1, "label": "Y"}]
    path = save(json.dumps({"text": "a", "label": [[0, 1, "X"]], "spans": spans}))
    with pytest.raises(InputError, match=r"could be doccano or prodigy.*--format"):
        list(read_documents(path))
    assert next(read_documents(path, "prodigy")).entities == [Span(0, 1, "Y")]


def test_a_folder_is_read_in_order_and_other_files_are_named(save, tmp_path, caplog):
    save("b\tB-X\n", "sub/b.tsv")
    save('{"text": "a"}', "a.jsonl")
    save('{"entities": {}}', "types.json")
    save("x\tO\n", ".hidden")
    found = [(document.tokens, document.doc_id) for document in read_documents(tmp_path)]
    assert found == [(["a"], None), (["b"], "b")]
    assert "Skipped 1 file" in caplog.text and "types.json" in caplog.text
    assert [document.tokens for document in read_documents(tmp_path / "**" / "*.tsv")] == [["b"]]


def test_in_a_folder_a_text_file_is_one_record(save, tmp_path):
    save("One.\r\nTwo.", "sub/a.txt")
    (document,) = read_records(tmp_path, plain_text=True)
    assert (document.text, document.doc_id) == ("One.\r\nTwo.", "sub/a.txt")


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("a\tB-X\n".encode("utf-16"))))
    (document,) = read_documents("-")
    assert (document.tokens, str(document.location)) == (["a"], "standard input, line 1")


def test_notices_are_summed_up(save, caplog):
    list(read_documents(save("a\tB-X\tB-X\n\n" * 3)))
    (message,) = caplog.messages
    assert message.startswith("Repeated: 3") and "line 1" in message


@pytest.mark.parametrize(
    ("name", "message"), [("x", "No such file"), ("*.x", "no file"), ("", "no file")]
)
def test_nothing_to_read_is_an_error(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        list(read_documents(tmp_path / name))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a", "x": ' + "[" * 100 + "]" * 100 + "}", "line 1: .* limit of 100 levels"),
        ("[" * 100_000, "line 1: .* limit of 100 levels"),
        ('[{"text": "a"},\n{"text": "b"}\n', "line 3: .* truncated"),
        ('[{"text": "a"},\n{"text":\n b}]', "line 3: not valid JSON"),
        ("\0\1\2", "not a text file"),
    ],
    ids=range(5),
)
def test_broken_files_are_refused(save, content, message):
    with pytest.raises(InputError, match=message):
        list(read_documents(save(content)))


@pytest.mark.parametrize("indent", [None, 1])
def test_records_of_an_array_may_straddle_chunks(save, indent):
    texts = ["α" * size for size in (files.CHUNK, *range(300))]
    path = save(json.dumps([{"text": text, "x": [True, -1.5e3]} for text in texts], indent=indent))
    assert [document.text for document in read_documents(path)] == texts


@pytest.mark.parametrize("name", ["jsonl", "conll", "spert"])
def test_ten_times_the_corpus_takes_the_same_memory(tmp_path, name):
    document = Document(["word" * 50] * 5, entities=[Span(0, 2, "X")])
    peaks = []
    for size in (200, 2000):
        write_documents([document] * size, tmp_path / "in", name)
        tracemalloc.start()
        write_documents(read_documents(tmp_path / "in"), tmp_path / "out", name)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("format", [None, "text"])
@pytest.mark.parametrize("name", ["a.xml.gz.md5", "MD5SUMS", "a.sha256", "a_stats.html", "README"])
def test_checksums_beside_a_corpus_are_passed_over(save, tmp_path, caplog, name, format):
    save("MD5(a.xml.gz)= 0cc175b9c0f1b6a831c399e269772661\n", name)
    save("It rose.", "a.txt")
    assert [record.text for record in read_records(tmp_path, format, True)] == ["It rose."]
    assert not caplog.text


@pytest.mark.parametrize("size", [2 * files.CHUNK + 1, 2 * files.CHUNK + 2, 9 * files.CHUNK])
def test_a_record_past_the_limit_spoils_only_itself(save, monkeypatch, size):
    monkeypatch.setattr(files, "MAX_RECORD_CHARACTERS", 2 * files.CHUNK)
    long = json.dumps({"text": "a" * (size - len('{"text": ""}'))})
    bad, good = read_records(save(f'{long}\n{{"text": "b"}}\n'))
    assert "longer than the limit" in bad.message
    assert (good.text, good.location.line) == ("b", 2)
