"""A vocabulary as compact arrays, in which a name is looked up.

Names are kept as sorted hashes of their keys, so that opening an index builds no dictionary.
"""

import hashlib
import io
import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from heapq import nsmallest
from itertools import islice
from typing import Any, NamedTuple

import numpy

from nested_structs.linking.arrays import (
    Lines,
    pack_lines,
    pack_numbers,
    pack_sorted,
    unpack_numbers,
    unpack_sorted,
)
from nested_structs.linking.concept import PREFERRED, RELATED, Concept
from nested_structs.linking.keys import list_keys, list_stems, make_key, split_words
from nested_structs.linking.near import NearMatcher, Stems, build_near

FORMAT_VERSION = 1
"""It changes with the arrays, and with the way in which keys or stems are made."""

_HASH_BYTES = 5  # Among a million names, one look-up in a million finds another's hash.
_MOST_SEARCHED = 10_000
_CACHED_NAMES = 20_000
_BEST_NEAR_SCORE = 0.99
_LONGEST_NAME = 500
_COORDINATOR = re.compile(r"\b(?:and|or)\b|/", re.IGNORECASE)


class Candidate(NamedTuple):
    """A concept that a name may mean. `score` is 1 unless the match is only a near one."""

    identifier: str
    name: str
    taxon: int
    weight: int
    score: float = 1.0

    @property
    def is_gene(self) -> bool:
        """Whether it is the gene of one species."""
        return bool(self.taxon) and self.identifier.startswith("NCBIGene:")


def build_index(
    concepts: Iterable[Concept],
    threshold: float | None = None,
    optional: str = "",
    is_near: Callable[[Concept, str], bool] = lambda concept, name: True,
) -> "Index":
    """Indexes a vocabulary.

    # Parameters

    concepts : the first entry of an identifier gives its preferred name, taxon and orthologue.
    threshold : the least score of a near match; `None` allows none.
    optional : a regular expression for what a text may add to a name, as for `list_keys`.
    is_near : whether a name of a concept takes part in near matches.
    """
    entries: dict[str, list[Concept]] = defaultdict(list)
    for concept in concepts:
        entries[concept.identifier].append(concept)
    numbers = {identifier: number for number, identifier in enumerate(sorted(entries))}
    firsts = [entries[identifier][0] for identifier in numbers]
    rows: list[tuple[int, int, int]] = []
    near: dict[int, dict[Stems, int]] = defaultdict(dict)
    for number, first in enumerate(firsts):
        names = [(name, c.weight) for c in entries[first.identifier] for name in c.synonyms]
        shared = first.orthologue and entries[first.orthologue][0].name.upper()
        if first.name.upper() != shared:
            names.append((first.name, PREFERRED))
        keys = {}
        for name, weight in sorted(names, key=lambda pair: pair[1]):
            if words := split_words(name):
                keys[make_key(words)] = weight
                if threshold is not None and is_near(first, name):
                    near[number][tuple(sorted(list_stems(words)))] = weight
        rows += ((_hash(key), number, weight) for key, weight in keys.items())
    rows.sort()
    orthologues = sorted((numbers[c.orthologue], n) for n, c in enumerate(firsts) if c.orthologue)
    settings = {"threshold": threshold, "optional": optional}
    arrays: dict[str, Any] = {
        "settings": pack_lines([json.dumps(settings)]),
        "identifiers": pack_sorted(numbers),
        "names": pack_lines(" ".join(concept.name.split()) for concept in firsts),
        "taxa": pack_numbers([concept.taxon for concept in firsts]),
        "hashes": pack_numbers([row[0] for row in rows], True),
        "concepts": pack_numbers([row[1] for row in rows]),
        "weights": pack_numbers([row[2] for row in rows]),
        "human_genes": pack_numbers([human for human, _ in orthologues], True),
        "orthologues": pack_numbers([other for _, other in orthologues]),
    }
    del rows, entries
    buffer = io.BytesIO()
    if near:
        arrays |= build_near(near)
    numpy.savez_compressed(buffer, **arrays)
    return Index(buffer.getvalue())


def _hash(key: str) -> int:
    digest = hashlib.blake2b(key.encode(errors="replace"), digest_size=_HASH_BYTES).digest()
    return int.from_bytes(digest)


