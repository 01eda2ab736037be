"""Counts a stream of documents into a table."""

import logging
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

from nested_structs.counting.groups import NO_VALUE, Groups, list_keys
from nested_structs.counting.items import SANSKRIT_TYPES, Concepts, Item, Items, SanskritItems
from nested_structs.counting.tally import DocumentKey, Sum, Tally, open_tally
from nested_structs.errors import InputError
from nested_structs.formats.tables.mention_table import escape_surrogates, find_sentences
from nested_structs.structures import Document

logger = logging.getLogger(__name__)

_MOST_LISTED = 30


@dataclass(frozen=True)
class Query:
    """What to count.

    # Parameters

    pairs : whether a row is two items that occur together.
    between : the two types of a pair, in the order of its columns; empty for any.
    within_sentence : whether a pair needs one sentence, and not only one document.
    by : the key whose values split the counts; see `Groups`.
    types : the only types to count; empty for all.
    outermost, min_score : as for `Concepts`.
    top : the most rows for each group and, unless they are pairs, each type.
    """

    pairs: bool = False
    between: Sequence[str] = ()
    within_sentence: bool = False
    by: str | None = None
    types: Sequence[str] = ()
    outermost: bool = False
    min_score: float = 0
    top: int | None = None


class Counts:
    """A table of counts. `count_documents` makes one."""

    def __init__(self, tally: Tally, query: Query, is_sanskrit: bool) -> None:
        self.query, self.is_sanskrit = query, is_sanskrit
        self.finder: Items = (
            SanskritItems() if is_sanskrit else Concepts(query.outermost, query.min_score)
        )
        self.items: list[Item] = []
        self.groups: list[str] = []
        self.sizes: dict[int, int] = {}
        """Each group's number of documents, in the order of the table."""
        self._tally = tally
        self._types = {name.casefold(): name for name in query.between or query.types}
        self._item_numbers: dict[Item, int] = {}
        self._group_numbers: dict[str, int] = {}
        self._found_types: set[str] = set()
        self._found_keys: dict[str, None] = {}
        self._sentences = 0

    def add(self, document: Document, number: int) -> None:
        """Counts a record. Without a `doc_id` it goes by its `number`."""
        groups = Groups(document, self.query.by)
        if self.query.by and len(self._found_keys) < _MOST_LISTED:
            self._found_keys |= dict.fromkeys(list_keys(document))
        ends = [end for _, end in find_sentences(document)] if self.query.within_sentence else []
        rows: Counter[tuple[int, DocumentKey, int, int]] = Counter()
        documents: set[DocumentKey] = set()
        for item, token, name in self.finder.find(document):
            key = number if name is None else escape_surrogates(name)
            documents.add(key)
            self._found_types.add(item.type)
            if not self._types or item.type.casefold() in self._types:
                sentence = self._sentences + bisect_right(ends, token)
                index = self._item_numbers.setdefault(item, len(self._item_numbers))
                for group in groups.get_at(token):
                    rows[self._number_group(group), key, sentence, index] += 1
        self._sentences += len(ends)
        if not documents and (document.tokens or not self.is_sanskrit):
            documents.add(number if document.doc_id is None else escape_surrogates(document.doc_id))
        members = [(self._number_group(group), key) for group in groups.names for key in documents]
        self._tally.add_members({*members, *(row[:2] for row in rows)})
        self._tally.add_occurrences((*row, mentions) for row, mentions in rows.items())

    def _number_group(self, name: str) -> int:
        return self._group_numbers.setdefault(name, len(self._group_numbers))

    def finish(self) -> None:
        """Sums the records up, and refuses a key or a type that none of them had."""
        self.items, self.groups = list(self._item_numbers), list(self._group_numbers)
        self._check_query()
        sizes = self._tally.measure_groups()
        self.sizes = {group: sizes[group] for group in self._order_groups(sizes)}
        types = [name.casefold() for name in self.query.between or SANSKRIT_TYPES]
        has_sides = len({name.casefold() for name in self.query.between}) == 2

        def rank_type(item: Item) -> int:
            return types.index(name) if (name := item.type.casefold()) in types else len(types)

        def rank(item: Item) -> tuple[Any, ...]:
            return rank_type(item), item.type, self.finder.get_name(item).casefold(), item.key

        ranked = (
            (self._item_numbers[item], rank_type(item), rank_type(item) if has_sides else None)
            for item in sorted(self.items, key=rank)
        )
        self._tally.finish(list(self.sizes), ranked, self.query.pairs)

    def _check_query(self) -> None:
        if self.query.by and self.groups == [NO_VALUE]:
            keys = _list_names(self._found_keys) or "none"
            raise InputError(f"no record has a value for {self.query.by!r}. Their keys are: {keys}")
        known = _list_names(sorted(self._found_types))
        found = {name.casefold() for name in self._found_types}
        absent = [name for folded, name in self._types.items() if folded not in found]
        for name in absent:
            logger.warning("Nothing has the type %r. The types are: %s", name, known or "none")

    @property
    def is_by_number(self) -> bool:
        """Whether the groups are whole numbers, as years are."""
        return all(name.isdecimal() and len(name) < 20 for name in self.groups if name != NO_VALUE)

    def _order_groups(self, sizes: dict[int, int]) -> list[int]:
        """Numbers rise; other groups go from the largest, and else as they came."""
        is_by_number = self.is_by_number

        def rank(group: int) -> tuple[bool, int]:
            name = self.groups[group]
            return name == NO_VALUE, int(name or 0) if is_by_number else -sizes[group]

        return sorted(sorted(sizes), key=rank)

    @property
    def columns(self) -> dict[str, type]:
        """Each column's name, and the type of its cells other than `None`."""
        names: Sequence[str] = self.finder.columns
        if self.query.pairs:
            names = [f"{name}_{side}" for side in (1, 2) for name in names]
        columns: dict[str, type] = dict.fromkeys(names, str) | {"documents": int}
        if self.query.within_sentence:
            columns["sentences"] = int
        columns |= {"mentions": int, "percent": float}
        if self.query.pairs:
            columns |= {"documents_1": int, "documents_2": int}
        elif self.is_sanskrit:
            columns["verses"] = str
        if (key := self.query.by) is None:
            return columns
        return {f"record_{key}" if key in columns else key: str} | columns

    def list_sums(self) -> Iterator[Sum]:
        """Yields the numbers of every row, whatever the query's `top` is."""
        return self._tally.list_sums(self.query.pairs, self.is_sanskrit and not self.query.pairs)

    def rows(self, top: int | None = None) -> Iterator[list[Any]]:
        """Yields the rows, group by group, the commonest first. `top` overrules the query's."""
        cells = [list(map(escape_surrogates, self.finder.describe(item))) for item in self.items]
        singles = self._tally.list_sums(pairs=False) if self.query.pairs else ()
        totals = {(each.group, each.first): each.documents for each in singles}
        for group, first, second, documents, sentences, mentions in self._list_top(top):
            row = [escape_surrogates(self.groups[group]) or None] if self.query.by else []
            row += cells[first] + cells[second] if self.query.pairs else cells[first]
            row += [documents, sentences] if self.query.within_sentence else [documents]
            row += [mentions, round(100 * documents / self.sizes[group], 2)]
            if self.query.pairs:
                row += [totals[group, first], totals[group, second]]
            elif self.is_sanskrit:
                row.append("; ".join(map(str, self._tally.list_documents(group, first))))
            yield row

    def _list_top(self, top: int | None) -> Iterator[Sum]:
        top = top or self.query.top
        listed: Counter[tuple[int, str]] = Counter()
        for each in self.list_sums():
            key = each.group, "" if self.query.pairs else self.items[each.first].type
            listed[key] += 1
            if top is None or listed[key] <= top:
                yield each


