"""The one document type. Offsets start at 0 and ends are exclusive."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import total_ordering
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.structures.analyses import Analysis
from nested_structs.structures.fields import PREFIX
from nested_structs.text.tokens import tokenize

Pieces = tuple[tuple[int, int], ...]
Edges = tuple[int, ...]
LINK_KEYS = ("identifier", "concept", "source")
"""The fields of a `Span` that are JSON keys too, where their values are strings."""


@total_ordering
@dataclass(frozen=True, init=False)
class Span:
    """Tokens `[start, end)` with a type. Spans compare, sort and hash by place and type alone."""

    start: int
    end: int
    type: str
    score: float | None = field(default=None, compare=False)
    extra: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The user's keys of the span's JSON object, which are passed through."""
    details: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """Our further keys: what else a model says of the span."""
    identifier: str | None = field(default=None, compare=False, repr=False)
    """The concept that the mention names, such as `MESH:D003924`."""
    concept: str | None = field(default=None, compare=False, repr=False)
    """That concept's preferred name."""
    source: str | None = field(default=None, compare=False, repr=False)
    """The model or file that gave the mention."""

    def __init__(
        self,
        start: int,
        end: int,
        type: str,
        score: float | None = None,
        extra: dict[str, Any] | None = None,
        details: dict[str, Any] | None = None,
        identifier: str | None = None,
        concept: str | None = None,
        source: str | None = None,
    ) -> None:
        # Decoders make many spans, and a frozen dataclass's own `__init__` is much slower.
        own = self.__dict__
        own["start"], own["end"], own["type"], own["score"] = start, end, type, score
        own["extra"] = {} if extra is None else extra
        own["details"] = {} if details is None else details
        own["identifier"], own["concept"], own["source"] = identifier, concept, source

    def __lt__(self, other: "Span") -> bool:
        if self.start != other.start:
            return self.start < other.start
        return (self.end, self.type, self.pieces) < (other.end, other.type, other.pieces)

    @property
    def pieces(self) -> Pieces:
        """The `[start, end)` ranges of its tokens: one, unless the mention is discontinuous."""
        return ((self.start, self.end),)

    @property
    def edges(self) -> Edges:
        """The start and the end of each of its pieces, in one row."""
        return self.start, self.end

    @property
    def size(self) -> int:
        """The number of its tokens, without those in gaps."""
        return self.end - self.start

    @property
    def attributes(self) -> dict[str, Any]:
        """All keys of its JSON object beyond its place, type, score and text.

        Where `extra` has a value of the user's own under one of our names, ours gets a prefix.
        """
        keys = self.details | self.extra
        if self.identifier is None and self.concept is None and self.source is None:
            return keys
        for name in LINK_KEYS:
            if (value := getattr(self, name)) is not None:
                keys[name if keys.get(name) in (None, "", value) else PREFIX + name] = value
        return keys

    @property
    def directions(self) -> dict[str, float]:
        """Its score from each of LHBN's directions that found it."""
        scores = self.details.get("directions")
        return scores if isinstance(scores, dict) else {}

    def contains(self, other: "Span") -> bool:
        """Returns whether every token of `other` is one of its own."""
        if other.start < self.start or other.end > self.end:
            return False
        return not isinstance(self, Discontinuous) or all(
            any(start <= first and last <= end for start, end in self.pieces)
            for first, last in other.pieces
        )

    def strictly_contains(self, other: "Span") -> bool:
        """Returns whether it has every token of `other`, and more."""
        return self.size > other.size and self.contains(other)

    def with_pieces(self, pieces: Pieces) -> "Span":
        """Returns the same mention at other tokens, with all that it carries."""
        rest = self.score, self.extra, self.details, self.identifier, self.concept, self.source
        if len(pieces) == 1:
            [(start, end)] = pieces
            return Span(start, end, self.type, *rest)
        return Discontinuous(pieces, self.type, *rest)

    def with_concept(self, identifier: str | None, concept: str | None) -> "Span":
        """Returns the same mention with another identifier and preferred name."""
        span = object.__new__(type(self))
        span.__dict__.update(self.__dict__, identifier=identifier, concept=concept)
        return span

    def over(self, edges: Sequence[int]) -> "Span":
        """Returns the same span in other units, given the one at which each token starts."""
        return self.with_pieces(tuple((edges[start], edges[end]) for start, end in self.pieces))

    def shifted(self, by: int) -> "Span":
        """Returns the same span, `by` tokens further on."""
        return Span(
            self.start + by,
            self.end + by,
            self.type,
            self.score,
            self.extra,
            self.details,
            self.identifier,
            self.concept,
            self.source,
        )


@dataclass(frozen=True, init=False)
class Discontinuous(Span):
    """A span with gaps, made from its `pieces`. `start` and `end` are its outer edges."""

    start: int = field(init=False, repr=False)
    end: int = field(init=False, repr=False)
    pieces: Pieces = ()

    def __init__(self, pieces: Pieces, type: str, *rest: Any, **named: Any) -> None:
        super().__init__(min(pieces)[0], max(pieces)[1], type, *rest, **named)
        self.__dict__["pieces"] = pieces

    @property
    def edges(self) -> Edges:
        return tuple(edge for piece in self.pieces for edge in piece)

    @property
    def size(self) -> int:
        return sum(end - start for start, end in self.pieces)

    def shifted(self, by: int) -> Span:
        return self.with_pieces(tuple((start + by, end + by) for start, end in self.pieces))


