import pytest

from nested_structs.formats import read_documents, read_records

ARTICLE = """<article{}><front><article-meta>
<article-id pub-id-type="pmc">42</article-id>
<title-group><article-title>On <italic>TP53</italic></article-title></title-group>
<abstract><sec><title>Aim</title><p>To see.</p></sec></abstract>
</article-meta></front>
<body><sec><title>Results</title><sec><title>Mice</title>
<p>Loss of p53<sup><xref ref-type="bibr">12</xref></sup> is <fig><label>Figure 1</label>
<caption><p>A blot.</p></caption></fig>rare [<xref>3</xref>]&ndash;very.</p>
<table-wrap><table><tr><td>KRAS</td><td>EGFR<break/>MET</td></tr></table></table-wrap>
<p>See <inline-formula><tex-math>\\beta</tex-math></inline-formula> above.</p>
</sec></sec></body>
<back><ref-list><title>References</title><ref><article-title>Other</article-title></ref></ref-list>
</back><sub-article><body><p>A review.</p></body></sub-article></article>"""


@pytest.mark.parametrize(
    "content",
    [
        ARTICLE.format(""),
        f"<pmc-articleset>{ARTICLE.format('')}</pmc-articleset>",
        "<OAI-PMH><record>" + ARTICLE.format(' xmlns="urn:jats"') + "</record></OAI-PMH>",
    ],
    ids=["alone", "set", "namespace"],
)
def test_sections(tmp_path, content):
    (tmp_path / "in.nxml").write_text(f'<!DOCTYPE article SYSTEM "absent.dtd">{content}')
    (document,) = read_documents(tmp_path / "in.nxml")
    assert document.doc_id == "PMC42"
    assert [
        (each["name"], each.get("heading"), document.text[each["start_char"] : each["end_char"]])
        for each in document.extra["sections"]
    ] == [
        ("title", None, "On TP53"),
        ("abstract", "Aim", "Aim\n\nTo see."),
        ("body", "Results", "Results"),
        ("body", "Results > Mice", "Mice\n\nLoss of p53 [12] is rare [3]–very."),
        ("figure", "Figure 1", "A blot."),
        ("table", None, "KRAS\n\nEGFR MET"),
        ("body", "Results > Mice", "See β above."),
    ]


def read(tmp_path, meta="", rest=""):
    content = f"<article><front><article-meta>{meta}</article-meta></front>{rest}</article>"
    (tmp_path / "in.nxml").write_text(content, "utf-8")
    (document,) = read_documents(tmp_path / "in.nxml")
    return document


def math(markup):
    """MathML whose prefix only the DTD declares."""
    return f"<math>{markup}</math>".replace("<", "<mml:").replace("<mml:/", "</mml:")


def isotope(element, mass):
    scripts = f"<mprescripts/><none/><mn>{mass}</mn>"
    return f"<mmultiscripts><mtext>{element}</mtext>{scripts}</mmultiscripts>"


TEX = r"<tex-math>\documentclass{minimal}\begin{document}$$\kappa$$\end{document}</tex-math>"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("IL-1&bgr;, &PSgr;, &ohacgr; and &b.gamma;", "IL-1β, Ψ, ώ and γ"),
        (f"NF-<inline-formula>\n{TEX}\n</inline-formula>B", "NF-κB"),
        (f"NF-<alternatives>{TEX}\n{math('<mi>κ</mi>')}<graphic/></alternatives>B", "NF-κB"),
        (f"NF-<inline-formula>{math('<mi>κ</mi>')}{TEX}</inline-formula>B", "NF-κB"),
        (math(f"{isotope('C', 13)}<mo>/</mo>{isotope('N', 15)}<mtext> NMR</mtext>"), "13C/15N NMR"),
        (math("<msup><mn>10</mn><mrow><mo>-</mo><mn>4</mn></mrow></msup>"), "10^-4"),
        (math("<mfrac><mn>1</mn><mrow><mn>2</mn><mo>+</mo><mi>k</mi></mrow></mfrac>"), "1/(2+k)"),
        (math("<msqrt><mn>2</mn></msqrt><mfenced><mi>a</mi><mi>b</mi></mfenced>"), "√2(a,b)"),
        (math("<mover><mi>V</mi><mo>˙</mo></mover><msub><mi>O</mi><mn>2</mn></msub>"), "V̇O2"),
        (math("<msup><mfenced><mi>a</mi></mfenced><mn>4</mn></msup>"), "(a)^4"),
        ("caspase<xref><sup>3</sup></xref>.", "caspase [3]."),
        ("caspase<xref>3</xref>, Figure<xref>2B</xref>", "caspase [3], Figure 2B"),
        ("m<sup><xref>2</xref>,<xref>4</xref></sup>", "m [2,4]"),
        ("the tag &lt;i&gt;x&lt;/i&gt;", "the tag <i>x</i>"),
    ],
)
def test_the_text_of_a_paragraph(tmp_path, markup, text):
    assert read(tmp_path, rest=f"<body><p>{markup}</p></body>").text == text


@pytest.mark.parametrize("part", ["body", "back"])
@pytest.mark.parametrize(
    "opening",
    [
        "<sec><title>ACKNOWLEDGMENTS</title>",
        "<sec><title>6. Acknowledgement and funding</title>",
        '<sec sec-type="ack"><title>Thanks</title>',
        "<sec><title>References</title>",
    ],
)
def test_acknowledgements_are_left_out_under_any_tag(tmp_path, part, opening):
    kept = "<sec><title>Reference genes</title><ack><p>To Bo.</p></ack></sec>"
    document = read(tmp_path, rest=f"<{part}>{opening}<p>To Ada.</p></sec>{kept}</{part}>")
    assert document.text == "Reference genes"


@pytest.mark.parametrize("kind", ['pub-type="nihms-submitted"', 'date-type="pmc-release"'])
def test_the_year_is_that_of_publication(tmp_path, kind):
    dates = f"<pub-date {kind}><year>2019</year></pub-date><pub-date><year>2017</year></pub-date>"
    assert read(tmp_path, dates).extra["year"] == 2017


def test_a_damaged_article_of_a_set_spoils_only_itself(tmp_path):
    good = ARTICLE.format("")
    content = f"<pmc-articleset>{good}{good.replace('</italic>', '')}{good}</pmc-articleset>"
    (tmp_path / "in").write_text(content)
    first, error, last = read_records(tmp_path / "in")
    assert (first.doc_id, last.doc_id, error.location.line) == ("PMC42", "PMC42", 15)


def test_a_real_article(shared):
    (document,) = read_documents(shared / "articles/jats/pone.0046493.nxml")
    assert (document.doc_id, document.extra["year"]) == ("23029536", 2012)
    assert "\n\nIntroduction\n\nAccording to the World Health" in document.text


def test_articles_without_identifiers_differ_in_their_doc_id(tmp_path):
    article = "<article><front><article-meta></article-meta></front></article>"
    (tmp_path / "two.xml").write_text(2 * article)
    assert [each.doc_id for each in read_documents(tmp_path / "two.xml")] == ["two", "two#2"]
