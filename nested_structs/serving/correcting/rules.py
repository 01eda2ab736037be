"""Turns corrections of mentions into a table for `--rules`."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import IO

from nested_structs.rules.table import IGNORE
from nested_structs.serving.correcting.mentions import (
    find_occurrences,
    is_whole_words,
    list_spellings,
)
from nested_structs.structures import Document
from nested_structs.structures.checking import PERSON, get_checked
from nested_structs.structures.document import Pieces

_COLUMNS = ("pattern", "type", "identifier", "concept", "case_sensitive")
_FORMULA = re.compile("^(?=[=+@-])")

Labels = frozenset[tuple[str, str, str]]
"""The type, identifier and concept of each mention of one place."""
_NONE: Labels = frozenset()


def write_rules(records: Iterable[tuple[Document, Document]], file: IO[str]) -> list[str]:
    """Writes a rule for each corrected name, and returns the names that can have none.

    A rule holds wherever its words stand, so there is none for words that were corrected in two
    ways, or that a checked record labels otherwise; nor for a part of a word, or words with a gap.

    # Parameters

    records : each record as it was before its corrections, and as it is.
    file : a CSV file.
    """
    names: dict[str, str] = {}
    outcomes: dict[str, set[Labels]] = defaultdict(set)
    impossible: list[str] = []
    checked = []
    for before, after in records:
        text, labels = after.text or "", _collect_labels(after)
        if get_checked(after):
            checked.append((text, _normalise(text), labels))
        for place in _find_corrected_places(before, after):
            words = " … ".join(" ".join(text[start:end].split()) for start, end in place)
            if len(place) > 1 or not is_whole_words(text, *place[0]):
                impossible.append(words)
                continue
            name = names.setdefault(min(list_spellings(words), default=words.casefold()), words)
            outcomes[name].add(labels.get(place, _NONE))
    for name, found in outcomes.items():
        key = _normalise(name)
        for text, normalised, labels in checked:
            for start in find_occurrences(name, text) if key in normalised else ():
                found.add(labels.get(((start, start + len(name)),), _NONE))

    writer = csv.writer(file)
    writer.writerow(_COLUMNS)
    for name, found in outcomes.items():
        if len(found) > 1:
            impossible.append(name)
            continue
        spellings = list_spellings(name)
        for label in sorted(found.pop()) or [(IGNORE, "", "")]:
            for pattern in spellings or [name]:
                row = pattern, *label, "true" if spellings else ""
                writer.writerow(_FORMULA.sub("'", cell) for cell in row)
    return list(dict.fromkeys(impossible))


def _normalise(text: str) -> str:
    return " ".join(text.split()).casefold()


def _collect_labels(document: Document) -> dict[Pieces, Labels]:
    labels: dict[Pieces, Labels] = {}
    for span in document.mentions:
        place = document.character_pieces(span)
        label = span.type, span.identifier or "", span.concept or ""
        labels[place] = labels.get(place, _NONE) | {label}
    return labels


def _find_corrected_places(before: Document, after: Document) -> list[Pieces]:
    old, new = _collect_labels(before), _collect_labels(after)
    places = {place for place in old.keys() | new.keys() if old.get(place) != new.get(place)}
    places.update(after.character_pieces(s) for s in after.mentions if s.source == PERSON)
    return sorted(places)
