"""Finds the name that shares most of a mention's words, for a mention that a vocabulary lacks.

A word counts by its rarity in the vocabulary. A name is filed under its rarest word alone: it is
no match for a mention that lacks that word, so a search compares few names.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate, permutations

import numpy
from rapidfuzz import process
from rapidfuzz.distance import OSA

from nested_structs.linking.arrays import Arrays, pack_lines, pack_numbers, unpack_numbers
from nested_structs.linking.keys import is_mark, list_stems

Stems = tuple[str, ...]

_MOST_STEMS = 10
_EXTRA_WORD_POWER = 1.5
"""A word of the name that the mention lacks costs more than the reverse."""
_LEAST_CONCEPTS = 3
"""The concepts in whose names two words must stand for each other, for them to be synonyms."""
_MOST_ALTERNATIVES = 12
_TYPO_PREFIX, _TYPO_LETTERS, _TYPO_LIKENESS = 5, 7, 0.9
_LIKENESS_POWER, _LEAST_LIKENESS = 0.12, 0.6
"""Synonyms are as alike as this power of the share of concepts in which one replaces the other."""


def build_near(names: Mapping[int, Mapping[Stems, int]]) -> Arrays:
    """Returns the arrays of a `NearMatcher`, given the weight of each name of each concept."""
    counts = Counter(stem for own in names.values() for stem in set().union(*own))
    stems = sorted(counts, key=lambda stem: (-counts[stem], stem))
    ranks = {stem: rank for rank, stem in enumerate(stems)}
    rows = sorted(
        (max(ranked), concept, weight, ranked)
        for concept, own in names.items()
        for name, weight in own.items()
        if 0 < len(name) <= _MOST_STEMS and (ranked := sorted(ranks[stem] for stem in name))
    )
    synonyms = sorted(
        (ranks[one], ranks[other], round(100 * likeness))
        for one, other, likeness in _find_synonyms(names.values(), counts)
    )
    filed = Counter(row[0] for row in rows)
    return {
        "stems": pack_lines(stems),
        "marks": pack_numbers([rank for rank, stem in enumerate(stems) if is_mark(stem)]),
        "stem_counts": pack_numbers([len(names), *map(counts.get, stems)]),
        "stem_names": pack_numbers([0, *accumulate(filed[n] for n in range(len(stems)))], True),
        "name_concepts": pack_numbers([row[1] for row in rows]),
        "name_weights": pack_numbers([row[2] for row in rows]),
        "name_starts": pack_numbers([0, *accumulate(len(row[3]) - 1 for row in rows)], True),
        "name_stems": pack_numbers([rank for row in rows for rank in row[3][:-1]]),
        "synonyms": pack_numbers([number for row in synonyms for number in row]),
    }


def _find_synonyms(
    concepts: Collection[Collection[Stems]], counts: Mapping[str, int]
) -> Iterator[tuple[str, str, float]]:
    """Yields the stems that replace each other in the names of a concept: `renal` and `kidney`.

    `acute` and `chronic` do that too, but more often they tell two concepts apart.
    """
    pairs: Counter[tuple[str, str]] = Counter()
    common = {stem for stem, n in counts.items() if n >= _LEAST_CONCEPTS and not is_mark(stem)}
    for names in (names for names in concepts if len(names) > 1):
        gaps = _list_fillers(names, common)
        fillers = (stems for stems in gaps.values() if 1 < len(stems) <= _MOST_ALTERNATIVES)
        pairs.update({pair for stems in fillers for pair in permutations(stems, 2)})
    others: dict[str, dict[str, float]] = defaultdict(dict)
    for (one, other), count in pairs.items():
        likeness = ((count - 1) / counts[one]) ** _LIKENESS_POWER
        if count >= _LEAST_CONCEPTS and likeness >= _LEAST_LIKENESS:
            others[one][other] = likeness
    everyone = {name for names in concepts for name in names}
    contrasts: Counter[tuple[str, str]] = Counter()
    for names in concepts:
        replaced = {
            (one, other)
            for gap, stems in _list_fillers(names, others).items()
            for one in stems
            for other in others[one]
            if (name := tuple(sorted((*gap, other)))) in everyone and name not in names
        }
        contrasts.update(replaced)
    for one, likenesses in others.items():
        for other, likeness in likenesses.items():
            if contrasts[one, other] < pairs[one, other]:
                yield one, other, likeness


def _list_fillers(names: Iterable[Stems], wanted: Container[str]) -> dict[Stems, set[str]]:
    """Returns, for each name less one stem, the `wanted` stems that complete it."""
    fillers = defaultdict(set)
    for name in names:
        for place, stem in enumerate(name if len(name) <= _MOST_STEMS else ()):
            if stem in wanted:
                fillers[name[:place] + name[place + 1 :]].add(stem)
    return fillers


class NearMatcher:
    """Searches the arrays of `build_near`."""

    def __init__(self, arrays: Arrays) -> None:
        stems = arrays["stems"].tobytes().decode().split("\n")[:-1]
        self._ranks = dict(zip(stems, range(len(stems)), strict=True))
        self._marks = set(unpack_numbers(arrays["marks"]))
        counts = numpy.asarray(unpack_numbers(arrays["stem_counts"]))
        self._unknown_rarity = math.log1p(counts[0])
        self._rarities = numpy.log1p(counts[0] / counts[1:]).tolist()
        self._filed = unpack_numbers(arrays["stem_names"], True)
        self._concepts = unpack_numbers(arrays["name_concepts"])
        self._weights = unpack_numbers(arrays["name_weights"])
        self._starts = unpack_numbers(arrays["name_starts"], True)
        self._stems = unpack_numbers(arrays["name_stems"])
        self._synonyms: dict[int, dict[int, float]] = defaultdict(dict)
        numbers = unpack_numbers(arrays["synonyms"])
        for one, other, likeness in zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True):
            self._synonyms[one][other] = likeness / 100

    @cached_property
    def _by_prefix(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for stem in self._ranks:
            if len(stem) >= _TYPO_LETTERS:
                groups[stem[:_TYPO_PREFIX]].append(stem)
        return groups

    def find(self, words: list[str]) -> tuple[int, float] | None:
        """Returns the number of the nearest concept and a score up to 1; `None` if two tie."""
        stems = list_stems(words)
        marks = {self._ranks.get(stem) for stem in stems if is_mark(stem)}
        if not stems or len(stems) > _MOST_STEMS or None in marks:
            return None
        rarities, meanings = self._interpret(stems)
        best: dict[int, tuple[float, int]] = {}
        for rarest in meanings:
            for name in range(self._filed[rarest], self._filed[rarest + 1]):
                ranks = [rarest, *self._stems[self._starts[name] : self._starts[name + 1]]]
                if self._marks.intersection(ranks) == marks:
                    found = self._score(ranks, rarities, meanings), self._weights[name]
                    concept = self._concepts[name]
                    best[concept] = max(found, best.get(concept, found))
        ranking = sorted(best, key=best.__getitem__, reverse=True)
        if not ranking or (len(ranking) > 1 and best[ranking[0]] == best[ranking[1]]):
            return None
        return ranking[0], best[ranking[0]][0]

    def _interpret(self, stems: list[str]) -> tuple[list[float], dict[int, tuple[float, int]]]:
        """Returns each stem's rarity, and the ranks that match one, with likeness and place."""
        rarities: list[float] = []
        meanings: dict[int, tuple[float, int]] = {}
        for place, stem in enumerate(stems):
            rank, trust = self._ranks.get(stem), 1.0
            if rank is None and len(stem) >= _TYPO_LETTERS:
                alike = self._by_prefix.get(stem[:_TYPO_PREFIX], ())
                if near := process.extractOne(stem, alike, scorer=OSA.distance, score_cutoff=1):
                    rank, trust = self._ranks[near[0]], _TYPO_LIKENESS
            rarities.append(self._unknown_rarity if rank is None else self._rarities[rank])
            if rank is not None:
                for other, likeness in [(rank, 1.0), *self._synonyms.get(rank, {}).items()]:
                    meanings[other] = max((trust * likeness, place), meanings.get(other, (0, 0)))
        return rarities, meanings

    def _score(
        self,
        ranks: list[int],
        rarities: list[float],
        meanings: Mapping[int, tuple[float, int]],
    ) -> float:
        """Multiplies the shares of the name and of the mention that the other has."""
        covered = [0.0] * len(rarities)
        shared = whole = 0.0
        for rank in ranks:
            whole += self._rarities[rank]
            if rank in meanings:
                likeness, place = meanings[rank]
                if likeness > covered[place]:
                    shared += (likeness - covered[place]) * self._rarities[rank]
                    covered[place] = likeness
        of_mention = sum(map(float.__mul__, covered, rarities)) / sum(rarities)
        return round((shared / whole) ** _EXTRA_WORD_POWER * of_mention, 6)
