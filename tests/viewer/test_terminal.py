from hypothesis import given
from hypothesis import strategies as st

from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.document import Discontinuous, Document, Span
from nested_structs.structures.records import from_record
from nested_structs.text.display import cell_width
from nested_structs.viewer.drawing import create_drawings
from nested_structs.viewer.terminal import Terminal


def draw(document, **options):
    [drawing] = create_drawings([document])
    return [line[2:] for line in Terminal(**options).draw(drawing).splitlines()[1:]]


def entities(text, *spans):
    return Document(text.split(" "), entities=[Span(*span) for span in spans])


def test_bars_stack_and_wrap_with_the_text():
    document = entities("The IL-2 gene promoter is on", (1, 2, "protein", 0.5), (1, 4, "DNA"))
    assert draw(document, width=22) == [
        "The IL-2 gene",
        "    └──┘ protein 0.50",
        "    └─ DNA ─╌",
        "promoter is on",
        "╌ DNA ─┘",
    ]


def test_two_sources_of_one_place_and_all_that_a_span_carries_are_shown():
    link = {"identifier": "MESH:D1", "concept": "Tumour", "source": "/terms/b.tsv"}
    gap = Discontinuous(((0, 1), (3, 4)), "D", 0.25, {"mine": [1]}, **link)
    both = [Span(2, 4, "D", source="a"), Span(2, 4, "D", source="c")]
    document = Document(["breast", "and", "ovarian", "cancer"], entities=both, discontinuous=[gap])
    assert draw(document) == [
        "breast and ovarian cancer",
        "           └── D · a ───┘",
        "           └── D · c ───┘",
        "└─────·············─────┘ D 0.25 · b.tsv",
        "• D 0.25  breast … cancer",
        "  identifier: MESH:D1; concept: Tumour; source: /terms/b.tsv; mine: [1]",
        "• D  ovarian cancer",
        "  source: a",
        "• D  ovarian cancer",
        "  source: c",
    ]


def test_wide_and_combining_characters_keep_their_columns():
    assert draw(entities("東京 e\u0301 abc", (2, 3, "X")))[1] == "       └─┘ X"


def test_right_to_left_text_gets_an_outline():
    document = entities("جامعة القاهرة", (0, 2, "ORG"), (1, 2, "GPE"))
    assert draw(document)[1:] == ["└─ ORG  جامعة القاهرة", "   └─ GPE  القاهرة"]


def test_a_compound_is_a_tree():
    assert draw(parse_brackets("<<a-b>X-c>Y ca")) == [
        "a-b-c ca",
        "Y  a-b-c",
        "├─ X  a-b",
        "│  ├─ a",
        "│  └─ b",
        "└─ c",
    ]


def test_each_printed_line_has_its_words_and_then_its_trees(verse):
    assert draw(verse) == [
        "rājapuruṣo 'sti |",
        "rāja-puruṣaḥ asti |",
        "T6  rāja-puruṣaḥ",
        "│  = rājñaḥ puruṣaḥ",
        "│  ṣaṣṭhī-tatpuruṣa: Y of X",
        "├─ rāja",
        "└─ puruṣaḥ",
        "tathāpi ||",
        "tathā api ||",
    ]


def test_a_record_with_only_segmented_has_both_texts():
    assert draw(from_record({"text": "tathāpi", "segmented": "tathā api"})) == [
        "tathāpi",
        "tathā api",
    ]


def test_a_compound_that_goes_on_in_the_next_line_stays_whole():
    document = from_record({"text": "a-\nb c\nd", "parse": "<a-b>X c d"})
    assert draw(document) == ["a- b c", "X  a- b", "├─ a", "└─ b", "d"]


def test_a_paraphrase_stays_text(verse):
    verse.compounds[0].spans[0].details.update(vigraha="\x1b[2J", name=["\x1b"], gloss="\a")
    assert "".join(draw(verse)).isprintable()


def test_only_our_own_colours_reach_the_terminal():
    document = entities("a\x1b[2Jb", (0, 1, "\x1b[31m", 0.5, {"\x1b": "\x1b"}))
    document.entities.append(Span(0, 1, "A", identifier="\x1b", concept="\x1b", source="\x1b"))
    assert "\x1b" not in "".join(draw(document))
    assert "\x1b[0m" in "".join(draw(document, colour=True))


@given(st.lists(st.text("a東\u0301", min_size=1, max_size=30), min_size=1))
def test_wrapping_loses_nothing(words):
    lines = draw(Document(words, entities=[]), width=24)
    assert "".join(lines).replace(" ", "") == "".join(words)
    assert max(map(cell_width, lines)) <= 22
