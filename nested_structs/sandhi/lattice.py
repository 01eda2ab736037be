"""Every segment that the rules of sandhi allow in some lines, as flat arrays.

A segment is an edge from a start node to an end node, and a node is a rule at a place in the
letters. Edges meet at states: one between each two letters, and one on each letter that may be a
fused vowel. A reading of a printed word is a path from its first state to its last.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nested_structs.sandhi.hashing import Hashes, Stretches, hash_texts, mix_hashes
from nested_structs.sandhi.lines import CUTS, Line, Segment
from nested_structs.sandhi.paths import Flags, Graph, Ints
from nested_structs.text.sanskrit.junctions import (
    END_RULES,
    LONGEST_SEGMENT,
    PAUSE,
    START_RULES,
    Rule,
)
from nested_structs.text.sanskrit.sounds import VOWELS

WIDEST_WINDOW = 5
"""So many pauses stand between two lines, and no line sees its neighbour."""

# A stem is a form without one of these, or else without its last vowel and what follows that.
_ENDINGS = """
    asya ena eRa Aya AnAm ARAm ezu eByaH ayoH AByAm Ani ARi ayA AyAH AyAm AyE ABiH AByaH Asu inA
    iRA aye ayaH iBiH iByaH InAm IRAm izu Ini IRi inam iRam inaH iRaH ine iRe ini iRi inAm iRAm
    inO iRO IBiH IByaH Izu unA uRA ave avaH uBiH uByaH UnAm URAm uzu Uni URi ataH ati anti ate
    ante asi ase Ami AmaH atu antu
