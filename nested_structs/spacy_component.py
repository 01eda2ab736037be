"""The spaCy component `nested_structs`."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, tee

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from nested_structs.api import load


@Language.factory("nested_structs", default_config={"model": "builtin:genia", "spans_key": "sc"})
class SpanComponent:
    """Puts a model's spans in `doc.spans[spans_key]`, and their scores in its `attrs["scores"]`.

    The model reads the text with its own tokenizer. Where a span starts or ends inside one of
    spaCy's tokens, that token is split.
    """

    def __init__(self, nlp: Language, name: str, model: str, spans_key: str) -> None:
        self._pipeline = load(model)
        self._spans_key = spans_key

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        docs, ahead = tee(docs)
        for doc, result in zip(docs, self._pipeline.pipe(doc.text for doc in ahead), strict=True):
            spans = result.spans
            _split_tokens(doc, {edge for s in spans for edge in (s.start_char, s.end_char)})
            doc.spans[self._spans_key] = SpanGroup(
                doc,
                name=self._spans_key,
                spans=[doc.char_span(s.start_char, s.end_char, s.type) for s in spans],
                attrs={"scores": [span.score for span in spans]},
            )
            yield doc


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """Splits tokens at the character offsets `edges`, and keeps earlier span groups in place."""
    cuts = {t: cut for t in doc if (cut := [i for i in range(1, len(t)) if t.idx + i in edges])}
    if not cuts:
        return
    earlier = {
        key: (group.attrs, [(s.start_char, s.end_char, s.label, s.kb_id) for s in group])
        for key, group in doc.spans.items()
    }
    with doc.retokenize() as retokenizer:
        for token, inside in cuts.items():
            pieces = [token.text[start:end] for start, end in pairwise([0, *inside, len(token)])]
            last = (token, len(pieces) - 1)
            head = last if token.head == token else token.head
            retokenizer.split(token, pieces, heads=[last] * (len(pieces) - 1) + [head])
    for key, (attrs, spans) in earlier.items():
        placed = [doc.char_span(*span) for span in spans]
        doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=placed)
