"""Reading a record as a whole: one string has one type, and an abbreviation its long form's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, count
from typing import NamedTuple

from allennlp.common import FromParams
from allennlp.common.checks import ConfigurationError

from nested_structs.structures import Span
from nested_structs.text.abbreviations import find_definitions

_LIKELY = 0.5
_MAX_WORDS = 12
_CAPITALS = re.compile("[A-Z]{2}")

Name = tuple[str, ...]
Votes = dict[str, float]
Spot = tuple[int, int, int]
"""A sentence's number, and a start and an end in it."""


class Scored(NamedTuple):
    """A sentence as the model read it, and its entities before any threshold."""

    words: Sequence[str]
    spans: Sequence[Span]


class Agreement(FromParams):
    """Scores each mention again, in the light of the rest of its record.

    Every place of a string that was found anywhere gets the string's best type. A place inside or
    across another likely mention keeps what it had, and has no say.

    # Parameters

    repeats : the share of a score that is the mean over the string's places.
    long_form : the share of an abbreviation's score that is that of its long form; at most
        half, where that is no likely mention.
    drop_rivals : whether, of two mentions that cross or that nest with one type, the weaker goes.
    """

    def __init__(
        self, repeats: float = 0.8, long_form: float = 0.5, drop_rivals: bool = False
    ) -> None:
        if not (0 <= repeats <= 1 and 0 <= long_form <= 1):
            raise ConfigurationError("`repeats` and `long_form` are shares, from 0 to 1.")
        self._repeats = repeats
        self._long_form = long_form
        self._drop_rivals = drop_rivals

    def __call__(self, sentences: Sequence[Scored]) -> list[list[Span]]:
        """Each sentence's entities, with their new scores."""
        found: dict[Spot, dict[str, Span]] = defaultdict(dict)
        for number, sentence in enumerate(sentences):
            for span in sentence.spans:
                found[number, span.start, span.end][span.type] = span
        has_directions = any(
            "directions" in s.details for scored in sentences for s in scored.spans
        )
        words = [tuple(map(_fold_case, sentence.words)) for sentence in sentences]
        long_forms = dict(_find_long_forms(sentences, words))
        names = {words[n][start:end] for n, start, end in found if end - start <= _MAX_WORDS}

        for name, places in _find_free_places(names.union(long_forms), sentences, words).items():
            if len(places) == 1 and len(found[places[0]]) == 1 and name not in long_forms:
                continue  # Most names have nothing to agree with.
            own = [_count_votes(list(found[place].values())) for place in places]
            shared = _mix_votes([(votes, 1 / len(own)) for votes in own])
            weight = self._weigh_long_form(long_forms[name]) if name in long_forms else 0.0
            common = [(shared, (1 - weight) * self._repeats), (long_forms.get(name, {}), weight)]
            overall = _mix_votes([(shared, 1 - weight), common[1]])
            if not overall:
                continue
            best = max(sorted(overall), key=overall.__getitem__)
            for place, votes in zip(places, own, strict=True):
                score = _mix_votes([(votes, (1 - weight) * (1 - self._repeats)), *common])[best]
                seen = found[place].get(best)
                details = seen.details if seen else {"directions": {}} if has_directions else {}
                found[place] = {best: Span(*place[1:], best, min(score, 1.0), {}, details)}

        agreed: list[list[Span]] = [[] for _ in sentences]
        for (number, _, _), spans in found.items():
            agreed[number] += spans.values()
        return list(map(_drop_weaker_rivals, agreed)) if self._drop_rivals else agreed

    def _weigh_long_form(self, votes: Votes) -> float:
        """A long form that is no likely mention may be only misspelt, so it gets half at most."""
        is_likely = max(votes.values(), default=0.0) >= _LIKELY
        return self._long_form if is_likely else min(self._long_form, 0.5)


def _drop_weaker_rivals(spans: Sequence[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (-(span.score or 0.0), span)):
        if not any(_are_rivals(span, other) for other in kept):
            kept.append(span)
    return kept


def _are_rivals(one: Span, other: Span) -> bool:
    if one.end <= other.start or other.end <= one.start:
        return False
    return one.type == other.type or (one.start - other.start) * (one.end - other.end) > 0


@lru_cache(maxsize=2**16)
def _fold_case(word: str) -> str:
    """A word without the capital that it has at the start of a sentence."""
    return word.lower() if len(word) > 3 and word.istitle() else word


def _count_votes(spans: Sequence[Span]) -> Votes:
    """The highest score of each type."""
    return {span.type: span.score or 0.0 for span in sorted(spans, key=lambda s: s.score or 0.0)}


def _mix_votes(weighted: Sequence[tuple[Votes, float]]) -> Votes:
    total: Votes = defaultdict(float)
    for votes, weight in weighted:
        for type_, score in votes.items():
            total[type_] += weight * score
    return total


def _find_long_forms(
    sentences: Sequence[Scored], words: Sequence[Name]
) -> Iterator[tuple[Name, Votes]]:
    """Each abbreviation that is defined, with the scores of the mentions that are its long form."""
    for sentence, folded in zip(sentences, words, strict=True):
        for (_, end), (first, last) in find_definitions(sentence.words):
            votes = _count_votes([span for span in sentence.spans if span.end == end])
            short = folded[first:last]
            yield short, votes
            # In "GLP-1 RAs", the last word stands for the end of the long form.
            if len(short) > 1 and short[-2].isalnum() and _CAPITALS.match(short[-1]):
                yield short[-1:], votes


def _find_free_places(
    names: set[Name], sentences: Sequence[Scored], words: Sequence[Name]
) -> dict[Name, list[Spot]]:
    """Where each name stands, but for the places that start or end inside a likely mention."""
    lengths = defaultdict(set)
    for name in names:
        lengths[name[0]].add(len(name))
    places = defaultdict(list)
    for number, (sentence, folded) in enumerate(zip(sentences, words, strict=True)):
        likely = (span for span in sentence.spans if (span.score or 0.0) >= _LIKELY)
        inside = {edge for span in likely for edge in range(span.start + 1, span.end)}
        for start in compress(count(), map(lengths.__contains__, folded)):
            for length in lengths[folded[start]]:
                end = start + length
                is_free = end <= len(folded) and start not in inside and end not in inside
                if is_free and folded[start:end] in names:
                    places[folded[start:end]].append((number, start, end))
    return places
