from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs import InputError, Pipeline, Result, Step
from nested_structs.structures import Document, Span
from nested_structs.structures.mentions import without_mentions
from nested_structs.structures.records import from_record


class Marker:
    """Marks a text's first token with its own name and the texts that it was annotated beside."""

    task = "entities"

    def __init__(self, name="X"):
        self.name = name

    def prepare(self, document):
        if f"no {self.name}" in document.text:
            raise InputError(f"{self.name} refuses this")
        return replace(document)

    def belong_together(self, first, second):
        return first.doc_id is not None and first.doc_id == second.doc_id

    def annotate(self, documents):
        label = self.name + ":" + "".join(document.text for document in documents)
        return [replace(d, entities=[*(d.entities or ()), Span(0, 1, label)]) for d in documents]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("nested_structs.pipeline.steps._CHUNK_TOKENS", 1)


def labels(result):
    return str(result) if isinstance(result, InputError) else [s.type for s in result.spans]


def test_steps_run_in_turn_and_errors_keep_their_places():
    results = Pipeline(Marker("A"), Marker("B"))(["a", "no A", None, "no B", "b"], keep_going=True)
    assert list(map(labels, results)) == [
        ["A:a", "B:a"],
        "input 2: A refuses this",
        'input 3: "text" must be a string, not null',
        "input 4: B refuses this",
        ["A:b", "B:b"],
    ]


def test_without_keep_going_the_first_error_is_raised():
    results = Pipeline(Marker())(["a", "no X", "b"])
    assert next(results).text == "a"
    with pytest.raises(InputError, match="input 2"):
        next(results)


@pytest.mark.parametrize("bad", [{"text": 3}, {"text": "no X", "doc_id": "d"}])
def test_a_bad_record_leaves_its_neighbours_their_context(bad):
    records = [{"text": "a", "doc_id": "d"}, bad, {"text": "b", "doc_id": "d"}, {"text": "c"}]
    first, _, second, last = map(labels, Pipeline(Marker()).pipe(records, keep_going=True))
    assert (first, second, last) == (["X:ab"], ["X:ab"], ["X:c"])


def test_records_keep_their_keys_and_tokens():
    result = Pipeline(Marker())({"text": "a-b", "tokens": ["a-b"], "doc_id": "d", "year": 1999})
    assert (result.tokens, result.doc_id, result.extra) == (["a-b"], "d", {"year": 1999})


def test_pairs_keep_their_context():
    pairs = iter([("a", 1), ("no X", 2), ({"text": "b"}, 3)])
    results = Pipeline(Marker()).pipe(pairs, as_tuples=True, keep_going=True)
    assert [(labels(result), context) for result, context in results] == [
        (["X:a"], 1),
        ("input 2: X refuses this", 2),
        (["X:b"], 3),
    ]
    with pytest.raises(InputError, match="as_tuples=True"):
        list(Pipeline(Marker())([("a", 1)]))


def test_input_is_read_as_it_is_needed():
    texts = iter("abcdefgh")
    next(Pipeline(Marker()).pipe(texts))
    assert next(texts) == "c"


class InPlace:
    def annotate(self, documents):
        for document in documents:
            document.entities.append(Span(0, 1, "own"))


class InPlaceAndReturned(Step):
    def annotate(self, documents):
        InPlace().annotate(documents)
        return documents


class Copying:
    def annotate(self, documents):
        return (replace(d, entities=[*d.entities, Span(0, 1, "own")]) for d in documents)


@pytest.mark.parametrize("step", [InPlace(), InPlaceAndReturned(), Copying()])
def test_a_step_needs_one_method_and_never_sees_the_gold(step):
    gold = from_record(
        {"text": "abc d", "entities": [{"start_char": 0, "end_char": 1, "type": "G"}]}
    )
    (found,) = Pipeline(step).stream([gold])
    assert (found.tokens, found.entities) == (["abc", "d"], [Span(0, 1, "own")])
    assert gold.entities == [Span(0, 1, "G")]
    for steps in ([step, Marker()], [Marker(), step]):
        assert sorted(labels(Pipeline(*steps)("a"))) == ["X:a", "own"]


@pytest.mark.parametrize(
    ("annotate", "problem"),
    [
        (lambda documents: [], r"was given 1 document\(s\) and returned 0"),
        (lambda documents: documents * 2, "and returned 2"),
        (lambda documents: documents.clear(), "and returned 0"),
        (lambda documents: ["a"], "returned a str"),
    ],
)
def test_a_step_must_return_a_document_for_each(annotate, problem):
    step = type("Mine", (), {"annotate": staticmethod(annotate)})()
    with pytest.raises(InputError, match=f"the step Mine .*{problem}"):
        Pipeline(step)("a")


@pytest.mark.parametrize("steps", [(), (InPlace,), (len,), (Pipeline(InPlace()),)])
def test_what_is_no_step_is_refused(steps):
    with pytest.raises(TypeError, match="step"):
        Pipeline(*steps)


def test_a_sanskrit_model_refuses_to_erase_a_steps_mentions():
    class Tagger:
        def annotate(self, documents):
            documents[0].entities = [Span(0, 1, "own")]

    parser = Marker()
    parser.task = "compounds"
    with pytest.raises(InputError, match="input 1: Marker would erase the spans"):
        Pipeline(Tagger(), parser)("a")


class Model:
    """Reads a text at its own offsets, and finds the given mentions."""

    task = "entities"

    def __init__(self, source, offsets, mentions):
        self.source, self.offsets, self.mentions = source, offsets, mentions

    def prepare(self, document):
        tokens = [document.text[start:end] for start, end in self.offsets]
        edges = sorted({0, len(tokens) // 2, len(tokens)})
        parts = {"pos": tokens, "sentences": list(pairwise(edges))}
        return replace(without_mentions(document), tokens=tokens, offsets=self.offsets, **parts)

    def annotate(self, documents):
        documents[0].set_mentions(self.mentions)


TEXT = "abcdefghijklmnop"


@st.composite
def readings(draw):
    """Any tokens of `TEXT`, which may leave letters out, and any mentions of them."""
    edges = sorted(draw(st.sets(st.integers(0, len(TEXT)), min_size=2)))
    offsets = sorted(draw(st.sets(st.sampled_from(list(pairwise(edges))), min_size=1)))
    places = st.sets(st.integers(0, len(offsets)), min_size=2, max_size=4).map(sorted).map(tuple)
    pieces = {tuple(zip(p[::2], p[1::2], strict=False)) for p in draw(st.sets(places, max_size=4))}
    span = Span(0, 1, "T", 0.5, {"note": 1}, identifier="X:1")
    return offsets, [span.with_pieces(piece) for piece in sorted(pieces)]


def in_characters(document, source=None):
    return [
        (list(document.character_pieces(m)), source or m.source, m.score, m.identifier, m.extra)
        for m in document.mentions
    ]


@given(st.lists(readings(), min_size=2, max_size=3))
def test_mentions_pass_between_any_tokenisations_by_their_characters(readings):
    models = [Model(f"model {n}", *reading) for n, reading in enumerate(readings)]
    expected = []
    for model in models:
        alone = Document([], TEXT, model.offsets)
        alone.set_mentions(model.mentions)
        expected += in_characters(alone, model.source)
    (found,) = Pipeline(*models).stream([from_record({"text": TEXT})])
    assert sorted(in_characters(found)) == sorted(expected)
    assert found.tokens == [TEXT[start:end] for start, end in found.offsets]
    assert len(found.pos) == len(found.tokens) == found.sentences[-1][1]
    assert len(from_record(Result(found).to_json()).mentions) == len(expected)
