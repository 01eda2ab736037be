import gzip

import pytest
from lxml import etree

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, read_records, write_documents
from nested_structs.structures.records import from_record, to_record

TEI = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><fileDesc><titleStmt><title>Vana<hi>kathā</hi></title></titleStmt>
<sourceDesc><p>Written for this test.</p></sourceDesc></fileDesc></teiHeader>
<text><body>
{}
</body></text></TEI>"""


def read(tmp_path, content, name="work.xml"):
    (tmp_path / name).write_text(content, "utf-8")
    return list(read_records(tmp_path / name, plain_text=True, task="sandhi"))


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<l><seg>a</seg> <seg>i</seg> </l>\n<l>u //</l>", "a i\nu //"),
        ('giri<lb break="no"\n n="2"/>śikhare <lb/>vane<lb/>ca', "giriśikhare vane ca"),
        ('giri\n  <pb n="2" break="no"/>\n<lb break="no"/> śikhare', "giriśikhare"),
        ("giri-\n<lb/>śikhare va<lb/>ne", "giriśikhare vane"),
        ("<l>giri-<caesura/>\n<lb/>śikhare<caesura/>\nvane</l>", "giriśikhare\nvane"),
        ("<l>giri-</l><l>śikhare deva-ālaye</l>", "giriśikhare deva-ālaye"),
        ("giri<note>So <hi>A</hi>.</note>śikhare<ref>p. 12</ref>", "giriśikhare"),
        ("<app><rdg>tato</rdg><lem>giri</lem></app>śikhare", "giriśikhare"),
        ("<app><rdgGrp><rdg>giri</rdg><rdg>taru</rdg></rdgGrp></app>śikhare", "giriśikhare"),
        ('vane <app from="#a"><lem>vane</lem><rdg>gṛhe</rdg></app>', "vane"),
        ("<choice><sic>vaṇe</sic><corr>vane</corr></choice>", "vane"),
        ("<choice><orig>váne</orig><reg>vane</reg></choice>", "vane"),
        ("va<del>va</del><supplied>ne</supplied><gap/>ca<!-- sic -->", "vane … ca"),
        ("<s>gataḥ.</s><s>sthitaḥ.</s>", "gataḥ. sthitaḥ."),
    ],
)
def test_tei_gives_the_text_that_the_editor_prints(tmp_path, markup, text):
    [verse] = read(tmp_path, TEI.format(f'<lg xml:id="V_1">{markup}</lg>'))
    assert (verse.doc_id, verse.text, verse.location.line) == ("V_1", text, 6)
    assert verse.extra == {"work": "Vanakathā", "unit": "verse"}


def test_every_passage_of_tei_is_a_record_with_a_name_of_its_own(tmp_path):
    body = """
    <div n="1"><head>ādiḥ</head><lg n="1"><l>a</l></lg>
    <p>i <quote><lg><l>u</l></lg></quote> e</p></div>
    <div><lg><lg n="1"><l>o</l></lg><lg n="2"><lg><l>ka</l></lg><lg><l>kha</l></lg></lg></lg></div>
    <div xml:id="C3"><lg><l xml:id="C3.1a">ga</l></lg><l n="2">gha</l><p xml:id="x">ca</p>
    <p xml:id="x">cha</p>iti</div>"""
    assert [(d.doc_id, d.text) for d in read(tmp_path, TEI.format(body))] == [
        *[("1.head1", "ādiḥ"), ("1.1", "a"), ("1.p1", "i"), ("1.lg1", "u"), ("1.p2", "e")],
        *[("2.1", "o"), ("2.2", "ka\nkha"), ("C3.1a", "ga"), ("C3.2", "gha"), ("x", "ca")],
        *[("x-2", "cha"), ("C3.p1", "iti")],
    ]


def test_damaged_tei_is_refused_with_its_line(tmp_path):
    [error] = read(tmp_path, TEI.format("<p>vane</lg>"))
    assert isinstance(error, InputError)
    assert "work.xml, line 6" in str(error)


ANALYSED = {
    "doc_id": "V_1",
    "text": "narendro 'pi <1>\n(so & so) //",
    "segmented": "nara-indraḥ api <1>\n(so & so) //",
    "script": "iast",
    "tokens": ["nara", "indraḥ", "api", "so", "so"],
    "offsets": [[0, 4], [3, 8], [9, 12], [18, 20], [23, 25]],
    "analyses": [
        {"lemma": "nara", "upos": "NOUN", "feats": "Case=Cpd", "score": 0.5},
        {"lemma": "indra", "upos": "NOUN", "feats": "Case=Nom|Number=Sing", "guessed": True},
        {"lemma": "api", "upos": "PART", "feats": ""},
        *[{"lemma": "so", "upos": "X", "feats": "Foreign=Yes"}] * 2,
    ],
    "not_sanskrit": [{"start": 3, "end": 5, "text": "so & so"}],
    "work": "Vanakathā",
    "unit": "verse",
    "verse": "1",
    "checked": True,
    "compounds": [
        {
            "start": 0,
            "end": 2,
            "score": 0.75,
            "spans": [
                {"start": 0, "end": 2, "type": "T6", "vigraha": "narāṇām indraḥ", "declined": True}
            ],
        }
    ],
}


def test_tei_is_written_with_words_lemmas_and_compounds_and_reads_back(tmp_path):
    names = ["V_1", "V_1", "1.2 a", None]
    documents = [from_record(ANALYSED | {"doc_id": name}) for name in names]
    assert write_documents(documents, tmp_path / "out.xml", "tei") == {}
    root = etree.parse(tmp_path / "out.xml")
    bracket = root.find(".//{*}seg[@subtype='T6']")
    assert [(w.text, w.get("lemma")) for w in bracket.iter("{*}w")] == [
        ("nara", "nara"),
        ("indraḥ", "indra"),
    ]
    pointers = {pointer for value in root.xpath("//@ana") for pointer in value.split()}
    assert pointers <= {f"#{name}" for name in root.xpath("//@xml:id")}
    back = read_documents(tmp_path / "out.xml")
    assert list(map(to_record, back)) == list(map(to_record, documents))


def test_tei_reports_what_it_cannot_hold(tmp_path):
    losses = write_documents([from_record({"text": "a\x07", "mine": 1})], tmp_path / "o", "tei")
    assert losses == {"records' other keys": 1, "control characters (written as U+FFFD)": 1}
    assert [document.text for document in read_documents(tmp_path / "o")] == ["a\ufffd"]


VERSES = ["nṛpo vanaṃ gataḥ /\nsa tatra tiṣṭhati // Van_1 //", "sītā ca // Van_2 //", "iti kathā"]
OLD_HEADER = """Vanakathā