@dataclass(frozen=True)
class Compound:
    """A compound whose components are tokens `[start, end)` of its document.

    `spans` are its brackets in the order in which they open, so that the outer bracket of a unary
    chain comes first. They are empty while the compound is not parsed.
    """

    start: int
    end: int
    spans: tuple[Span, ...] = ()
    score: float | None = field(default=None, compare=False)
    extra: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    details: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def attributes(self) -> dict[str, Any]:
        """All keys of its JSON object beyond its place, score and spans."""
        return self.details | self.extra


@dataclass(frozen=True)
class Notice:
    """Something that reading found or fixed, such as a repeated mention."""

    kind: str
    message: str
    location: Location | None = None


@dataclass
class Document:
    """One record of a file: a sentence, or a longer text.

    `entities` and `compounds` are `None` where the record does not say, and empty where it says
    that there are none.
    """

    tokens: list[str]
    text: str | None = None
    offsets: list[tuple[int, int]] | None = None
    """The characters of `text` that each token covers. Only a segmented text may lack them."""
    entities: list[Span] | None = None
    discontinuous: list[Span] = field(default_factory=list)
    """The mentions that have gaps. `mentions` gives them together with `entities`."""
    compounds: list[Compound] | None = None
    pos: list[str] | None = None
    doc_id: str | None = None
    script: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    """The user's keys of the record, which are passed through."""
    given_tokens: bool = field(default=True, compare=False)
    """False where the record had only a text, which a model may tokenize in its own way."""
    location: Location | None = field(default=None, compare=False)
    notices: list[Notice] = field(default_factory=list, compare=False)
    details: dict[str, Any] = field(default_factory=dict)
    """Our further keys of the record, such as `parse`."""
    sentences: list[tuple[int, int]] | None = None
    """Token ranges that cover the document, once it is prepared or if its record gives them."""
    forms: list[str] | None = field(default=None, compare=False)
    """What a model reads for each token, where that is not its spelling."""
    segmented: str | None = None
    """Sanskrit `text` with its sandhi undone. The tokens are then pieces of this, while `offsets`,
    where they are known, are their places in `text`; two tokens share a letter that fuses them."""
    complete_for: list[str] | None = None
    """The only types of which `entities` has every mention; `None` for all types."""
    mention_cuts: list[int] = field(default_factory=list, compare=False)
    """The characters at which mentions have split the given tokens. No model is shown these."""
    analyses: list[Analysis] | None = None
    """Each token's lemma and morphology."""
    usual_scheme: str | None = field(default=None, compare=False)
    """The Roman scheme of the Sanskrit input that the record is part of, once that is surveyed."""

    @property
    def mentions(self) -> list[Span]:
        """Every mention of an entity: `entities`, and then `discontinuous`."""
        return [*(self.entities or ()), *self.discontinuous]

    def set_mentions(self, mentions: Sequence[Span]) -> None:
        """Replaces `entities` and `discontinuous` with `mentions`, of both kinds."""
        self.entities = [span for span in mentions if len(span.pieces) == 1]
        self.discontinuous = [span for span in mentions if len(span.pieces) > 1]

    def get_text(self) -> str:
        """Returns `text`, or else the tokens joined by spaces."""
        return " ".join(self.tokens) if self.text is None else self.text

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """Returns the characters of `text` that tokens `[start, end)` cover."""
        if self.offsets is None:
            raise ValueError("this document has no text")
        return self.offsets[start][0], self.offsets[end - 1][1]

    def surface(self, start: int, end: int) -> str:
        """Returns tokens `[start, end)` as the text has them, or else joined by spaces."""
        if self.text is None or self.offsets is None:
            return " ".join(self.tokens[start:end])
        first, last = self.characters(start, end)
        return self.text[first:last]

    def character_pieces(self, span: Span) -> Pieces:
        """Returns the characters of `text` that each piece of `span` covers."""
        return tuple([self.characters(start, end) for start, end in span.pieces])

    def mention_text(self, span: Span) -> str:
        """Returns the words of `span`, with one space in the place of each gap."""
        return " ".join([self.surface(start, end) for start, end in span.pieces])


def raw_document(text: str, **fields: Any) -> Document:
    """Returns a document that is tokenised when its `tokens` or `offsets` are first read.

    So it is tokenised by the worker that it is sent to, and not at all if it is skipped.
    """
    document = Document([], text, given_tokens=False, **fields)
    del document.tokens, document.offsets
    vars(document)["_raw"] = text
    return document


class _LazyTokens:
    """Stands in for `tokens` or `offsets` in a document that is not yet tokenised."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, document: Document | None, owner: type) -> Any:
        if document is None:
            return None
        fields = vars(document)
        text, offsets = fields["_raw"], tokenize(fields["_raw"])
        fields.setdefault("offsets", offsets)
        fields.setdefault("tokens", [text[start:end] for start, end in offsets])
        return fields[self._name]


for _name in ("tokens", "offsets"):
    setattr(Document, _name, _LazyTokens(_name))

DocumentOrError = Document | InputError
"""A record of a stream: its document, or the error that stands in its place."""
