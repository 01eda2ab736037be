"""The spaCy component `nested_structs`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from nested_structs.pipeline import NestedSpan
from nested_structs.pipeline.loading import load

_DEFAULTS = {"model": "builtin:genia", "then": [], "options": {}, "spans_key": "sc"}


@Language.factory("nested_structs", default_config=_DEFAULTS)
class SpanComponent:
    """Puts a pipeline's spans in `doc.spans[spans_key]`. Registered as `nested_structs`.

    A span's `kb_id_` is its identifier. The group's `attrs` have the lists `scores`, `details` and
    `char_pieces`, as in `NestedSpan`. spaCy's spans have no gaps, so discontinuous mentions are in
    a group of their own, `spans_key + "_discontinuous"`, each from its first piece to its last.

    The model reads the text with its own tokenizer. Where a span starts or ends inside one of
    spaCy's tokens, that token is split.

    # Parameters

    model, then : as for `load`.
    options : further arguments of `load`, such as `{"int8": False}`.
    spans_key : the name of the group.
    """

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str,
        then: str | list[str],
        options: dict[str, Any],
        spans_key: str,
    ) -> None:
        self._pipeline = load(model, then=then, **options)
        self._spans_key = spans_key

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        docs, ahead = tee(docs)
        for doc, result in zip(docs, self._pipeline.pipe(doc.text for doc in ahead), strict=True):
            spans, key = result.spans, self._spans_key
            _split_tokens(doc, {edge for s in spans for piece in s.char_pieces for edge in piece})
            _add_group(doc, key, [span for span in spans if len(span.pieces) == 1])
            _add_group(
                doc, f"{key}_discontinuous", [span for span in spans if len(span.pieces) > 1]
            )
            yield doc


def _add_group(doc: Doc, key: str, spans: list[NestedSpan]) -> None:
    places = [(span.start_char, span.end_char, span.type, span.identifier or "") for span in spans]
    attrs = {
        "scores": [span.score for span in spans],
        "details": [span.details for span in spans],
        "char_pieces": [span.char_pieces for span in spans],
    }
    _set_spans(doc, key, places, attrs)


def _set_spans(doc: Doc, key: str, places: Sequence[tuple], attrs: dict[str, Any]) -> None:
    """Sets a group. A place has the arguments of `char_span`, with offsets at tokens' edges."""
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
