"""The step that finds each concept in `breast and ovarian cancer`, `IL-2 and -4` or `BRCA1/2`.

The conjuncts may share the first words of the first one, and the last words of the last one.
Of all such readings, the one whose names a vocabulary knows best is taken.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, product
from typing import NamedTuple

from nested_structs.linking.index import Index
from nested_structs.linking.keys import is_mark
from nested_structs.structures import Document, Span
from nested_structs.structures.mentions import merge_pieces, split_tokens
from nested_structs.text.english import normalize_word
from nested_structs.text.tokens import tokens_within

_CONJUNCTIONS = frozenset(["and", "or", "&", "AND", "OR"])
_COORDINATORS = _CONJUNCTIONS | {"/"}
_SEPARATORS = _COORDINATORS | {","}
_NUMBERED = re.compile(r"(.*[^\W\d])(\d+)|(.*[a-z\d])([A-Z])|(.*[A-Z\d])(alpha|beta|[a-zα-ω])")
_MOST_TOKENS = 30
_MOST_SHARED = 6


class _Word(NamedTuple):
    """A token, or a piece of one, with its characters; or in a record with no text, its number."""

    text: str
    start: int
    end: int


_Conjunct = list[_Word]


class Coordinations:
    """A `Step` that adds the conjuncts of a mention, as inner or discontinuous mentions.

    # Parameters

    vocabularies : the index for each type of mention. A name that it has is no coordination.
    """

    def __init__(self, vocabularies: Mapping[str, Index]) -> None:
        self._vocabularies = dict(vocabularies)

    def annotate(self, documents: list[Document]) -> list[Document]:
        for document in documents:
            found = [
                (span, conjunct)
                for span in document.entities or ()
                if span.size > 2 and not span.identifier and span.type in self._vocabularies
                for conjunct in _split(document, span, self._vocabularies[span.type])
            ]
            if found:
                _add_conjuncts(document, found)
        return documents


def _split(document: Document, span: Span, index: Index) -> Sequence[_Conjunct]:
    """Returns the words of each name that a mention coordinates; or nothing."""
    tokens = document.tokens[span.start : span.end]
    if _COORDINATORS.isdisjoint(tokens) or len(tokens) > _MOST_TOKENS:
        return ()
    if (whole := index.find(document.mention_text(span))) and whole[0].score == 1:
        return ()
    places = [
        document.offsets[n] if document.offsets else (n, n + 1) for n in range(span.start, span.end)
    ]
    words = [_Word(token, *place) for token, place in zip(tokens, places, strict=True)]
    groups = groupby(words, lambda word: word.text in _SEPARATORS)
    segments = [list(group) for is_separator, group in groups if not is_separator]
    if len(segments) < 2:
        return ()

    def rate(reading: list[_Conjunct]) -> tuple[float, int]:
        found = [index.find(" ".join(word.text for word in words)) for words in reading]
        # Two names of one concept are no better than one.
        scores = {each[0].identifier: each[0].score for each in found if each}
        return round(sum(scores.values()), 6), sum(map(len, reading))

    best = max(_list_readings(segments, can_split=not document.given_tokens), key=rate, default=[])
    # A slash also stands within names, as in `serine/threonine kinase`.
    needed = 1 if _CONJUNCTIONS.isdisjoint(tokens) else 0
    return best if rate(best)[0] > needed else ()


def _list_readings(segments: list[_Conjunct], can_split: bool) -> Iterator[list[_Conjunct]]:
    first, *middle, last = segments
    second = next((word.text for word in segments[1] if word.text.isalnum()), "")
    firsts = [first]
    if can_split and is_mark(normalize_word(second).lower()):
        firsts += [[*first[:-1], *pieces] for pieces in _split_number(first[-1])]
    for first in firsts:
        counts = (range(min(len(words), _MOST_SHARED + 1)) for words in (first, last))
        for before, after in product(*counts):
            prefix, suffix = first[:before], last[len(last) - after :]
            cores = [first[before:], *middle, last[: len(last) - after]]
            if all(any(word.text.isalnum() for word in core) for core in cores):
                yield [_trim(prefix + core + suffix) for core in cores]


def _split_number(word: _Word) -> Iterator[list[_Word]]:
    """Yields `BRCA1` as `BRCA` and `1`, if it ends in a number or a letter of its own."""
    if match := _NUMBERED.fullmatch(word.text):
        stem, number = filter(None, match.groups())
        cut = word.start + len(stem)
        yield [_Word(stem, word.start, cut), _Word(number, cut, word.end)]


def _trim(words: _Conjunct) -> _Conjunct:
    """Drops a dangling hyphen, and the second of two: `IL-` and `-4` give `IL-4`."""
    is_dash = [normalize_word(word.text) == "-" for word in words]
    return [
        word
        for place, word in enumerate(words)
        if not (is_dash[place] and (place in (0, len(words) - 1) or is_dash[place - 1]))
    ]


def _add_conjuncts(document: Document, found: list[tuple[Span, _Conjunct]]) -> None:
    if not document.given_tokens:
        split_tokens(document, {word.start for _, words in found for word in words})
    mentions = document.mentions
    known = set(mentions)
    for whole, words in found:
        pieces = [(word.start, word.end) for word in words]
        if document.offsets:
            pieces = [tokens_within(document.offsets, *piece) for piece in pieces]
        bare = Span(0, 0, whole.type, whole.score, source=whole.source)
        if (conjunct := bare.with_pieces(merge_pieces(pieces))) not in known:
            known.add(conjunct)
            mentions.append(conjunct)
    document.set_mentions(sorted(mentions, key=lambda span: (span.start, -span.end, -span.size)))
