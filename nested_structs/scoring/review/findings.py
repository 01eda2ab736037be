"""What there is to look at in one record: the model's doubts, or its disputes with the labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nested_structs.errors import InputError
from nested_structs.scoring.alignment import Pair
from nested_structs.scoring.mentions import Mention, entity_mentions, match
from nested_structs.scoring.selection import Selection
from nested_structs.structures import Document

LIKELY = 0.5
_UNSEEN = 0.5
"""The weight of a label that the model lacks. Its silence says less than a span with a score."""
_LONGEST_QUOTATION = 60


class Finding(NamedTuple):
    weight: float
    reason: str


def doubts(predicted: Document, selection: Selection) -> Iterator[Finding]:
    """Each entity or compound, weighted by the chance that the model decides it wrongly."""
    if predicted.compounds is not None:
        for compound in predicted.compounds:
            tree = Mention(((compound.start, compound.end),), "", compound.score)
            score = _score(tree, predicted)
            yield Finding(1 - score, f"unsure how to parse {_quote(tree, predicted)} ({score:.2f})")
        return
    for mention in selection.apply([], entity_mentions(predicted))[1]:
        score = _score(mention, predicted)
        yield Finding(min(score, 1 - score), f"unsure of {_scored(mention, predicted)}")


def disputes(pair: Pair, selection: Selection) -> Iterator[Finding]:
    """Each difference, weighted by the model's belief in its own span and against the label."""
    gold, predicted = pair.gold, pair.predicted
    if gold.entities is None:
        yield from _bracket_disputes(pair)
        return
    whole = [Mention.from_span(span) for span in gold.entities]
    labels, found = selection.apply(whole, entity_mentions(predicted), gold.complete_for)
    belief = {mention: _score(mention, predicted) for mention in found}
    for kind, label, own in match(labels, [each for each in found if belief[each] >= LIKELY]):
        if kind != "right":
            doubt = 1 - belief.get(label, 0) if label else 1
            weight = belief[own] if own else _UNSEEN
            yield Finding(weight * doubt, _difference(pair, label, own))


def _bracket_disputes(pair: Pair) -> Iterator[Finding]:
    """Only a compound that both sides have parsed, over the same members, can be disputed."""
    gold, predicted, _, cuts = pair
    ours, theirs = _trees(gold, cuts.gold), _trees(predicted, cuts.predicted)
    for extent in sorted(ours.keys() & theirs.keys()):
        labels, found = ours[extent], theirs[extent]
        for kind, label, own in match(list(labels), list(found)):
            if kind != "right":
                reason = _difference(pair, label and labels[label], own and found[own])
                yield Finding(_score(found[own], predicted) if own else _UNSEEN, reason)


def _trees(
    document: Document, edges: Sequence[int]
) -> dict[tuple[int, int], dict[Mention, Mention]]:
    """Each parsed compound's brackets: over the pieces that both sides share, and as they are."""
    return {
        (edges[compound.start], edges[compound.end]): {
            bracket.over(edges): bracket for bracket in map(Mention.from_span, compound.spans)
        }
        for compound in document.compounds or ()
        if compound.spans
    }


def _difference(pair: Pair, label: Mention | None, own: Mention | None) -> str:
    said = label and f"{_quote(label, pair.gold)} is labelled {label.type}"
    if own is None:
        return f"{said}, but the model does not find it"
    if label is None:
        return f"the model finds {_scored(own, pair.predicted)}, which is not labelled"
    if label.type != own.type:
        return f"{said}, but the model says {own.type} ({_score(own, pair.predicted):.2f})"
    return f"{said}, but the model finds {_scored(own, pair.predicted)}"


def _score(mention: Mention, document: Document) -> float:
    if mention.score is None or not 0 <= mention.score <= 1 + 1e-3:  # Rounding may pass 1.
        raise InputError(
            f"{_quote(mention, document)} has no score from 0 to 1; give the output of "
            "`allennlp predict`, and any labels with --gold",
            document.location,
        )
    return min(mention.score, 1)


def _scored(mention: Mention, document: Document) -> str:
    return f"{_quote(mention, document)} as {mention.type} ({_score(mention, document):.2f})"


def _quote(mention: Mention, document: Document) -> str:
    if document.compounds:
        words = "-".join(document.tokens[mention.start : mention.end])
    else:
        words = " ".join(document.surface(mention.start, mention.end).split())
    return f'"{words[:_LONGEST_QUOTATION]}{"..." * (len(words) > _LONGEST_QUOTATION)}"'
