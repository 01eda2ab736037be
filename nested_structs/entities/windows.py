"""The words that a model reads at once, and the way from spans of them to a document's mentions.

A document's *tokens* are the user's. A model reads *words*: a token's form may give several, as
`IL-2` does for a model of raw text, or none, as a citation mark does. Prediction and evaluation
both go from words to tokens through `Window.to_mentions`, so they agree.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from nested_structs.structures import Span
from nested_structs.structures.document import Pieces
from nested_structs.structures.mentions import merge_pieces

MARGIN = 32
"""How many words a window shares with its neighbour, on each side of their seam."""

_OPENING = {")": "(", "]": "[", "}": "{"}
_BRACKETS = frozenset([*_OPENING, *_OPENING.values()])
_BRACKET_REACH = 4


class Window(NamedTuple):
    """A sentence, or one of the overlapping parts of a long one. Its spans count its own words."""

    words: Sequence[str]
    tokens: Sequence[int]
    """For each word, the number of its token in the document."""
    start: int
    """The number of its first word in the document."""
    core: tuple[int, int]
    """The words that it answers for. The cores of a sentence's windows do not overlap."""
    balances_brackets: bool = False

    def split(self, max_words: int) -> Iterator["Window"]:
        """Yields windows of at most `max_words` that cover this sentence."""
        size, margin = len(self.words), min(MARGIN, max_words // 4)
        if size <= max_words:
            yield self
            return
        start = core_start = 0
        while core_start < size:
            end = min(start + max_words, size)
            core_end = size if end == size else end - margin
            core = core_start - start, core_end - start
            words, tokens = self.words[start:end], self.tokens[start:end]
            yield Window(words, tokens, self.start + start, core, self.balances_brackets)
            start, core_start = core_end - margin, core_end

    def owns(self, start: int, end: int) -> bool:
        """Whether the middle of a span is in the core, as it is in exactly one window's."""
        return self.core[0] <= (start + end - 1) // 2 < self.core[1]

    def to_tokens(self, start: int, end: int) -> tuple[int, int]:
        """Returns the range of the document's tokens that hold words `[start, end)`."""
        return self.tokens[start], self.tokens[end - 1] + 1

    def to_token_pieces(self, pieces: Pieces) -> Pieces:
        """Returns the ranges of tokens that hold ranges of words. Those that touch are made one."""
        return merge_pieces([self.to_tokens(start, end) for start, end in pieces])

    def list_words(self, pieces: Pieces) -> list[str]:
        return [word for start, end in pieces for word in self.words[start:end]]

    def to_mentions(self, spans: Iterable[Span]) -> list[Span]:
        """Converts predicted spans to mentions in the document's tokens, outer ones first.

        Where two spans give the same mention, the higher score stays.
        """
        mentions: dict[tuple[Pieces, str], Span] = {}
        for span in spans:
            if not self.owns(span.start, span.end):
                continue
            pieces = self._find_range(span) if len(span.pieces) == 1 else self._find_pieces(span)
            rival = mentions.get((pieces, span.type))
            if pieces and (rival is None or (rival.score or 0.0) < (span.score or 0.0)):
                mentions[pieces, span.type] = span.with_pieces(pieces)
        return sort_outer_first(mentions.values())

    def _find_range(self, span: Span) -> Pieces:
        """Returns the tokens of a continuous span; none if it can be no mention."""
        start, end = span.start, span.end
        if self.balances_brackets:
            start, end = balance_brackets(self.words, start, end)
        if not has_alphanumeric(self.words[start:end]) or self._splits_token(start, end):
            return ()
        return (self.to_tokens(start, end),)

    def _find_pieces(self, span: Span) -> Pieces:
        """Returns the tokens of a discontinuous span; none if it can be no such mention."""
        words, pieces = self.list_words(span.pieces), self.to_token_pieces(span.pieces)
        is_sound = (
            len(pieces) > 1
            and has_alphanumeric(words)
            and not any(self._splits_token(start, end) for start, end in span.pieces)
            and not (self.balances_brackets and _has_lone_bracket(words))
        )
        return pieces if is_sound else ()

    def _splits_token(self, start: int, end: int) -> bool:
        """Whether the span's tokens have letters or digits outside it, as `IL-2-mediated` has."""
        tokens, first, last = self.tokens, start, end
        while first > 0 and tokens[first - 1] == tokens[start]:
            first -= 1
        while last < len(tokens) and tokens[last] == tokens[end - 1]:
            last += 1
        if (first, last) == (start, end):
            return False
        return has_alphanumeric([*self.words[first:start], *self.words[end:last]])


def join_windows(
    windows: Sequence[Window], found: Sequence[Sequence[Span]]
) -> tuple[list[Window], list[list[Span]]]:
    """Joins overlapping windows into sentences again, each with the spans that its windows own."""
    groups: list[list[tuple[Window, Sequence[Span]]]] = []
    end = 0
    for window, spans in zip(windows, found, strict=True):
        if not groups or window.start >= end:
            groups.append([])
        groups[-1].append((window, spans))
        end = window.start + len(window.words)
    joined = [_join(group) for group in groups]
    return [sentence for sentence, _ in joined], [spans for _, spans in joined]


def _join(group: Sequence[tuple[Window, Sequence[Span]]]) -> tuple[Window, list[Span]]:
    first, spans = group[0]
    if len(group) == 1:
        return first, [span for span in spans if first.owns(span.start, span.end)]
    words: list[str] = []
    tokens: list[int] = []
    owned: list[Span] = []
    for window, spans in group:
        offset = window.start - first.start
        words[offset:], tokens[offset:] = window.words, window.tokens
        owned += (span.shifted(offset) for span in spans if window.owns(span.start, span.end))
    return first._replace(words=words, tokens=tokens, core=(0, len(words))), owned


def sort_outer_first(spans: Iterable[Span]) -> list[Span]:
    return sorted(spans, key=lambda span: (span.start, -span.end, span.type, span.pieces))


def has_alphanumeric(words: Iterable[str]) -> bool:
    """Whether the words have a letter or a digit, as a mention must."""
    return any(map(str.isalnum, "".join(words)))


def balance_brackets(words: Sequence[str], start: int, end: int) -> tuple[int, int]:
    """Moves the edges of a span until each bracket in it has its partner.

    A bracket at the span's edge is left out. For any other, the span grows to a partner that is
    near, as from `poly ( ADP - ribose`, and otherwise is no name and becomes empty.
    """
    if _BRACKETS.isdisjoint(words[start:end]):
        return start, end
    nearby = range(max(start - _BRACKET_REACH, 0), min(end + _BRACKET_REACH, len(words)))
    partners = _pair_brackets(words, nearby)
    while True:
        brackets = (place for place in range(start, end) if words[place] in _BRACKETS)
        lone = next((p for p in brackets if not start <= partners.get(p, -1) < end), None)
        if lone is None:
            return start, end
        if lone == start:
            start += 1
        elif lone == end - 1:
            end -= 1
        elif lone in partners:
            start, end = min(start, partners[lone]), max(end, partners[lone] + 1)
        else:
            return start, start


def _has_lone_bracket(words: Sequence[str]) -> bool:
    brackets = [place for place, word in enumerate(words) if word in _BRACKETS]
    return len(_pair_brackets(words, brackets)) < len(brackets)


def _pair_brackets(words: Sequence[str], places: Iterable[int]) -> dict[int, int]:
    """Returns the partner of each bracket that has one among `places`."""
    partners, unclosed = {}, []
    for place in places:
        if words[place] in _OPENING.values():
            unclosed.append(place)
        elif unclosed and words[unclosed[-1]] == _OPENING.get(words[place]):
            partner = unclosed.pop()
            partners[place], partners[partner] = partner, place
    return partners
