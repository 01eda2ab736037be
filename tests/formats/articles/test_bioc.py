import json
import tempfile
from pathlib import Path

import pytest
from bioc import biocjson, biocxml
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.formats import read_documents, read_records, write_documents
from nested_structs.structures import Discontinuous, Span
from nested_structs.structures.mentions import text_document


def passage(offset, text, *annotations):
    annotations = [
        {"infons": {"type": "X"}, "text": quotation, "locations": [{"offset": at, "length": size}]}
        for at, size, quotation in annotations
    ]
    return {"offset": offset, "text": text, "annotations": annotations}


def places(document):
    return sorted((*document.characters(e.start, e.end), e.type) for e in document.entities)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda document: document,
        lambda document: {"documents": [document]},
        lambda document: [{"documents": [document]}],
        lambda document: {"PubTator3": [document]},
    ],
)
def test_the_shapes_of_its_json(tmp_path, wrap):
    passages = [passage(0, "Title"), passage(6, "On p53.", (9, 3, "p53"))]
    (tmp_path / "in").write_text(json.dumps(wrap({"id": 3, "passages": passages}), indent=1))
    (document,) = read_documents(tmp_path / "in")
    assert (document.doc_id, document.text) == ("3", "Title On p53.")
    assert places(document) == [(9, 12, "X")]


@pytest.mark.parametrize(
    ("second", "is_mended"),
    [
        (passage(7, "αβ and TNFα", (16, 5, "TNFα")), True),
        (passage(11, "αβ and TNFα", (13, 4, "TNFα")), True),
        (passage(0, "αβ and TNFα", (7, 4, "TNFα")), True),
        (passage(10**12, "αβ and TNFα", (10**12 + 7, 4, "TNFα")), True),
    ],
    ids=["bytes", "escapes", "restart", "far"],
)
def test_offsets_that_count_otherwise(tmp_path, second, is_mended):
    (tmp_path / "in").write_text(json.dumps({"passages": [passage(0, "Title"), second]}))
    (document,) = read_documents(tmp_path / "in")
    assert [document.surface(e.start, e.end) for e in document.entities] == ["TNFα"]
    assert [notice.kind for notice in document.notices] == ["mended"] * is_mended


def test_a_bad_document_spoils_only_itself(tmp_path):
    document = "<document><passage><offset>{}</offset><text>A</text></passage></document>\n"
    content = f"<collection>{document.format(0)}{document.format('x')}</collection>"
    (tmp_path / "in").write_text(content)
    good, bad = read_records(tmp_path / "in")
    assert (good.text, bad.location.line) == ("A", 2)
    assert '"offset" must be a whole number' in bad.message


@pytest.mark.parametrize("name", ["bioc", "bioc-json", "pubtator"])
@given(st.text("aβ😀<&\"'|. \n\r\t", max_size=20), st.data())
def test_mentions_come_back_at_their_characters(name, text, data):
    document = text_document(f"{text}z", doc_id="a&b")
    token = st.integers(0, len(document.tokens) - 1)
    pairs = data.draw(st.lists(st.tuples(token, token), max_size=4))
    document.entities = sorted({Span(min(pair), max(pair) + 1, "A<B") for pair in pairs})
    with tempfile.TemporaryDirectory() as folder:
        losses = write_documents([document], Path(folder, "out"), name)
        (back,) = read_documents(Path(folder, "out"))
    assert (back.doc_id, back.tokens, back.notices) == ("a&b", document.tokens, [])
    assert places(back) == places(document)
    assert (back.text == document.text) != bool(losses)


