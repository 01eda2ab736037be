import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.text.english import PlainText, balance_tags, normalize_case, normalize_word
from nested_structs.text.tokens import tokenize


@pytest.mark.parametrize(
    ("printed", "plain"),
    [
        ("IL\u20106, IL\u20116, IL\u20136 and Rag\u2212/\u2212", "IL-6, IL-6, IL-6 and Rag-/-"),
        ("a\u00a0\ufb02ow of ef\u00ad\ufb01cient ＴＮＦ", "a flow of efficient TNF"),
        (
            "NF-κB, αβ T cells, ΔF508, λ5 and TGF-ß",
            "NF-kappaB, alphabeta T cells, DeltaF508, lambda5 and TGF-beta",
        ),
        ("5 µM of a μ opioid", "5 microM of a mu opioid"),
        ("<scp>GLP</scp>-1: 0·28 kg·m, 1&#xb7;5", "GLP-1: 0.28 kg·m, 1.5"),
        ("Sjögren’s, Behc\u0327et’s, 5′ Ca²⁺ H₂O", "Sjogren's, Behcet's, 5' Ca2+ H2O"),
        ('p21<SUP>Cip1</SUP> <span class="g">fos</span><br/>', "p21Cip1 fos\n\n"),
        ("P &lt; 1 &amp; IFN-&gamma; &#946; &bogus;", "P < 1 & IFN-gamma beta &bogus;"),
        ("a<b and c>d, <x>, ½, Abc™, 遺伝子", "a<b and c>d, <x>, ½, Abc™, 遺伝子"),
    ],
)
def test_plain_spelling(printed, plain):
    assert PlainText(printed).text == plain


@given(
    st.lists(
        st.sampled_from(
            ["<i>", "</i>", "&beta;", "&lt;", "<sup>", "</sup>", "drug", *"aB1 -,⁻κﬁ²é\u0301"]
        )
        | st.text(max_size=2)
    )
)
def test_each_token_has_its_own_place_in_the_printed_text(pieces):
    printed = "".join(pieces)
    plain = PlainText(printed)
    offsets = sorted(plain.to_printed(tokenize(plain.text)) + plain.citations)
    edges = [0, *(edge for token in offsets for edge in token), len(printed)]
    assert edges == sorted(edges) and all(start < end for start, end in offsets)


@pytest.mark.parametrize(
    ("printed", "words"),
    [
        ("naproxen¹² or aspirin³,⁴ in gout.⁵⁻⁷ So", "naproxen or aspirin in gout. So"),
        ("<i>TP53</i><sup>4, 5</sup> and IL-6¹²", "TP53 and IL-6"),
        ("CD8+ Ca2+ Ca²⁺ Ca²+ CD4⁺ Fe<sup>3+</sup>", "CD8+ Ca2+ Ca2+ Ca2+ CD4+ Fe3+"),
        ("mg/m², Ser⁴⁷³, ¹⁸F, N⁶-methyl, p27ᴷⁱᵖ¹", "mg/m2, Ser473, 18F, N6-methyl, p27Kip1"),
        ("10⁶, 5×10⁻³ and 10<sup>6</sup> cells", "10⁶, 5×10⁻³ and 10 6 cells"),
    ],
)
def test_only_citation_marks_are_left_out(printed, words):
    assert PlainText(printed).text.split() == words.split()


@pytest.mark.parametrize(
    ("printed", "ranges", "expected"),
    [
        ("TNF-<i>α</i> rose", [(0, 3)], ["TNF-<i>α</i>"]),
        ("<b><i>p53</i></b> rose", [(0, 1)], ["p53"]),
        ("<b><i>Myc</i> gene</b>", [(0, 1), (0, 2)], ["<i>Myc</i>", "<i>Myc</i> gene"]),
        ("<i>Apc</i><sup><i>Min</i></sup> mice", [(0, 1)], ["<i>Apc</i><sup><i>Min</i></sup>"]),
    ],
)
def test_tags_within_a_name_are_balanced(printed, ranges, expected):
    plain = PlainText(printed)
    offsets = balance_tags(printed, plain.to_printed(tokenize(plain.text)), ranges)
    assert [printed[offsets[start][0] : offsets[end - 1][1]] for start, end in ranges] == expected


def test_a_given_token_never_vanishes():
    assert [normalize_word(word) for word in ("TNF\u2011α", "<i>", "")] == ["TNF-alpha", "<i>", ""]


@pytest.mark.parametrize(
    "usual",
    [
        "The c - myc gene and p53 bind a STAT site in HeLa cells",
        "Levels of IkappaB and TNFalpha mRNA rise in T cells",
        "TNF , STAT3 , RANTES",
        "CREB",
    ],
)
def test_capitals_get_their_usual_case(usual):
    assert normalize_case(usual.upper().split()) == usual.split()


def test_a_sentence_with_small_letters_is_left_alone():
    words = ["RESULTS", ":", "TRAIL", "AND", "SIRT1", "rose"]
    assert normalize_case(words) == words
