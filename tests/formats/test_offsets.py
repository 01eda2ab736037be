"""Offsets in code points, UTF-16 units or bytes, with CRLF as one or two."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, read_records
from nested_structs.formats.offsets import BYTES, CODE_POINTS, UNITS, UTF16, Unit, to_code_points
from nested_structs.structures.mentions import Mention

CODECS = {CODE_POINTS: ("utf-32-le", 4), UTF16: ("utf-16-le", 2), BYTES: ("utf-8", 1)}
TEXT = "Größe 😀 one.\r\nTwo 😀.\r\nAspirin eased Sjögren today, we think, and we hope."
WORDS = ["Aspirin", "Sjögren"]


def count(text, unit):
    codec, width = CODECS[unit.name]
    return len((text.replace("\r\n", "\n") if unit.crlf_as_one else text).encode(codec)) // width


def place(text, word, unit):
    start = text.index(word)
    return [count(text[:start], unit), count(text[: start + len(word)], unit)]


def doccano(text, words, unit):
    return {"text": text, "label": [[*place(text, word, unit), "X"] for word in words]}


@pytest.fixture
def read(tmp_path):
    def read(*records):
        (tmp_path / "export").write_text("".join(json.dumps(record) + "\n" for record in records))
        documents = read_documents(tmp_path / "export")
        return [list(map(document.mention_text, document.mentions)) for document in documents]

    return read


@given(st.lists(st.sampled_from(["a", "é", "東", "😀", "\r\n", "\n", " "])), st.sampled_from(UNITS))
def test_every_edge_is_where_counting_the_prefix_puts_it(parts, unit):
    prefixes = ["".join(parts[:n]) for n in range(len(parts) + 1)]
    mention = Mention([(0, count(prefix, unit)) for prefix in prefixes], "X")
    ((recounted, _),) = to_code_points(prefixes[-1], [(mention, None)], unit)
    assert recounted.pieces == [(0, len(prefix)) for prefix in prefixes]


@pytest.mark.parametrize("unit", UNITS, ids=str)
@pytest.mark.parametrize("tool", ["doccano", "label-studio", "prodigy", "spacy-json", "brat"])
def test_every_tool_may_count_in_any_unit(read, tmp_path, tool, unit):
    places = [(*place(TEXT, word, unit), word) for word in WORDS]
    if tool == "brat":
        (tmp_path / "d.txt").write_bytes(TEXT.encode())
        lines = [f"T{n}\tX {start} {end}\t{word}\n" for n, (start, end, word) in enumerate(places)]
        (tmp_path / "d.ann").write_text("".join(lines), "utf-8")
        (document,) = read_documents(tmp_path)
        assert (document.text, list(map(document.mention_text, document.entities))) == (TEXT, WORDS)
        return
    values = [{"start": a, "end": b, "text": word, "labels": ["X"]} for a, b, word in places]
    results = [{"value": value} for value in values]
    record = {
        "doccano": doccano(TEXT, WORDS, unit),
        "label-studio": {"data": {"text": TEXT}, "annotations": [{"result": results}]},
        "prodigy": {
            "text": TEXT,
            "spans": [{"start": a, "end": b, "label": "X"} for a, b, _ in places],
        },
        "spacy-json": {"text": TEXT, "entities": [[a, b, "X"] for a, b, _ in places]},
    }[tool]
    assert read(record) == [WORDS]


@pytest.mark.parametrize("crlf_as_one", [False, True])
def test_a_doubtful_record_waits_for_the_rest_of_the_file(read, crlf_as_one):
    unit = Unit(crlf_as_one=crlf_as_one)
    doubtful = doccano("1\r\n2\r\n3\r\nA Rb Sp Ras", ["Sp"], unit)
    silent = [doccano("One line of Ras. " * 9, ["Ras"], unit)] * 600
    assert read(doubtful, *silent, doccano(TEXT[8:19] + "\r\nMyc is", ["Myc"], unit))[0] == ["Sp"]


def test_one_mention_inside_a_token_does_not_outvote_its_file(read):
    sound = doccano("One.\r\nAspirin helps.", ["Aspirin"], Unit())
    inside = {"text": "One.\r\nx-IL2 rose", "label": [[7, 10, "X"]]}
    assert read(inside, sound, sound) == [["-IL"], ["Aspirin"], ["Aspirin"]]


def test_a_span_past_the_end_is_not_excused_as_bytes(read):
    with pytest.raises(InputError, match="outside the record's 12 characters"):
        read({"text": "Привет, мир!", "label": [[2, 18, "X"]]})


def test_a_bad_record_among_waiting_ones_keeps_its_place(tmp_path):
    record = json.dumps({"text": "😀東京都です", "label": [[3, 4, "X"]]})
    (tmp_path / "export").write_text(f"{record}\n{{oops\n{record}\n")
    kinds = [isinstance(item, InputError) for item in read_records(tmp_path / "export")]
    assert kinds == [False, True, False]
