import pytest

from nested_structs import InputError
from nested_structs.scoring.identifiers import split_identifiers
from nested_structs.scoring.report import score
from nested_structs.scoring.tables import format_report
from nested_structs.structures import Discontinuous, Document, Span

TOKENS = ["breast", "and", "lung", "cancer", "gout", "gout", "pain", "TP53"]


def record(*mentions):
    document = Document(TOKENS)
    document.set_mentions(mentions)
    return [document]


def disease(start, end, identifier=None):
    return Span(start, end, "Disease", identifier=identifier)


def count(gold, predicted, **options):
    report = score(gold, predicted, samples=0, identifiers=True, **options)["identifiers"]
    units = report["by_mention"], report["by_document"]
    return [(unit["right"], unit["gold"], unit["predicted"]) for unit in units]


@pytest.mark.parametrize(
    ("written", "identifiers"),
    [
        ("MESH:D1|D2", {"D1", "D2"}),
        ("NCBIGene:1, 2(Tax:9606);-", {"1", "2"}),
        ("-1", set()),
        ("c|SUB|C|677|T", {"c|SUB|C|677|T"}),
        ("CL:0000001", {"CL:0000001"}),
    ],
)
def test_a_corpus_may_list_several_identifiers_without_prefixes(written, identifiers):
    assert split_identifiers(written) == identifiers


def test_a_concept_counts_once_in_a_document_and_at_each_mention():
    gold = record(disease(4, 5, "D1"), disease(5, 6, "D1"), disease(6, 7, "D2"), disease(0, 1))
    predicted = record(disease(4, 5, "MESH:D1"), disease(6, 7, "MESH:D3"), disease(0, 1))
    assert count(gold, predicted) == [(1, 3, 2), (1, 2, 2)]
    report = score(gold, predicted, samples=10, identifiers=True)
    assert (report["identifiers"]["found"], report["identifiers"]["accuracy"]) == (2, 0.5)
    assert "50.00% have the right identifiers" in format_report(report)


@pytest.mark.parametrize("outermost", [False, True])
def test_conjuncts_match_a_coordination_or_its_conjuncts(outermost):
    parts = disease(2, 4, "D2"), Discontinuous(((0, 1), (3, 4)), "Disease", identifier="D1")
    predicted = record(disease(0, 4), *parts)
    assert count(record(disease(0, 4, "D1|D2")), predicted, outermost=outermost) == [(2, 2, 2)] * 2
    assert count(record(*parts), predicted) == count(predicted, predicted) == [(2, 2, 2)] * 2


def test_only_the_selected_types_count():
    gold = record(disease(4, 5, "D1"), Span(7, 8, "Gene", identifier="7157"))
    predicted = record(Span(4, 5, "illness", identifier="D1"), Span(7, 8, "Gene"))
    options = {"map_types": {"illness": "Disease"}, "types": ["Disease"]}
    assert count(gold, predicted, **options) == [(1, 1, 1)] * 2


def test_a_side_without_identifiers_is_refused():
    with pytest.raises(InputError, match="no mention of the gold has an identifier"):
        count(record(disease(4, 5)), record(disease(4, 5, "D1")))
