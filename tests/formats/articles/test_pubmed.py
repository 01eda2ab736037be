import gzip

import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, read_records

BOOK = """<PubmedBookArticle><BookDocument><PMID>5</PMID>
<Book><BookTitle>A book</BookTitle><PubDate><Year>1993</Year></PubDate></Book>{}
<Abstract><AbstractText>Words.</AbstractText><CopyrightInformation>(c)</CopyrightInformation>
</Abstract></BookDocument></PubmedBookArticle>"""


def article(inside, beside=""):
    citation = f"<PMID>5</PMID><Article>{inside}</Article>{beside}"
    return f"<PubmedArticle><MedlineCitation>{citation}</MedlineCitation></PubmedArticle>"


def read(tmp_path, records):
    content = f"<PubmedArticleSet>{records}</PubmedArticleSet>"
    (tmp_path / "in.xml.gz").write_bytes(gzip.compress(content.encode()))
    return list(read_documents(tmp_path / "in.xml.gz"))


def test_a_download(fixtures):
    documents = list(read_documents(fixtures / "articles/pubmed.xml"))
    assert [document.doc_id for document in documents] == [f"9900000{n}" for n in range(1, 7)]
    first, second = documents[:2]
    assert second.text.startswith("Variants of BRCA1 and the response")
    assert "breast cancer\n\nCisplatin" in second.text and "CD8+ T cells" in second.text
    assert documents[4].text == "Is aspirin safe in asthma?"
    results = first.extra["sections"][3]
    assert (results["name"], results["heading"]) == ("abstract", "RESULTS")
    assert first.text[results["start_char"] : results["end_char"]] == (
        "RESULTS: Hypoglycemia was rarer with metformin (P < 0.01), and diarrhea was more common."
    )
    assert (first.extra["year"], first.entities) == (2021, None)


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (BOOK.format(""), "A book\n\nWords."),
        (BOOK.format("<ArticleTitle>A chapter</ArticleTitle>"), "A chapter\n\nWords."),
        (article("<ArticleTitle/><VernacularTitle>Titre</VernacularTitle>"), "Titre"),
        (article("<ArticleTitle/>"), ""),
        (article('<Abstract><AbstractText Label="UNLABELLED">A.</AbstractText></Abstract>'), "A."),
        (
            article(
                "<ArticleTitle>T</ArticleTitle>",
                '<OtherAbstract Language="fre"><AbstractText>Mots.</AbstractText></OtherAbstract>'
                '<OtherAbstract Language="eng"><AbstractText>Words.</AbstractText></OtherAbstract>',
            ),
            "T\n\nWords.",
        ),
        (
            article(
                '<ArticleTitle>High <m:math xmlns:m="http://www.w3.org/1998/Math/MathML">\n'
                "  <m:mi>CO</m:mi>\n  <m:mn>2</m:mn>\n</m:math>\n   levels</ArticleTitle>"
            ),
            "High CO2 levels",
        ),
        (
            article("<ArticleTitle>&lt;i&gt;Myc&lt;/i&gt; in 10<sup>5</sup> cells</ArticleTitle>"),
            "Myc in 10^5 cells",
        ),
    ],
)
def test_unusual_records(tmp_path, record, text):
    assert [(each.doc_id, each.text) for each in read(tmp_path, record)] == [("5", text)]


def test_withdrawn_articles_are_reported_and_give_no_record(tmp_path, caplog):
    deleted = "<DeleteCitation><PMID>1</PMID><PMID>2</PMID></DeleteCitation>"
    assert len(read(tmp_path, article("") + deleted)) == 1
    assert "2 PMIDs are withdrawn" in caplog.text


def test_a_file_that_is_cut_short_gives_its_articles_and_then_an_error(tmp_path):
    (tmp_path / "in").write_text("<PubmedArticleSet>" + article("") * 2_000 + "<Pubm")
    documents = read_documents(tmp_path / "in")
    assert next(documents).doc_id == "5"
    with pytest.raises(InputError, match="not well-formed"):
        list(documents)


def test_mesh_headings_are_kept(tmp_path):
    headings = """<MeshHeadingList><MeshHeading><DescriptorName UI="D006073">Gout</DescriptorName>
    <QualifierName MajorTopicYN="Y">genetics</QualifierName></MeshHeading>
    <MeshHeading><DescriptorName>Humans</DescriptorName></MeshHeading></MeshHeadingList>"""
    assert read(tmp_path, article("", headings))[0].extra["mesh"] == [
        {"identifier": "MESH:D006073", "name": "Gout", "qualifiers": ["genetics"], "major": True},
        {"name": "Humans", "qualifiers": [], "major": False},
    ]


def test_damage_deep_in_a_gzipped_file_spoils_one_article(tmp_path):
    lines = [article("").replace(">5<", f">{pmid}<") for pmid in range(1_500)]
    lines[900] = lines[900].replace("<Article>", "<Article>R&D")
    content = "\n".join(["<PubmedArticleSet>", *lines, "</PubmedArticleSet>"])
    (tmp_path / "in.gz").write_bytes(gzip.compress(content.encode()))
    records = list(read_records(tmp_path / "in.gz"))
    assert "line 902: <PubmedArticle> 900 is not well-formed" in str(records.pop(900))
    assert [int(record.doc_id) for record in records] == [*range(900), *range(901, 1_500)]


def test_a_real_record(shared):
    (document,) = read_documents(shared / "articles/pubmed_xml/pubmed4.xml")
    assert (document.doc_id, document.extra["pmcid"]) == ("27797938", "PMC5442267")
    assert "at the TERT gene region and risk of pancreatic cancer.\n\nOBJECTIVE: " in document.text