@contextmanager
def count_documents(documents: Iterable[Document], query: Query) -> Iterator[Counts]:
    """Reads documents once, and gives their counts, which can be read until the block ends.

    Records with one `doc_id` are one document. Memory grows only with the items and the groups.

    # Parameters

    documents : predictions or a corpus. The first that has labels says whether it is Sanskrit.
    query : what to count.
    """
    records = enumerate(documents, 1)
    first = next((record for record in records if _has_labels(record[1])), None)
    if first is None:
        raise InputError("there are no labels to count; give the output of `allennlp predict`")
    unlabelled, repeats = first[0] - 1, 0
    is_sanskrit = first[1].entities is None
    if is_sanskrit and (query.outermost or query.min_score):
        raise InputError("--outermost and --min-score are for entities")
    with open_tally() as tally:
        counts = Counts(tally, query, is_sanskrit)
        for number, document in chain([first], records):
            if not _has_labels(document):
                unlabelled += 1
            elif (document.entities is None) != is_sanskrit:
                message = "entities and Sanskrit cannot be counted together"
                raise InputError(message, document.location)
            elif not is_sanskrit and _is_repeat(document, tally):  # A refrain is no copy.
                repeats += 1
            else:
                counts.add(document, number)
        if unlabelled:
            logger.warning("Left out %d record(s) that have not been labelled", unlabelled)
        if repeats:
            logger.warning("Left out %d record(s) with an earlier one's doc_id and text", repeats)
        counts.finish()
        yield counts


def _has_labels(document: Document) -> bool:
    return (document.entities, document.compounds, document.analyses) != (None, None, None)


def _is_repeat(document: Document, tally: Tally) -> bool:
    if document.doc_id is None:
        return False
    return tally.is_repeat(document.doc_id, document.text or " ".join(document.tokens))


def _list_names(names: Iterable[str]) -> str:
    return ", ".join(name[:60] for name in list(names)[:_MOST_LISTED])
