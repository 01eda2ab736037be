"""Holds documents out, at random but for their rare labels."""

import logging
import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from nested_structs.errors import InputError
from nested_structs.structures import Document

logger = logging.getLogger(__name__)


def list_labels(document: Document) -> list[str]:
    """Returns the type of each mention, and the label of each bracket."""
    brackets = [span for compound in document.compounds or () for span in compound.spans]
    return [span.type for span in (*document.mentions, *brackets)]


def detect_task(documents: list[Document]) -> str:
    """Returns `entities` or `compounds`, whichever more records have."""
    compounds = sum(bool(document.compounds) for document in documents)
    entities = sum(bool(document.mentions) for document in documents)
    return "compounds" if compounds > entities else "entities"


def is_labelled(document: Document, task: str) -> bool:
    """Returns whether a record has words, and says what they hold, even if that is nothing."""
    if task == "entities":
        return bool(document.tokens) and document.entities is not None
    compounds = document.compounds
    return bool(document.tokens) and compounds is not None and all(c.spans for c in compounds)


# How far the held-out words may be from the share that was asked for, as factors.
_MOST, _LEAST = 1.5, 1 / 3


class _Group(NamedTuple):
    """Records that must stay together."""

    rows: list[int]
    words: int
    labels: frozenset[str]


def normalize_text(document: Document) -> str:
    """Returns what two records share if they repeat a text, whatever their case and spacing."""
    return unicodedata.normalize("NFKC", "".join(document.tokens)).casefold()


def _get_doc_id(document: Document) -> str | None:
    return document.doc_id


def hold_out(
    documents: list[Document], share: float, seed: int
) -> tuple[list[Document], list[Document]]:
    """Returns the records that stay, and about `share` of the words. No text is in both."""
    wanted = share * sum(len(document.tokens) for document in documents)
    together, by_document = (
        _choose(_group_records(documents, keys), wanted, seed)
        for keys in ([_get_doc_id, normalize_text], [_get_doc_id])
    )
    # Headings and stock phrases may chain nearly all the documents together.
    is_chained = _count_words(together) < min(_LEAST * wanted, _count_words(by_document))
    kept, held = _partition(documents, by_document if is_chained else together)
    seen = set(map(normalize_text, kept))
    fresh = [document for document in held if normalize_text(document) not in seen]
    if any(map(list_labels, fresh)):
        if len(fresh) < len(held):
            message = "Left out %d held-out record(s) whose text is in the training data too."
            logger.warning(message, len(held) - len(fresh))
        return kept, fresh
    if by_text := _choose(_group_records(documents, [normalize_text]), wanted, seed):
        logger.warning(
            "There are too few documents to set one aside, so records of the same document lie "
            "on both sides. Scores on new documents will be lower."
        )
        return _partition(documents, by_text)
    raise InputError(
        "there are too few labelled records to set any aside. Annotate more; or, if this is one "
        "long text, divide it into several files or records"
    )


def make_folds(
    documents: list[Document], folds: int, seed: int
) -> list[tuple[list[Document], list[Document]]]:
    """Returns each fold's training records and its own. No document and no text is in both."""
    if folds < 2:
        raise InputError("cross-validation needs at least 2 folds")
    groups = _group_records(documents, [_get_doc_id, normalize_text])
    if folds * max(group.words for group in groups) > _MOST * _count_words(groups):
        groups = _group_records(
            documents, [_get_doc_id]
        )  # Stock phrases may have chained them together.
    if (labelled := sum(bool(group.labels) for group in groups)) < folds:
        raise InputError(f"{folds} folds need as many labelled documents, and there are {labelled}")
    random.Random(seed).shuffle(groups)
    dealt: list[list[_Group]] = [[] for _ in range(folds)]
    sizes = [0] * folds
    for group in sorted(groups, key=lambda group: not group.labels):
        smallest = sizes.index(min(sizes))
        dealt[smallest].append(group)
        sizes[smallest] += group.words
    parts, repeats = [], 0
    for rest, held in (_partition(documents, fold) for fold in dealt):
        scored = set(map(normalize_text, held))
        parts.append(([record for record in rest if normalize_text(record) not in scored], held))
        repeats += len(rest) - len(parts[-1][0])
    if repeats:
        logger.warning("Left out %d training record(s) whose text is held out too.", repeats)
    return parts


def _group_records(
    documents: list[Document], keys: Sequence[Callable[[Document], Hashable]]
) -> list[_Group]:
    """Joins the records that share the value of any key."""
    leaders = list(range(len(documents)))

    def find_leader(row: int) -> int:
        while leaders[row] != row:
            leaders[row] = leaders[leaders[row]]
            row = leaders[row]
        return row

    for key in keys:
        first: dict[Hashable, int] = {}
        for row, value in enumerate(map(key, documents)):
            if value is not None:
                leaders[find_leader(row)] = find_leader(first.setdefault(value, row))
    members = defaultdict(list)
    for row in range(len(documents)):
        members[find_leader(row)].append(row)
    return [
        _Group(
            rows,
            sum(len(documents[row].tokens) for row in rows),
            frozenset(label for row in rows for label in list_labels(documents[row])),
        )
        for rows in members.values()
    ]


def _choose(groups: list[_Group], wanted: float, seed: int) -> list[_Group]:
    """Chooses a group for each label, the rarest first, and then any, up to `wanted` words.

    At least half of each label's groups stay, unless then no label could be held out at all.
    """
    random.Random(seed).shuffle(groups)
    available = Counter(label for group in groups for label in group.labels)
    chosen: dict[int, _Group] = {}
    taken: Counter[str] = Counter()
    words = 0

    def take(group: _Group) -> None:
        nonlocal words
        fits = words + group.words <= _MOST * wanted and group.rows[0] not in chosen
        if fits and all(taken[label] < available[label] // 2 for label in group.labels):
            chosen[group.rows[0]] = group
            taken.update(group.labels)
            words += group.words

    for label in sorted(available, key=lambda label: (available[label], label)):
        for group in groups:
            if not taken[label] and label in group.labels:
                take(group)
    for group in groups:
        if words < wanted:
            take(group)
    if taken:
        return list(chosen.values())
    labelled = [group for group in groups if group.labels]
    return [min(labelled, key=lambda group: group.words)] if len(labelled) > 1 else []


def _count_words(groups: list[_Group]) -> int:
    return sum(group.words for group in groups)


def _partition(
    documents: list[Document], held: list[_Group]
) -> tuple[list[Document], list[Document]]:
    rows = {row for group in held for row in group.rows}
    return (
        [document for row, document in enumerate(documents) if row not in rows],
        [document for row, document in enumerate(documents) if row in rows],
    )
