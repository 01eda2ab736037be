import json
from dataclasses import asdict

from hypothesis import given
from hypothesis import strategies as st

from nested_structs import Result
from nested_structs.structures import Compound, Discontinuous, Document, Span
from nested_structs.text.tokens import compute_joined_offsets

TOKENS = list("abcdefgh")


def result(**annotation):
    return Result(Document(TOKENS, " ".join(TOKENS), compute_joined_offsets(TOKENS), **annotation))


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(1, 8), st.sampled_from("AB"))))
def test_an_entitys_parent_is_the_shortest_longer_span_around_it(triples):
    spans = result(entities=[Span(*each) for each in sorted(triples) if each[0] < each[1]]).spans
    for span in spans:
        around = [
            other
            for other in reversed(spans)
            if other.start <= span.start and span.end <= other.end and other.text != span.text
        ]
        assert span.parent is min(around, key=lambda other: other.end - other.start, default=None)
        assert span.children == [other for other in spans if other.parent is span]


def test_unary_brackets_nest_in_each_other():
    chain = (Span(0, 4, "Bs6"), Span(0, 4, "T6"), Span(0, 2, "K1"))
    spans = result(compounds=[Compound(0, 4, chain)]).spans
    assert [span.parent for span in spans] == [None, spans[0], spans[1]]


def test_a_span_becomes_a_flat_dict():
    _, inner = result(entities=[Span(0, 3, "A", 0.5), Span(1, 2, "B", 0.25)]).spans
    assert json.loads(json.dumps(asdict(inner))) == {
        **{"text": "b", "type": "B", "score": 0.25, "details": {}, "extra": {}},
        **{"start": 1, "end": 2, "start_char": 2, "end_char": 3},
        **{"identifier": None, "concept": None, "source": None},
        **{"pieces": [[1, 2]], "char_pieces": [[2, 3]]},
    }


def test_a_span_has_all_that_its_json_object_has():
    link = {"identifier": "MESH:D1", "concept": "Thing", "source": "mine"}
    mention = Discontinuous(((0, 1), (2, 4)), "A", 0.5, {"note": 7}, {"directions": {}}, **link)
    found = result(entities=[], discontinuous=[mention])
    (span,), (record,) = found.spans, found.to_json()["discontinuous"]
    assert (span.text, span.pieces, span.char_pieces) == ("a c d", mention.pieces, ((0, 1), (4, 7)))
    assert (span.identifier, span.concept, span.source) == tuple(link.values())
    assert (span.extra, span.details) == ({"note": 7}, {**link, "directions": {}, "note": 7})
    assert span.details.items() <= record.items()


def test_tokens_without_a_text_have_no_characters():
    (span,) = Result(Document(TOKENS, entities=[Span(1, 3, "A")])).spans
    assert (span.text, span.start_char) == ("b c", None)
