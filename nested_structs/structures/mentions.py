"""Build documents from a file's tokens, text and mentions: check them, and note what is odd."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.structures import Discontinuous, Document, Notice, Span
from nested_structs.structures.document import Pieces, raw_document
from nested_structs.structures.fields import take
from nested_structs.text.tokens import Offsets, tokens_within

MAX_SENTENCE_TOKENS = 100_000


@dataclass
class Mention:
    """A mention as a file has it: `[start, end)` pieces, in tokens or in characters."""

    pieces: Sequence[tuple[int, int]]
    type: str
    score: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    location: Location | None = None
    """Where it is, if that is not where its document is."""
    identifier: str | None = None
    concept: str | None = None
    source: str | None = None
    details: dict[str, Any] | None = None

    @classmethod
    def from_span(cls, span: Span, pieces: Sequence[tuple[int, int]]) -> "Mention":
        """Returns a mention at `pieces`, with all that `span` carries."""
        rest = span.identifier, span.concept, span.source, span.details
        return cls(pieces, span.type, span.score, span.extra, None, *rest)

    def to_span(self, pieces: Pieces) -> Span:
        """Returns a span at the tokens `pieces`. Our keys among `extra` go to their own fields."""
        extra, details = self.extra, self.details
        identifier, concept, source = self.identifier, self.concept, self.source
        if extra:
            extra = dict(extra)
            if "directions" in extra:
                details = (details or {}) | {"directions": extra.pop("directions")}
        if extra:
            identifier = identifier or take(extra, "identifier", _is_name)
            concept = concept or take(extra, "concept", _is_name)
            source = source or take(extra, "source", _is_name)
        label, score = self.type, self.score
        if len(pieces) > 1:
            return Discontinuous(pieces, label, score, extra, details, identifier, concept, source)
        [(start, end)] = pieces
        return Span(start, end, label, score, extra, details, identifier, concept, source)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def text_document(
    text: str, location: Location | None = None, offsets: Offsets | None = None, **fields: Any
) -> Document:
    """A document of `text`, cut at `offsets` or else by our tokenizer."""
    if offsets is None:
        return raw_document(text, location=location, **fields)
    tokens = [text[start:end] for start, end in offsets]
    return Document(tokens, text, offsets, location=location, **fields)


def check_sentence_length(tokens: int, location: Location | None) -> None:
    if tokens > MAX_SENTENCE_TOKENS:
        raise InputError(
            f"the sentence is longer than the limit of {MAX_SENTENCE_TOKENS:,} tokens; "
            "are the breaks between sentences missing?",
            location,
        )


def check_range(start: int, end: int, size: int, unit: str, location: Location | None) -> None:
    if end <= start:
        message = (
            f"the span [{start}, {end}) is empty: its end is exclusive and must be above its start"
        )
        raise InputError(message, location)
    if start < 0 or end > size:
        message = f"the span [{start}, {end}) is outside the record's {size} {unit}"
        raise InputError(message, location)


def is_same_but_for_spaces(one: str, other: str) -> bool:
    return one == other or "".join(one.split()) == "".join(other.split())


def check_surface(text: str, mention: Mention, quotation: str | None) -> None:
    """Refuse a mention, counted in characters, that quotes other words than it points at."""
    for start, end in mention.pieces:
        check_range(start, end, len(text), "characters", mention.location)
    surface = " ".join(text[start:end] for start, end in mention.pieces)
    if quotation and not is_same_but_for_spaces(surface, quotation):
        raise InputError(
            f"the mention says {quotation[:60]!r}, but its offsets give {surface[:60]!r}; "
            "was the text changed after it was annotated?",
            mention.location,
        )


def set_token_mentions(document: Document, mentions: Iterable[Mention]) -> Document:
    """Give `document` mentions counted in tokens. Repeated and discontinuous ones get a notice.

    Mentions of one place and type are no repeats if their identifiers or sources differ.
    """
    return _set_spans(document, ((mention, mention.pieces) for mention in mentions))


def _set_spans(
    document: Document, placed: Iterable[tuple[Mention, Sequence[tuple[int, int]]]]
) -> Document:
    """Give `document` a span for each mention, at the tokens that come with it."""
    document.entities, document.discontinuous = [], []
    seen, size = set(), len(document.tokens)
    for mention, tokens in placed:
        location = mention.location or document.location
        for start, end in tokens:
            if not 0 <= start < end <= size:
                check_range(start, end, size, "tokens", location)
        if not mention.type or not tokens:
            raise InputError("a mention needs a type and at least one token", location)
        pieces = merge_pieces(tokens)
        span = mention.to_span(pieces)
        key = pieces, span.type, _origin(span)
        if key in seen:
            message = f"{_describe(document, pieces, mention.type)} is repeated, and counted once"
            document.notices.append(Notice("repeated", message, location))
        elif len(pieces) > 1:
            if span.score is None:  # A prediction's pieces are nothing odd.
                message = f"{_describe(document, pieces, mention.type)} is in {len(pieces)} pieces"
                document.notices.append(Notice("discontinuous", message, location))
            document.discontinuous.append(span)
        else:
            document.entities.append(span)
        seen.add(key)
    return document


def _origin(span: Span) -> tuple[str | None, ...]:
    """Returns its identifier and source. The user's own may be numbers, lists or objects."""
    if not span.extra:
        return span.identifier, span.source
    users = [repr(value) for key in ("identifier", "source") if (value := span.extra.get(key))]
    return span.identifier, span.source, *users


