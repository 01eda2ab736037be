"""What there is to look at in one record: the model's doubts, or its disputes with the labels."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from nested_structs.errors import InputError
from nested_structs.scoring.alignment import Pair
from nested_structs.scoring.mentions import entity_mentions, match
from nested_structs.scoring.selection import Selection
from nested_structs.structures import Document, Span

LIKELY = 0.5
_UNSEEN = 0.5
"""The weight of a label that the model lacks. Its silence says less than a span with a score."""
_LONGEST_QUOTATION = 60
_HIGHEST_SCORE = 1.001  # Rounding may pass 1.
_WORD_KEYS = {"text": str, "start_char": int, "end_char": int, "score": float}


class Finding(NamedTuple):
    weight: float
    reason: str


def find_doubts(predicted: Document, selection: Selection) -> Iterator[Finding]:
    """Yields each entity, compound and segmented word, weighted by the chance that it is wrong."""
    for word in _list_scored_words(predicted):
        reason = f'unsure how to split "{word["text"]}" ({word["score"]:.2f})'
        yield Finding(1 - word["score"], reason)
    for compound in predicted.compounds or ():
        tree = Span(compound.start, compound.end, "", compound.score)
        score = _score(tree, predicted)
        yield Finding(1 - score, f"unsure how to parse {_quote(tree, predicted)} ({score:.2f})")
    for mention in selection.apply([], entity_mentions(predicted))[1]:
        score = _score(mention, predicted)
        yield Finding(min(score, 1 - score), f"unsure of {_describe(mention, predicted)}")


def find_disputes(pair: Pair, selection: Selection) -> Iterator[Finding]:
    """Yields each difference, weighted by the model's belief in its span and against the label."""
    gold, predicted = pair.gold, pair.predicted
    if gold.entities is None:
        yield from _segment_disputes(pair)
        yield from _bracket_disputes(pair)
        return
    # Only a model that finds discontinuous mentions says anything by lacking one.
    given = [
        span for span in entity_mentions(gold) if predicted.discontinuous or len(span.pieces) == 1
    ]
    labels, found = selection.apply(given, entity_mentions(predicted), gold.complete_for)
    belief = {mention: _score(mention, predicted) for mention in found}
    for kind, label, own in match(labels, [span for span in found if belief[span] >= LIKELY]):
        if kind != "right":
            doubt = 1 - belief.get(label, 0) if label else 1
            weight = belief[own] if own else _UNSEEN
            yield Finding(weight * doubt, _difference(pair, label, own))


def _list_scored_words(predicted: Document) -> list[dict[str, Any]]:
    """Returns the printed words for whose reading a segmenter has given a probability."""
    return [
        word
        for word in predicted.details.get("words", ())
        if all(isinstance(word.get(key), kind) for key, kind in _WORD_KEYS.items())
        and 0 <= word["score"] <= _HIGHEST_SCORE
    ]


def _segment_disputes(pair: Pair) -> Iterator[Finding]:
    """Yields each run of the labels' segments that the model splits otherwise.

    Labels without `segmented` speak only for the members of their compounds.
    """
    gold, predicted, _, cuts = pair
    members = {n for compound in gold.compounds or () for n in range(compound.start, compound.end)}
    words = _list_scored_words(predicted)
    word_ends = [word["end_char"] for word in words]
    for differs, run in groupby(range(len(gold.tokens)), lambda n: cuts.counterparts[n] is None):
        tokens = list(run)
        if not differs or (gold.segmented is None and members.isdisjoint(tokens)):
            continue
        start, end = tokens[0], tokens[-1] + 1
        first = bisect_right(cuts.predicted, cuts.gold[start]) - 1
        last = bisect_left(cuts.predicted, cuts.gold[end])
        belief = _UNSEEN
        if words and predicted.offsets:
            index = bisect_right(word_ends, predicted.offsets[first][0])
            belief = words[min(index, len(words) - 1)]["score"]
        theirs = _shorten(" ".join(gold.tokens[start:end]))
        ours = _shorten(" ".join(predicted.tokens[first:last]))
        yield Finding(
            belief, f"the labels have {theirs}, but the model reads {ours} ({belief:.2f})"
        )


def _bracket_disputes(pair: Pair) -> Iterator[Finding]:
    """Yields the differences within each compound that both sides have parsed."""
    gold, predicted, _, cuts = pair
    ours, theirs = _trees(gold, cuts.gold), _trees(predicted, cuts.predicted)
    for extent in sorted(ours.keys() & theirs.keys()):
        labels, found = ours[extent], theirs[extent]
        for kind, label, own in match(list(labels), list(found)):
            if kind != "right":
                reason = _difference(pair, label and labels[label], own and found[own])
                yield Finding(_score(found[own], predicted) if own else _UNSEEN, reason)


def _trees(document: Document, edges: Sequence[int]) -> dict[tuple[int, int], dict[Span, Span]]:
    """Returns each parsed compound's brackets: over both sides' pieces, and as they are."""
    return {
        (edges[compound.start], edges[compound.end]): {
            bracket.over(edges): bracket for bracket in compound.spans
        }
        for compound in document.compounds or ()
        if compound.spans
    }


def _difference(pair: Pair, label: Span | None, own: Span | None) -> str:
    said = label and f"{_quote(label, pair.gold)} is labelled {label.type}"
    if own is None:
        return f"{said}, but the model does not find it"
    if label is None:
        return f"the model finds {_describe(own, pair.predicted)}, which is not labelled"
    if label.type != own.type:
        return f"{said}, but the model says {own.type} ({_score(own, pair.predicted):.2f})"
    return f"{said}, but the model finds {_describe(own, pair.predicted)}"


def _score(mention: Span, document: Document) -> float:
    if mention.score is None and mention.source is not None:
        return 1.0  # A rule has no doubts.
    if mention.score is None or not 0 <= mention.score <= _HIGHEST_SCORE:
        raise InputError(
            f"{_quote(mention, document)} has no score from 0 to 1; give the output of "
            "`allennlp predict`, and any labels with --gold",
            document.location,
        )
    return min(mention.score, 1)


def _describe(mention: Span, document: Document) -> str:
    return f"{_quote(mention, document)} as {mention.type} ({_score(mention, document):.2f})"


def _quote(mention: Span, document: Document) -> str:
    if document.compounds:
        return _shorten("-".join(document.tokens[mention.start : mention.end]))
    return _shorten(" ".join(document.mention_text(mention).split()))


def _shorten(words: str) -> str:
    if len(words) > _LONGEST_QUOTATION:
        words = words[:_LONGEST_QUOTATION] + "..."
    return f'"{words}"'
