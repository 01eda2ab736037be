import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.linking.coordinations import Coordinations
from nested_structs.linking.linker import load_builtin
from nested_structs.structures import Document, Span
from nested_structs.structures.records import from_record, to_record


@pytest.mark.parametrize(
    ("mention", "conjuncts"),
    [
        ("D breast and ovarian cancer", {"breast cancer": "D001943", "ovarian cancer": "D010051"}),
        (
            "D hepatitis B, C, or E",
            {"hepatitis B": "D006509", "hepatitis C": "D006526", "hepatitis E": "D016751"},
        ),
        ("D nausea and/or vomiting", {"nausea": "D009325", "vomiting": "D014839"}),
        ("G IL-2 and -4", {"IL-2": "3558", "IL -4": "3565"}),
        ("G BRCA1/2", {"BRCA1": "672", "BRCA 2": "675"}),
        ("G ERK1/2", {"ERK1": "5595", "ERK 2": "5594"}),
        ("G Smad1/5/8", {"Smad1": "17125", "Smad 5": "17129", "Smad 8": "55994"}),
        ("G cyclin D1 and D2", {"cyclin D1": "595", "cyclin D2": "894"}),
    ],
)
def test_each_conjunct_is_a_mention_with_its_concept(link, mention, conjuncts):
    found = dict(link(f"{{{mention}}}"))
    assert found.pop(mention[2:]) is None
    assert {name: identifier.partition(":")[2] for name, identifier in found.items()} == conjuncts


@pytest.mark.parametrize(
    "mention",
    ["D head and neck cancer", "G serine/threonine kinase", "C 2,4-dinitrophenol", "D foo and bar"],
)
def test_a_name_with_a_coordinator_stays_whole(link, mention):
    assert len(link(f"{{{mention}}}")) == 1


def test_a_split_token_moves_no_other_mention_and_is_read_back(mark):
    document = mark("{G TP53} and {G BRCA1/2} in {D gout}. It is {D rare}.")
    Coordinations({"Gene": load_builtin("Gene")}).annotate([document])
    texts = [document.mention_text(span) for span in document.mentions]
    assert texts == ["TP53", "BRCA1/2", "BRCA1", "gout", "rare", "BRCA 2"]
    assert document.surface(*document.sentences[1]) == "It is rare."
    assert from_record(to_record(document)) == document


def test_given_tokens_stay_as_they_are():
    tokens = ["IL", "-", "2", "and", "-", "4", "BRCA1", "/", "2"]
    document = Document(list(tokens), entities=[Span(0, 6, "Gene"), Span(6, 9, "Gene")])
    Coordinations({"Gene": load_builtin("Gene")}).annotate([document])
    assert document.tokens == tokens
    assert [span.pieces for span in document.discontinuous] == [((0, 1), (4, 6))]


WORDS = ["IL", "-", "2", "4", "and", "or", "/", ",", " ", " ", "BRCA1", "(", "α", "A"]


@given(st.lists(st.sampled_from(WORDS), max_size=10))
def test_conjuncts_lie_strictly_within_their_mention(mark, words):
    name = f"IL-1 {''.join(words)} 2"
    document = mark(f"The {{G {name}}} gene")
    [document] = Coordinations({"Gene": load_builtin("Gene")}).annotate([document])
    whole, *others = document.mentions
    assert document.mention_text(whole) == name
    assert all(map(whole.strictly_contains, others))
