import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.errors import InputError
from nested_structs.files import InputFile, open_text
from nested_structs.formats import Source, read_records, xml_stream
from nested_structs.formats.xml_stream import (
    location_of,
    read_elements,
    read_elements_or_errors,
    root_tag,
)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content)
        with open_text(tmp_path / "file") as file:
            source = Source(file, tmp_path / "file")
            assert root_tag(source) == "set"
            return [
                ("".join(element.itertext()), location_of(element, source).line)
                for element in read_elements(source, "a", "b")
            ]

    return read


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("declared", "saved"),
    [("UTF-8", "utf-8"), ("UTF-8", "utf-8-sig"), ("UTF-8", "utf-16"), ("ISO-8859-1", "latin-1")],
)
def test_outermost_elements_come_with_their_lines(read, declared, saved, pack):
    xml = f"""<?xml version="1.0" encoding="{declared}"?><!-- <x> --><!DOCTYPE set SYSTEM "a.dtd">
<set><a>é<!-- no --><b>1&ndash;2</b></a><c>no</c>
<b>&lt;&alpha;&beta;</b></set>"""
    assert read(pack(xml.encode(saved))) == [("é1–2", 2), ("<αβ", 3)]


def test_blank_lines_above_the_declaration_are_counted(read):
    assert read(b'\n\n<?xml version="1.0"?>\n<set><a>x</a></set>') == [("x", 4)]


@pytest.mark.parametrize("definition", ['"text"', 'SYSTEM "other"'])
def test_a_files_own_entities_are_refused(read, tmp_path, definition):
    (tmp_path / "other").write_text("text")
    with pytest.raises(InputError, match="line 2: XML entities are never fetched"):
        read(f"<!DOCTYPE set [<!ENTITY e {definition}>]>\n<set><a>&e;</a></set>".encode())


def test_no_dtd_is_loaded(read, tmp_path):
    (tmp_path / "set.dtd").write_text("not a DTD")
    assert read(f'<!DOCTYPE set SYSTEM "{tmp_path}/set.dtd"><set><a>x</a></set>'.encode())


class Trickle(io.BytesIO):
    """A stream that gives a few bytes at a time."""

    def read1(self, size):
        return super().read1(3)


def read_all(content):
    """Returns the text of each record, or the line of the error in its place."""
    source = Source(InputFile(io.BytesIO(content), "file"), None)
    source.bytes = lambda: Trickle(content)
    return [
        item.location.line if isinstance(item, InputError) else "".join(item.itertext())
        for item in read_elements_or_errors(source, "a", "b")
    ]


@pytest.mark.parametrize(
    "damaged",
    [
        b"<a>x<i></a>",
        b"<a>x & y</a>",
        b"<a>\xff\0</a>",
        b"<a>&nothing;</a>",
        b"<a>x<i",
        b"<a x</a>",
        b"a>x</a>",
        b"<a>x<!-- y</a>",
        b"<a><![CDATA[x</a>",
        b"<a>" + b"<i>" * 300 + b"</i>" * 300 + b"</a>",
    ],
    ids=lambda damaged: repr(damaged[:20]),
)
def test_a_damaged_record_is_one_error_in_its_place(damaged):
    content = b"<set><a>1</a>\n%b<b>2<!-- c --></b><a><![CDATA[3]]></a></set>" % damaged
    assert read_all(content) == ["1", 2, "2", "3"]


BATCH = b'<?xml version="1.0"?><!DOCTYPE set SYSTEM "a.dtd">\n<set><a>1</a></set>\n'
LATIN = b'<?xml version="1.0" encoding="ISO-8859-1"?><set><a>\xe9</a></set>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (BATCH + b"\xef\xbb\xbf" + BATCH + b"<set/>" + LATIN, ["1", "1", "é"]),
        (BATCH + b"<html>Too many requests</html>\n" + BATCH, ["1", 3, "1"]),
        (b"<set><a>0</a>\n" + BATCH, ["0", 3, "1"]),
        (b"<set><a>0" + BATCH, [1, "1"]),
        (b"<set><a>0</a>\n", ["0", 2]),
        (b"<a>0</a>\n<a/><a>1</a>", ["0", "", "1"]),
        (b"<set><!-- <a>0</a> --><a><![CDATA[</a>&mu;]]>&mu;</a></set>", ["</a>&mu;μ"]),
    ],
    ids=["appended", "error page", "cut batch", "cut record", "cut end", "no root", "literals"],
)
def test_files_of_several_documents(content, expected):
    assert read_all(content) == expected


@given(st.lists(st.sampled_from([b"<", b">", b"</", b"a", b"<a>", b"&", b"\xff", b"\n", b'"'])))
def test_no_damage_within_a_record_reaches_its_neighbours(junk):
    first, *middle, last = read_all(b"<set><a>1</a><a>%b</a><a>2</a></set>" % b"".join(junk))
    assert (first, last) == ("1", "2") and middle


def test_a_record_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(xml_stream, "MAX_RECORD_CHARACTERS", 100_000)
    with pytest.raises(InputError, match="longer than the limit of 100,000"):
        read(b"<set><a>%b</a></set>" % (b"x" * 300_000))


def test_damage_declares_no_namespace_for_the_later_records(tmp_path):
    article = "<PubmedArticle><MedlineCitation><PMID>{}</PMID></MedlineCitation></PubmedArticle>"
    damaged = article.format(2).replace("<Pubmed", '<Pub xmlns="u" med', 1)
    content = (
        f"<PubmedArticleSet>{article.format(1)}{damaged}{article.format(3)}</PubmedArticleSet>"
    )
    (tmp_path / "in.xml").write_text(content)
    first, error, third = read_records(tmp_path / "in.xml")
    assert (first.doc_id, third.doc_id) == ("1", "3") and "no opening tag" in error.message
