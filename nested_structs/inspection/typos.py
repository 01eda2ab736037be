"""Rare labels that look like slips for common ones."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import chain

_TIMES_RARER = 10
_TIMES_RARER_IN_ANOTHER_CASE = 2
_MOST_CANDIDATES = 200


def likely_typos(labels: Counter[str]) -> Iterator[tuple[str, str]]:
    """Each suspect label, and the commonest one that it resembles."""
    common = labels.most_common(_MOST_CANDIDATES)
    rare = max(2, labels.total() / 500)
    for label, count in labels.most_common():
        same = (
            other
            for other, often in common
            if often >= _TIMES_RARER_IN_ANOTHER_CASE * count and _plain(other) == _plain(label)
        )
        close = (
            other
            for other, often in common
            if count <= rare and often >= _TIMES_RARER * count and _is_a_slip(label, other)
        )
        # A lone letter is more likely cut short than in the wrong case.
        if meant := next(chain(close, same) if len(label) == 1 else chain(same, close), None):
            yield label, meant


def _plain(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold())) or label


def _is_a_slip(label: str, other: str) -> bool:
    """Whether `label` is `other` cut short, with its letters swapped, or a letter or so out."""
    if other.startswith(label) and label[0].isupper():
        return True
    label, other = _plain(label), _plain(other)
    if min(len(label), len(other)) < 3:
        return False
    return sorted(label) == sorted(other) or SequenceMatcher(None, label, other).ratio() >= 0.8