"""
_LONG_ENDINGS = hash_texts(_ENDINGS.split())
_SHORTEST_STEM = 2


def _is_among(letters: str) -> Flags:
    return np.isin(np.arange(256), list(letters.encode()))


_IS_VOWEL = _is_among(VOWELS)
_IS_FINAL_AS_TYPED = _is_among(VOWELS.replace("o", ""))


class _Rules:
    """A list of rules, as one array for each of their parts."""

    def __init__(self, rules: list[Rule]) -> None:
        # Shape: (3 places, 256 characters, rules)
        self.context = np.stack([list(map(_is_among, rule.context)) for rule in rules], axis=-1)
        self.letters = [rule.letters for rule in rules]
        self.dropped = np.array([rule.dropped for rule in rules])
        self.fused = np.array([rule.fused for rule in rules])
        self.lengths = np.array([len(rule.letters) for rule in rules])
        self.hashes = hash_texts([rule.letters for rule in rules])
        self.has_vowel = np.array([not set(VOWELS).isdisjoint(rule.letters) for rule in rules])


_STARTS, _ENDS = _Rules(START_RULES), _Rules(END_RULES)


class Nodes(NamedTuple):
    """The starts, or the ends, of segments, in the order of their places and then their rules."""

    place: Ints
    rule: Ints
    word: Ints
    state: Ints
    inner: Ints
    """Where the letters that stand for themselves start, or end."""

    def select(self, wanted: Flags | Ints) -> "Nodes":
        return Nodes(*(part[wanted] for part in self))

    def find(self, place: Ints, rule: Ints) -> Ints:
        return np.searchsorted(self.place * 256 + self.rule, place * 256 + rule)


class Edges(NamedTuple):
    """Segments, as the numbers of their two nodes."""

    start: Ints
    end: Ints

    def select(self, wanted: Flags | Ints) -> "Edges":
        return Edges(self.start[wanted], self.end[wanted])


class GoldSegments(NamedTuple):
    edges: Edges
    is_member: Flags


class Lattice:
    """The letters of all the lines stand in one row, without their spaces and hyphens."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        pause = PAUSE * WIDEST_WINDOW
        self._text = pause + pause.join(line.text for line in lines) + pause
        typed = np.frombuffer(self._text.encode("ascii"), np.uint8)
        kept = np.flatnonzero(~np.isin(typed, list(b" -")))
        self.codes = typed[kept]
        self.stretches = Stretches(self.codes)

        is_letter = self.codes != ord(PAUSE)
        before = np.where(is_letter, typed[kept - 1], ord(PAUSE))
        self.gaps = np.where(np.isin(before, list(f" -{PAUSE}".encode())), before, 0)
        """What stands before each letter: a space, a hyphen, a pause, or 0."""
        starts_word = (self.gaps > 0) & is_letter
        self._word_at = np.cumsum(starts_word) - 1
        self.word_starts = np.flatnonzero(starts_word)
        self.word_ends = np.flatnonzero((self.gaps > 0) & np.roll(is_letter, 1))
        starts_line = self.gaps[self.word_starts] == ord(PAUSE)
        self._line_starts = self.word_starts[starts_line]
        self.line_of_word = np.cumsum(starts_line) - 1
        self.cut_of_word = np.array([CUTS.index(line.cut) for line in lines])[self.line_of_word]

        words = np.arange(len(self.word_starts))
        self._first, self._last = 2 * self.word_starts + words, 2 * self.word_ends + words
        starts = self._find_nodes(_STARTS, self.word_starts, is_end=False)
        ends = self._find_nodes(_ENDS, self.word_ends, is_end=True)
        if all(line.gold is None for line in lines):
            ends = ends.select(~self._changes_typed_vowel(ends))
        self.starts = starts.select(
            np.isin(starts.state, np.r_[ends.state, self._first], kind="table")
        )
        self.ends = ends.select(np.isin(ends.state, np.r_[starts.state, self._last], kind="table"))

    def _changes_typed_vowel(self, ends: Nodes) -> Flags:
        """In `sUrya-udayaH` the hyphen explains the hiatus, and no visarga has been lost."""
        is_typed = (self.gaps[ends.place] == ord("-")) & (ends.rule > 0)
        return is_typed & _IS_FINAL_AS_TYPED[self.codes[ends.place - 1]]

    def _find_nodes(self, rules: _Rules, at_word_edge: Ints, is_end: bool) -> Nodes:
        first, second, third = (
            rules.context[n, np.roll(self.codes, 1 + is_end - n)] for n in range(3)
        )
        holds = first & second & third
        holds[at_word_edge, 0] = True
        place, rule = np.divmod(np.flatnonzero(holds), holds.shape[1])
        word, inwards = self._word_at[place - is_end], -1 if is_end else 1
        state = 2 * place + word + inwards * rules.fused[rule]
        return Nodes(place, rule, word, state, place + inwards * rules.dropped[rule])

    @cached_property
    def edges(self) -> Edges:
        """In the order of their starts, and then of their ends."""
        starts, ends = self.starts, self.ends
        limit = self.word_ends[starts.word]
        is_inside = starts.state != self._first[starts.word]
        limit = np.where(is_inside, np.minimum(limit, starts.place + LONGEST_SEGMENT), limit)
        low, high = (np.searchsorted(ends.place, at, "right") for at in (starts.place, limit))
        sizes = high - low
        start = np.repeat(np.arange(len(low)), sizes)
        edges = Edges(start, np.arange(len(start)) + np.repeat(high - np.cumsum(sizes), sizes))
        has_room = starts.inner[edges.start] <= ends.inner[edges.end]
        return edges.select(has_room & (self.lengths(edges) > 0))

    @cached_property
    def graph(self) -> Graph:
        start, end = self.edges
        source, target = self.starts.state[start], self.ends.state[end]
        return Graph(source, target, self.starts.word[start], self._first, self._last)

    @cached_property
    def gold(self) -> GoldSegments | None:
        """The right segments, where they can be reached; `None` if no line has an answer."""
        if all(line.gold is None and line.segmented is None for line in self.lines):
            return None
        encoded = [line.gold or b"" for line in self.lines]
        table = np.frombuffer(b"".join(encoded), np.uint8).reshape(-1, 4).astype(np.int64)
        advance, start_rule, end_rule, is_member = table.T
        sizes = np.array([len(gold) // 4 for gold in encoded])
        reached = np.r_[0, np.cumsum(advance)]
        end = reached[1:] + np.repeat(self._line_starts - reached[np.cumsum(sizes) - sizes], sizes)
        start = end - advance - _STARTS.fused[start_rule]
        edges = Edges(self.starts.find(start, start_rule), self.ends.find(end, end_rule))
        return GoldSegments(edges, is_member > 0)

    def lengths(self, edges: Edges) -> Ints:
        """Of the forms."""
        first = self.starts.inner - _STARTS.lengths[self.starts.rule]
        last = self.ends.inner + _ENDS.lengths[self.ends.rule]
        return last[edges.end] - first[edges.start]

    def keys(self, edges: Edges) -> tuple[Hashes, Hashes]:
        """A hash of each form, and one of its stem."""
        text, starts, ends = self.stretches, self.starts, self.ends
        # A form's hash is `offset + scale * through`: two parts from its start, one from its end.
        scale = text.inverses[starts.inner - _STARTS.lengths[starts.rule]]
        offset = _STARTS.hashes[starts.rule] - scale * text.prefixes[starts.inner]
        through = text.prefixes[ends.inner] + text.powers[ends.inner] * _ENDS.hashes[ends.rule]
        stem_end = self._stem_ends(through)

        offset, scale = offset[edges.start], scale[edges.start]
        has_stem = stem_end[edges.end] - starts.place[edges.start] >= _SHORTEST_STEM
        forms = offset + scale * through[edges.end]
        stems = np.where(has_stem, offset + scale * text.prefixes[stem_end][edges.end], ~forms)
        return mix_hashes(forms), mix_hashes(~stems + np.uint64(1))

    def _stem_ends(self, through: Hashes) -> Ints:
        text, ends = self.stretches, self.ends
        vowels = np.where(_IS_VOWEL[self.codes], np.arange(len(self.codes)), 0)
        vowel_before = np.r_[0, np.maximum.accumulate(vowels)]
        last = np.where(_ENDS.has_vowel[ends.rule], ends.inner, vowel_before[ends.inner])
        second_last = vowel_before[last]
        ending = (through - text.prefixes[second_last]) * text.inverses[second_last]
        return np.where(np.isin(ending, _LONG_ENDINGS), second_last, last)

    def segments(self, edges: Edges, is_member: Flags) -> list[Segment]:
        letters = self.codes.tobytes().decode()
        starts, ends = self.starts.select(edges.start), self.ends.select(edges.end)
        parts = (part.tolist() for part in (starts.rule, starts.inner, ends.inner, ends.rule))
        forms = [
            _STARTS.letters[head] + letters[first:last] + _ENDS.letters[tail]
            for head, first, last, tail in zip(*parts, strict=True)
        ]
        origin = self.word_starts[starts.word]
        places = (starts.place - origin).tolist(), (ends.place - origin).tolist()
        return list(map(Segment, forms, *places, is_member.tolist()))