Input by the authors of this test
THIS GRETIL TEXT FILE IS FOR REFERENCE PURPOSES ONLY!
long a  ā
t underbar  ṯ
For further information see:
http://gretil.sub.uni-goettingen.de/gretil.htm
______________

"""
GRETIL = {
    "old.txt": OLD_HEADER + "\n".join(VERSES),
    "old.htm": "<!DOCTYPE html>\n<html><title>Vanakathā</title><style>td {}</style><body>"
    + (OLD_HEADER + "\n".join(VERSES)).replace("\n", "<br>\n").replace("sa ", "<b>sa</b>&nbsp;"),
    "new.txt": "Vanakathā\n\n# Header\n\n## Publisher: GRETIL\n\n# Text\n\n" + "\n\n".join(VERSES),
    "new.htm": "<html><head><title>Vanakathā (GRETIL)\n</title></head><body><h2>Header</h2>"
    "<p>Written for this test.</p><h2>Text</h2><div>"
    + "".join(f"<p>\n{verse}</p>" for verse in VERSES)
    .replace("/\n", '/<span class="note">So <span>A</span>.</span><br />\n')
    .replace("// Van_2 //", '//\n <span class="ref">Van_2</span> //'),
}


@pytest.mark.parametrize("name", GRETIL)
def test_gretil_is_read_by_verses_and_without_its_header(tmp_path, name):
    documents = read(tmp_path, GRETIL[name], name)
    assert [document.text for document in documents] == VERSES
    assert [document.doc_id for document in documents] == ["Van_1", "Van_2", None]
    assert documents[0].extra == {"work": "Vanakathā", "unit": "verse"}
    saved = gzip.compress(GRETIL[name].replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / f"{name}.gz").write_bytes(saved)
    assert list(read_documents(tmp_path / f"{name}.gz")) == documents


def test_an_itx_file_is_read_without_its_header_and_its_tex(tmp_path):
    source = r"""% Text title            : vanakathA
\documentstyle[11pt,itrans]{article}
#include=ijag.inc
\begin{document}
\engtitle{.. A tale ..}##
\section{prathamaH sargaH}

nR^ipo vana{\m+} gataH ##(A has gR^ihaM)## | % doubtful
sa tatra tiShThati || 1|| \medskip
\end{document}
Send corrections to the editors."""
    assert [(d.text, d.script, d.extra.get("verse")) for d in read(tmp_path, source, "a.itx")] == [
        ("prathamaH sargaH", "itrans", None),
        ("nR^ipo vanaM gataH  |", "itrans", "1"),
        ("sa tatra tiShThati || 1||", "itrans", "1"),
    ]


def test_each_line_of_plain_text_gets_its_verses_reference(tmp_path):
    lines = read(tmp_path, "kathā\n\n" + "\n".join(VERSES), "verses.txt")
    assert [line.extra.get("verse") for line in lines] == [
        None,
        None,
        "Van_1",
        "Van_1",
        "Van_2",
        None,
    ]


def test_the_real_editions(shared):
    meghaduta = list(read_documents(shared / "editions/gretil_meghaduta.xml"))
    assert [verse.doc_id for verse in meghaduta[:-1]] == [f"KMgD_{n}" for n in range(1, 112)]
    assert all(verse.text.count("\n") == 1 for verse in meghaduta[:-1])
    kadambari = list(read_documents(shared / "editions/sarit_kadambari.xml"))
    assert len({passage.doc_id for passage in kadambari}) == len(kadambari) == 30 + 348 + 1
    assert "kamalayōnir" in kadambari[20].text
