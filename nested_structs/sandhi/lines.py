"""What the segmenter reads and answers, and a line as an AllenNLP field. All is SLP1."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from allennlp.data import Field

from nested_structs.errors import InputError
from nested_structs.text.sanskrit.junctions import END_RULES, PrintedWord
from nested_structs.text.sanskrit.sounds import pausal

CUTS = ("dcs", "nectis")
"""The two conventions of what is one segment."""

_SEGMENT = re.compile(r"([^-+ ]+)(-?)")


class Segment(NamedTuple):
    """A form, and the letters `[start, end)` of the printed word that stand for it."""

    form: str
    start: int
    end: int
    is_member: bool
    """Whether the next segment continues its compound."""


class Reading(NamedTuple):
    """One way to read a printed word."""

    segments: list[Segment]
    probability: float


@dataclass(slots=True)
class Line:
    """Printed letters from one pause to the next, with a space or hyphen at each given boundary."""

    text: str
    cut: str = "dcs"
    segmented: str | None = None
    """The right answer: `-` follows a member, and a space or `+` any other segment."""
    gold: bytes | None = None
    """The same as `encode` gives it, if the rules of sandhi can reach it."""
    fold: int = 0
    """In training, the part of the corpus that the line is in."""


def check_cut(cut: str) -> str:
    if cut not in CUTS:
        raise InputError(f'"cut" must be "dcs" or "nectis", not {cut!r}')
    return cut


def parse_segments(segmented: str) -> list[tuple[str, bool]]:
    """Each segment's pausal form, and whether it is a member."""
    return [(pausal(form), bool(hyphen)) for form, hyphen in _SEGMENT.findall(segmented)]


def encode(text: str, segmented: str) -> bytes | None:
    """Four bytes a segment: how far it moves the end on, its two rules, and whether it is a member.

    A segment at the end of a printed word counts as no member, since the text already says so.
    """
    words = text.replace("-", " ").split()
    segments = parse_segments(segmented)
    pieces = PrintedWord("".join(words)).align([form for form, _ in segments])
    word_ends = set(accumulate(map(len, words)))
    numbers, last = bytearray(), 0
    for piece, (_, is_member) in zip(pieces or (), segments, strict=False):
        if piece.end in word_ends and not END_RULES[piece.end_rule].fused:
            word_ends.remove(piece.end)
            is_member = False
        numbers.extend((piece.end - last, piece.start_rule, piece.end_rule, is_member))
        last = piece.end
    return None if word_ends else bytes(numbers)


MEMBER_SPELLINGS = "member_labels"
"""The namespace of entries such as `rAja rAjan`: a member as printed, and as NeCTIS spells it."""


class LineField(Field[Line]):
    __slots__ = ("line", "spellings")

    def __init__(self, line: Line, spellings: Sequence[str] = ()) -> None:
        self.line = line
        self.spellings = spellings

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        for spelling in self.spellings:
            counter[MEMBER_SPELLINGS][spelling] += 1

    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> Line:
        return self.line

    def batch_tensors(self, tensor_list: list[Line]) -> list[Line]:
        return tensor_list

    def human_readable_repr(self) -> str:
        return self.line.text

    def __len__(self) -> int:
        return len(self.line.text)
