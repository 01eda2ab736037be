import pytest
from bioc import pubtator

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, read_records, write_documents
from nested_structs.structures import Span
from nested_structs.structures.mentions import text_document
from nested_structs.structures.records import to_record

ARTICLE = "7|t|Aspirin and asthma\n7|a|Aspirin | ibuprofen worsen Asthma.\n"


def read(tmp_path, content):
    (tmp_path / "in").write_text(content, "utf-8")
    return list(read_records(tmp_path / "in"))


def mentions(document):
    entities = to_record(document)["entities"]
    return [(each["start_char"], each["end_char"], each["type"]) for each in entities]


def test_an_article_is_one_record(tmp_path):
    lines = "7\t12\t18\tasthma\tDisease\tD1\n7\t19\t26\tAspirin\tChemical\n7\tCID\tD2\tD1\n"
    first, second = read(tmp_path, f"{ARTICLE}{lines}8|t|No abstract\n8|a|\n")
    assert (first.doc_id, first.text) == (
        "7",
        "Aspirin and asthma Aspirin | ibuprofen worsen Asthma.",
    )
    assert mentions(first) == [(12, 18, "Disease"), (19, 26, "Chemical")]
    assert [span.identifier for span in first.entities] == ["D1", None]
    assert [notice.message for notice in first.notices] == ["1 relations are not read"]
    assert (second.text, second.entities) == ("No abstract", [])


@pytest.mark.parametrize(
    ("line", "places", "kind"),
    [
        ("20\t27\tAspirin", [(19, 26)], "mended"),
        ("50\t56\tasthma", [(46, 52)], "mended"),
        ("19\t38\tAspirin ibuprofen", [(19, 38)], "mended"),
        ("0\t7\tcodeine", [], "ignored"),
        ("900\t907\tAspirin", [], "ignored"),
    ],
)
def test_a_misquotation_is_mended_or_left_out_with_a_notice(tmp_path, line, places, kind):
    (document,) = read(tmp_path, f"{ARTICLE}7\t{line}\tX\n")
    assert [mention[:2] for mention in mentions(document)] == places
    assert [(notice.kind, notice.location.line) for notice in document.notices] == [(kind, 3)]


@pytest.mark.parametrize("line", ["7 0 7 Aspirin X", "9\t0\t7\tAspirin\tX", "7\t0\tx\tAspirin\tX"])
def test_a_bad_line_spoils_only_its_article(tmp_path, line):
    bad, good = read(tmp_path, f"{ARTICLE}{line}\n\n8|t|Fine\n")
    assert isinstance(bad, InputError) and bad.location.line == 3
    assert good.text == "Fine"


def test_what_is_read_is_written_as_it_was(tmp_path):
    content = f"{ARTICLE}7\t0\t7\tAspirin\tX\t-\n7\t12\t18\tasthma\tY\tD1|D2\ta|b\n\n"
    write_documents(read(tmp_path, content), tmp_path / "out", "pubtator")
    assert (tmp_path / "out").read_text() == content


def test_a_text_without_a_title_keeps_its_offsets(tmp_path):
    document = text_document("It rose.\n\nSo did\tIL\n2.", entities=[Span(5, 7, "Gene")])
    losses = write_documents([document], tmp_path / "out", "pubtator")
    assert (tmp_path / "out").read_text() == (
        "1|t|It rose.\n1|a| So did IL 2.\n1\t17\t21\tIL 2\tGene\t-\n\n"
    )
    assert losses == {"records' tabs and line breaks (now spaces)": 1}


def test_the_bioc_library_reads_predictions_as_mentions(tmp_path):
    linked = Span(0, 1, "Chemical", 0.9, identifier="MESH:D003078", concept="Colchicine")
    document = text_document("Colchicine eases gout.", entities=[linked, Span(2, 3, "Disease")])
    losses = write_documents([document], tmp_path / "out", "pubtator")
    (article,) = pubtator.loads((tmp_path / "out").read_text())
    assert [(found.text, found.id) for found in article.annotations] == [
        ("Colchicine", "MESH:D003078"),
        ("gout", "-"),
    ]
    assert losses == {"scores": 1, "spans' other keys": 1}
    (back,) = read_documents(tmp_path / "out")
    assert [span.identifier for span in back.entities] == ["MESH:D003078", None]


def test_a_note_and_a_seventh_column_are_read_with_notices(tmp_path):
    lines = "7\t12\t18\tasthma\tDisease\tD1\t0.93\n7\t5-HT is\tnot marked\n"
    (document,) = read(tmp_path, ARTICLE + lines)
    assert document.entities[0].attributes == {"identifier": "D1", "seventh_column": "0.93"}
    assert [(notice.kind, notice.location.line) for notice in document.notices] == [
        ("ignored", 4),
        ("kept", 3),
    ]


TEXT = "Wilson disease (WD), Behçet disease, IL-1β, IL-1b, TNF-alpha and T1D"


def quote(surface, quotation, doc_id=1):
    start = TEXT.index(surface)
    return f"{doc_id}\t{start}\t{start + len(surface)}\t{quotation}\tX\n"


@pytest.mark.parametrize(
    ("surface", "quotation"),
    [
        ("WD", "Wilson disease"),
        ("Behçet disease", "Behcet disease"),
        ("IL-1β", "IL-1b"),
        ("IL-1β", "IL-1beta"),
        ("TNF-alpha", "TNF-α"),
    ],
)
def test_offsets_stand_against_another_spelling(tmp_path, surface, quotation):
    (document,) = read(tmp_path, f"1|t|{TEXT}\n{quote(surface, quotation)}")
    assert mentions(document) == [(TEXT.index(surface), TEXT.index(surface) + len(surface), "X")]
    assert document.notices[0].message.endswith("the offsets are kept")


@pytest.mark.parametrize(("earlier", "kept"), [("0\t6", 1), ("2\t8", 0)], ids=["sound", "slipped"])
def test_offsets_stand_against_any_quotation_in_a_sound_file(tmp_path, earlier, kept):
    first = f"1|t|{TEXT}\n1\t{earlier}\tWilson\tX\n"
    _, second = read(tmp_path, f"{first}2|t|{TEXT}\n{quote('T1D', 'juvenile diabetes', 2)}")
    assert len(second.entities) == kept


def test_offsets_may_count_bytes(tmp_path):
    (document,) = read(tmp_path, f"1|t|{'αβγ ' * 20}\n1|a|p53\n1\t141\t144\tp53\tGene\n")
    assert mentions(document) == [(81, 84, "Gene")]


def test_every_slip_of_a_real_corpus_is_mended(shared):
    documents = list(read_documents(shared / "corpora/biomed/GNormPlus_Train.PubTator"))
    kinds = [notice.kind for document in documents for notice in document.notices]
    assert (len(documents), kinds.count("mended"), kinds.count("ignored")) == (432, 5, 0)
