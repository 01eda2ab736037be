from dataclasses import replace

import pytest

from nested_structs import InputError, Pipeline
from nested_structs.structures import Span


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