@pytest.mark.parametrize(("name", "library"), [("bioc", biocxml), ("bioc-json", biocjson)])
def test_all_that_a_span_has_comes_back(tmp_path, fixtures, name, library):
    document = next(read_documents(fixtures / "articles/pubmed.xml"))
    document.extra.pop("mesh", None)
    links = {"identifier": "MESH:D1", "concept": "A & B", "source": "rules.csv"}
    document.entities = [Span(0, 1, "Chemical", 0.5, {"by": "me\r"}, **links), Span(6, 9, "Across")]
    document.discontinuous = [Discontinuous(((0, 1), (2, 3)), "X", 0.25, {"by": "you"}, **links)]
    assert write_documents([document], tmp_path / "out", name) == {}
    (back,) = read_documents(tmp_path / "out")
    assert (back.text, back.extra) == (document.text, document.extra)
    assert {span: (span.score, span.attributes) for span in back.mentions} == {
        span: (span.score, span.attributes) for span in document.mentions
    }
    (theirs,) = library.loads((tmp_path / "out").read_text("utf-8")).documents
    whole, in_pieces = theirs.passages[0].annotations[0], theirs.passages[0].annotations[-1]
    assert whole.infons == {"type": "Chemical", "score": "0.5", "by": "me\r", **links}
    assert [(place.offset, place.end) for place in in_pieces.locations] == [
        document.offsets[0],
        document.offsets[2],
    ]


def test_a_key_that_holds_a_list_is_reported_as_lost(tmp_path):
    document = text_document("p53", entities=[Span(0, 1, "Gene", extra={"votes": [1, 2]})])
    losses = write_documents([document], tmp_path / "out", "bioc")
    assert losses == {"spans' other keys that hold lists or objects": 1}


@pytest.mark.parametrize(
    ("infons", "doc_id"), [({"article-id_pmid": "17"}, "17"), ({}, "PMC99")], ids=["pmid", "none"]
)
def test_the_number_of_a_pmcid_is_not_taken_for_a_pmid(tmp_path, infons, doc_id):
    infons |= {"article-id_pmc": "99", "year": "2020", "journal": "Gut. 2020 Jan;69(1):1."}
    record = {"id": "99", "passages": [passage(0, "Title") | {"infons": infons}]}
    (tmp_path / "in").write_text(json.dumps(record))
    (document,) = read_documents(tmp_path / "in")
    facts = [document.extra[key] for key in ("pmcid", "year", "journal")]
    assert (document.doc_id, facts) == (doc_id, ["PMC99", 2020, "Gut"])


def test_a_bad_document_of_a_json_collection_spoils_only_itself(tmp_path):
    offsets = enumerate([0, "x", 0])
    documents = [{"id": number, "passages": [passage(at, "A")]} for number, at in offsets]
    (tmp_path / "in").write_text(json.dumps({"documents": documents}))
    first, bad, last = read_records(tmp_path / "in")
    assert (first.doc_id, last.doc_id) == ("0", "2")
    assert bad.message.startswith("document '1': ")


def test_damaged_xml_spoils_only_its_document(tmp_path):
    document = "<document><passage><offset>0</offset><text>{}</text></passage></document>\n"
    content = "".join(map(document.format, ["A", "p < 1", "C"]))
    (tmp_path / "in").write_text(f"<collection>{content}</collection>")
    first, bad, last = read_records(tmp_path / "in")
    assert (first.text, bad.location.line, last.text) == ("A", 2, "C")


def test_a_real_export_of_pubtator_3(shared):
    (document,) = read_documents(shared / "articles/pubtator3/22429397_full.json")
    facts = [document.extra[key] for key in ("pmcid", "year", "journal")]
    assert (document.doc_id, facts) == ("22429397", ["PMC3446384", 2012, "Breast Cancer Res"])
    first = document.entities[0]
    assert (first.identifier, first.concept) == ("MESH:D001943", "Breast Neoplasms")


def test_real_files(shared):
    folder = shared / "articles/bioc"
    xml, as_json = (list(read_documents(folder / f"everything.{end}")) for end in ("xml", "json"))
    assert xml == as_json and len(xml) == 2
    documents = list(read_documents(folder / "CDR_sample.BioC.xml"))
    assert len(documents) == 50
    assert not [n for each in documents for n in each.notices if "has the offsets" in n.message]
