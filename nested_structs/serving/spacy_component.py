"""The spaCy component `nested_structs`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from nested_structs.pipeline.loading import load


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
            places = [(span.start_char, span.end_char, span.type) for span in spans]
            _set_spans(doc, self._spans_key, places, {"scores": [span.score for span in spans]})
            yield doc


def _set_spans(doc: Doc, key: str, places: Sequence[tuple], attrs: dict[str, Any]) -> None:
    """Each of `places` holds the arguments of `char_span`, with offsets at the edges of tokens."""
    spans: list[Any] = [doc.char_span(*place) for place in places]
    doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=spans)


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """Splits tokens at the character offsets `edges`, and keeps earlier span groups in place."""
    cuts = {t: cut for t in doc if (cut := [i for i in range(1, len(t)) if t.idx + i in edges])}
    if not cuts:
        return
    earlier = {
        key: ([(s.start_char, s.end_char, s.label, s.kb_id) for s in group], group.attrs)
        for key, group in doc.spans.items()
    }
    with doc.retokenize() as retokenizer:
        for token, inside in cuts.items():
            pieces = [token.text[start:end] for start, end in pairwise([0, *inside, len(token)])]
            # The last piece heads the others, and takes the token's place in any parse.
            heads: list[Any] = [(token, len(inside))] * len(pieces)
            if token.head != token:
                heads[-1] = token.head
            retokenizer.split(token, pieces, heads)
    for key, (places, attrs) in earlier.items():
        _set_spans(doc, key, places, attrs)