class _Tables:
    """An index's arrays, unpacked."""

    def __init__(self, arrays: Any) -> None:
        settings = json.loads(Lines(arrays["settings"])[0])
        self.threshold: float = settings["threshold"]
        self.optional = re.compile(settings["optional"]) if settings["optional"] else None
        self.identifiers, self.names = unpack_sorted(arrays["identifiers"]), Lines(arrays["names"])
        self.taxa = unpack_numbers(arrays["taxa"])
        self.hashes = unpack_numbers(arrays["hashes"], True)
        self.concepts = unpack_numbers(arrays["concepts"])
        self.weights = unpack_numbers(arrays["weights"])
        self.human_genes = unpack_numbers(arrays["human_genes"], True)
        self.orthologues = unpack_numbers(arrays["orthologues"])
        self.near = NearMatcher(arrays) if "stems" in arrays else None


class Index:
    """Finds concepts by name. It is unpacked when it is first asked, and pickles as its `data`.

    # Parameters

    data : that of an index from `build_index`.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.find = lru_cache(_CACHED_NAMES)(self._find)
        """Returns a name's candidates, the weightiest first."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self.data,)

    @cached_property
    def _tables(self) -> _Tables:
        with numpy.load(io.BytesIO(self.data)) as arrays:
            return _Tables(arrays)

    @cached_property
    def taxa(self) -> frozenset[int]:
        """The taxa of its concepts."""
        return frozenset(numpy.unique(self._tables.taxa).tolist()) - {0}

    def get(self, identifier: str) -> Candidate | None:
        """Returns the concept that has this identifier, if there is one."""
        identifiers, key = self._tables.identifiers, identifier.encode(errors="replace")
        number = bisect_left(identifiers, key)
        is_known = number < len(identifiers) and identifiers[number] == key
        return self._describe(number, PREFERRED) if is_known else None

    def search(self, words: str, limit: int) -> list[Candidate]:
        """Lists the concepts of an identifier or a name, then those whose names hold the words."""
        names = self._tables.names
        holders = islice(names.search(words), _MOST_SEARCHED) if words else ()
        shortest = nsmallest(limit, holders, key=lambda number: len(names[number]))
        found = [self.get(words), *self.find(words), *(self._describe(n, 0) for n in shortest)]
        return list({each.identifier: each for each in found if each}.values())[:limit]

    def _find(self, name: str) -> tuple[Candidate, ...]:
        tables = self._tables
        if len(name) > _LONGEST_NAME:
            return ()
        for key in list_keys(name, tables.optional):
            if rows := _find_range(tables.hashes, _hash(key)):
                return self._rank({tables.concepts[row]: tables.weights[row] for row in rows}, 1.0)
        # The nearest name to a coordination is that of one conjunct.
        match = (
            tables.near and not _COORDINATOR.search(name) and tables.near.find(split_words(name))
        )
        if match and match[1] >= tables.threshold:
            return self._rank({match[0]: RELATED}, min(match[1], _BEST_NEAR_SCORE))
        return ()

    def _rank(self, weights: dict[int, int], score: float) -> tuple[Candidate, ...]:
        """Describes the concepts, and the orthologues of those that are human genes."""
        tables = self._tables
        for number, weight in list(weights.items()):
            for row in _find_range(tables.human_genes, number):
                other = tables.orthologues[row]
                is_namesake = tables.names[other].upper() == tables.names[number].upper()
                weights[other] = max(weight if is_namesake else weight - 1, weights.get(other, 0))
        ranking = sorted(weights, key=weights.__getitem__, reverse=True)
        return tuple(self._describe(number, weights[number], score) for number in ranking)

    def _describe(self, number: int, weight: int, score: float = 1.0) -> Candidate:
        tables = self._tables
        identifier, name = tables.identifiers[number].decode(), tables.names[number]
        return Candidate(identifier, name, tables.taxa[number], weight, score)


def _find_range(numbers: Sequence[int], number: int) -> range:
    start = bisect_left(numbers, number)
    return range(start, bisect_left(numbers, number + 1, start))


def choose(candidates: Sequence[Candidate]) -> Candidate | None:
    """Returns the weightiest of ranked candidates; `None` if there is none, or two tie."""
    is_tie = len(candidates) > 1 and candidates[0].weight == candidates[1].weight
    return candidates[0] if candidates and not is_tie else None
