"""Scores the identifiers of entities: by mention, and by each record's set of concepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from nested_structs.errors import InputError
from nested_structs.scoring.alignment import Pair
from nested_structs.scoring.breakdowns import Report, scores, total
from nested_structs.scoring.fractions import share
from nested_structs.scoring.mentions import find_overlaps
from nested_structs.scoring.selection import Selection
from nested_structs.scoring.significance import confidence_intervals
from nested_structs.structures import Document, Span
from nested_structs.structures.identifiers import list_identifiers

# Corpora leave these prefixes out.
_PREFIX = re.compile(r"^(?:mesh|ncbigene|gene|ncbitaxon|cellosaurus|dbsnp):", re.IGNORECASE)

Links = dict[Span, set[str]]
"""The identifiers of each mention of one record."""


def split_identifiers(identifier: str | None) -> set[str]:
    """Returns the identifiers that a corpus lists for one mention, without the usual prefixes."""
    return {_PREFIX.sub("", each) for each in list_identifiers(identifier)}


def score_identifiers(
    pairs: Sequence[Pair], selection: Selection, samples: int, seed: int
) -> Report:
    """Returns the report's `identifiers`. docs/reference/scores.md gives its keys.

    # Parameters

    pairs : the records.
    selection : the mentions that count.
    samples, seed : of the bootstrap; with 0 samples there are no intervals.
    """
    records = [_select(pair, selection) for pair in pairs]
    for side, name in enumerate(["gold", "predictions"]):
        if not any(any(record[side].values()) for record in records):
            advice = ["", "; use builtin:biomed, or predict with --vocabulary"][side]
            raise InputError(f"--identifiers: no mention of the {name} has an identifier{advice}")
    by_mention = [[_list_links(links) for links in record] for record in records]
    by_document = [[{link[:2] for link in side} for side in record] for record in by_mention]
    found = [
        (identifiers, predicted[span])
        for gold, predicted in records
        for span, identifiers in gold.items()
        if identifiers and span in predicted
    ]
    return {
        "by_mention": _score(by_mention, samples, seed),
        "by_document": _score(by_document, samples, seed),
        "accuracy": share(sum(gold == predicted for gold, predicted in found), len(found)),
        "found": len(found),
    }


def _select(pair: Pair, selection: Selection) -> tuple[Links, Links]:
    gold, predicted = _read_links(pair.gold), _read_links(pair.predicted)
    _join_conjuncts(gold, None)
    _join_conjuncts(predicted, None if selection.outermost else {span.pieces for span in gold})
    sides = [
        [span.with_concept("|".join(ids), None) for span, ids in side.items()]
        for side in (gold, predicted)
    ]
    expected, found = (
        {span: split_identifiers(span.identifier) for span in side}
        for side in selection.apply(sides[0], sides[1], pair.gold.complete_for)
    )
    return expected, found


def _read_links(document: Document) -> Links:
    links: Links = defaultdict(set)
    for span in document.mentions:
        own = span.identifier or span.extra.get("identifier")  # The user's may be a number.
        links[span] |= split_identifiers(None if own is None else str(own))
    return dict(links)


def _join_conjuncts(links: Links, places: set | None) -> None:
    """Gives an unlinked coordination the identifiers of its conjuncts, which then count no more.

    That is done only at the `places` of the gold, if they are given.
    """
    conjuncts = defaultdict(list)
    for whole, part in find_overlaps(links):
        is_judged = places is None or whole.pieces in places
        if (
            is_judged
            and not links[whole]
            and part.type == whole.type
            and whole.strictly_contains(part)
        ):
            conjuncts[whole].append(part)
    for whole, parts in conjuncts.items():
        if len(parts) > 1 and whole in links:
            links[whole] = set().union(*(links.get(part, ()) for part in parts))
            for part in parts:
                if places is None or part.pieces not in places:
                    links.pop(part, None)


def _list_links(links: Links) -> set[tuple]:
    return {(span.type, each, span.pieces) for span, ids in links.items() for each in ids}


def _score(records: Sequence[Sequence[set[tuple]]], samples: int, seed: int) -> Report:
    counts = [_count(gold, predicted) for gold, predicted in records]
    report = _make_row(total(counts))
    if samples:
        report["intervals"] = confidence_intervals(counts, scores, samples, seed)
    types = sorted({link[0] for record in records for side in record for link in side})
    report["by_type"] = {
        type_: _make_row(total(_count(*(_keep(side, type_) for side in r)) for r in records))
        for type_ in types
    }
    return report


def _keep(links: Iterable[tuple], type_: str) -> set[tuple]:
    return {link for link in links if link[0] == type_}


def _count(gold: set[tuple], predicted: set[tuple]) -> Counter[str]:
    return Counter(right=len(gold & predicted), gold=len(gold), predicted=len(predicted))


def _make_row(counts: Counter[str]) -> Report:
    return {**scores(counts), **{key: counts[key] for key in ("right", "gold", "predicted")}}