def set_character_mentions(document: Document, mentions: Sequence[Mention]) -> Document:
    """Give `document` mentions counted in characters of its text.

    A token is split, with a notice, where a mention starts or ends inside it.
    """
    text, offsets = document.text, document.offsets
    assert text is not None and offsets is not None
    cuts: set[int] = set()
    for mention in mentions:
        location = mention.location or document.location
        for start, end in mention.pieces:
            check_range(start, end, len(text), "characters", location)
        edges = [edge for piece in mention.pieces for edge in piece]
        inner = {edge: token for edge in edges if (token := _token_around(offsets, edge))}
        if inner:
            surface = " ... ".join(text[start:end] for start, end in mention.pieces)
            tokens = " and ".join(repr(text[a:b]) for a, b in dict.fromkeys(inner.values()))
            message = f"{mention.type} {surface!r} splits the token {tokens}"
            document.notices.append(Notice("misaligned", message, location))
            cuts.update(inner)
    if cuts:
        _split_tokens(document, sorted(cuts))
    return _set_spans(
        document, [(mention, _find_tokens(document, mention)) for mention in mentions]
    )


def split_tokens(document: Document, characters: Iterable[int]) -> None:
    """Splits the tokens in which any of the `characters` lie. The mentions keep their text."""
    cuts = sorted(cut for cut in characters if _token_around(document.offsets or [], cut))
    if cuts:
        starts = [start for start, _ in document.offsets or ()]
        _split_tokens(document, cuts)
        edges = [number + bisect_left(cuts, start) for number, start in enumerate(starts)]
        edges.append(len(document.tokens))
        document.set_mentions([span.over(edges) for span in document.mentions])
        document.forms = None


def without_mentions(document: Document) -> Document:
    """A copy with no entities, in which the given tokens that they split are whole again."""
    bare = replace(document, entities=None, discontinuous=[], complete_for=None, mention_cuts=[])
    text, offsets, cuts = document.text, document.offsets, set(document.mention_cuts)
    if not cuts or text is None or offsets is None:
        return bare
    firsts = [n for n, (start, _) in enumerate(offsets) if start not in cuts or n == 0]
    bare.offsets = [document.characters(*token) for token in pairwise([*firsts, len(offsets)])]
    bare.tokens = [text[start:end] for start, end in bare.offsets]
    bare.pos = document.pos and [document.pos[first] for first in firsts]
    bare.analyses = document.analyses and [document.analyses[first] for first in firsts]
    if document.sentences:
        edges = {bisect_left(firsts, start) for start, _ in document.sentences}
        bare.sentences = list(pairwise(sorted({*edges, len(firsts)})))
    return bare


def merge_pieces(pieces: Sequence[tuple[int, int]]) -> Pieces:
    """Returns the pieces in order, with those that touch made one."""
    if len(pieces) == 1:
        return ((pieces[0][0], pieces[0][1]),)
    merged: list[tuple[int, int]] = []
    for start, end in sorted(pieces):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(merged)


def _describe(document: Document, pieces: Sequence[tuple[int, int]], label: str) -> str:
    surface = " ... ".join(document.surface(start, end) for start, end in pieces)
    return f"{label} {surface!r}" if len(surface) < 100 else f"{label} {surface[:97]!r}..."


def _token_around(offsets: Offsets, character: int) -> tuple[int, int] | None:
    before = bisect_left(offsets, (character, 0)) - 1
    return offsets[before] if before >= 0 and character < offsets[before][1] else None


def _split_tokens(document: Document, cuts: list[int]) -> None:
    """Cut tokens at the sorted characters `cuts`. Each piece keeps its token's POS tag."""
    assert document.text is not None and document.offsets is not None
    offsets: Offsets = []
    origins = []
    for index, (start, end) in enumerate(document.offsets):
        inner = cuts[bisect_left(cuts, start + 1) : bisect_left(cuts, end)]
        offsets += pairwise([start, *inner, end])
        origins += [index] * (len(inner) + 1)
    if document.given_tokens:
        document.mention_cuts = sorted({*document.mention_cuts, *cuts})
    if document.sentences:
        edges = [bisect_left(origins, start) for start, _ in document.sentences]
        document.sentences = list(pairwise([*edges, len(origins)]))
    document.offsets = offsets
    document.tokens = [document.text[start:end] for start, end in offsets]
    if document.pos is not None:
        document.pos = [document.pos[index] for index in origins]
    if document.analyses is not None:
        document.analyses = [document.analyses[index] for index in origins]


def _find_tokens(document: Document, mention: Mention) -> list[tuple[int, int]]:
    assert document.text is not None and document.offsets is not None
    location = mention.location or document.location
    pieces = []
    for start, end in mention.pieces:
        first, last = tokens_within(document.offsets, start, end)
        surface = document.text[start:end]
        if first == last:
            message = f"{mention.type} at characters [{start}, {end}), {surface!r}, has no token"
            raise InputError(message, location)
        if document.characters(first, last) != (start, end):
            message = f"{mention.type} {surface!r} is trimmed to its tokens"
            document.notices.append(Notice("misaligned", message, location))
        pieces.append((first, last))
    return pieces
