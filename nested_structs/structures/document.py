"""The one document type. Offsets start at 0 and ends are exclusive."""

from dataclasses import dataclass, field
from typing import Any

from nested_structs.errors import Location


@dataclass(frozen=True, order=True)
class Span:
    """Tokens `[start, end)` with a type. Spans compare and hash by those three alone."""

    start: int
    end: int
    type: str
    score: float | None = field(default=None, compare=False)
    extra: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """Keys of the span's JSON object that are passed through."""


@dataclass(frozen=True)
class Discontinuous:
    """A mention in several `[start, end)` pieces: no model finds it, but recall counts it."""

    pieces: tuple[tuple[int, int], ...]
    type: str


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


@dataclass(frozen=True)
class Notice:
    """Something that reading found or mended, such as a repeated mention."""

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
    """The characters of `text` that each token covers; there whenever `text` is."""
    entities: list[Span] | None = None
    discontinuous: list[Discontinuous] = field(default_factory=list)
    compounds: list[Compound] | None = None
    pos: list[str] | None = None
    doc_id: str | None = None
    script: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    """Keys of the record that are passed through."""
    given_tokens: bool = field(default=True, compare=False)
    """False where the record had only a text, which a model may tokenize in its own way."""
    location: Location | None = field(default=None, compare=False)
    notices: list[Notice] = field(default_factory=list, compare=False)

    def characters(self, start: int, end: int) -> tuple[int, int]:
        """The characters of `text` that tokens `[start, end)` cover."""
        if self.offsets is None:
            raise ValueError("this document has no text")
        return self.offsets[start][0], self.offsets[end - 1][1]

    def surface(self, start: int, end: int) -> str:
        """Tokens `[start, end)` as they stand in the text, or joined by spaces if there is none."""
        if self.text is None:
            return " ".join(self.tokens[start:end])
        first, last = self.characters(start, end)
        return self.text[first:last]
