"""Labels on tokens, with their verdicts against any gold, and the trees that they form."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nested_structs.scoring.mentions import Mention, match
from nested_structs.text.sanskrit.labels import LABELS

STATUS_SIGNS = {"right": "✓", "missed": "−", "spurious": "+", "mislabelled": "≠"}


class Meaning(NamedTuple):
    """What a bracket's label is called and means, and its paraphrase. Each may be empty."""

    name: str = ""
    gloss: str = ""
    vigraha: str = ""


@dataclass(frozen=True)
class Mark:
    """A label on tokens `[start, end)`: a mention, or one piece of a discontinuous one."""

    start: int
    end: int
    mention: Mention
    status: str | None = None
    """One of `STATUS_SIGNS`, where there is gold to compare with."""
    gold_type: str | None = None
    """What a mislabelled mention should have been."""
    is_bracket: bool = False

    @property
    def is_error(self) -> bool:
        return self.status not in (None, "right")

    @property
    def types(self) -> list[str]:
        return [self.mention.type] + ([self.gold_type] if self.gold_type is not None else [])

    @property
    def piece(self) -> int:
        return self.mention.pieces.index((self.start, self.end))

    @property
    def name(self) -> str:
        """The type, and which piece this is where there are several."""
        pieces = len(self.mention.pieces)
        return f"{self.mention.type} {self.piece + 1}/{pieces}" if pieces > 1 else self.mention.type

    @property
    def meaning(self) -> Meaning:
        """As the record gives it, or else as far as a bracket's label tells."""
        known = meaning_of(self.mention.type) if self.is_bracket else Meaning()
        details = self.mention.details
        return known._replace(
            **{key: str(details[key]) for key in known._fields if details.get(key)}
        )

    def contains(self, other: "Mark") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass
class Node:
    """A bracket over its children, or with no mark a single token."""

    start: int
    end: int
    mark: Mark | None = None
    children: list["Node"] = field(default_factory=list)


def meaning_of(label: str) -> Meaning:
    return Meaning(LABELS[label].name, LABELS[label].gloss) if label in LABELS else Meaning()


def marks_of(
    mentions: Iterable[Mention],
    status: str | None = None,
    gold_type: str | None = None,
    is_bracket: bool = False,
) -> list[Mark]:
    return [Mark(*piece, m, status, gold_type, is_bracket) for m in mentions for piece in m.pieces]


def judged(gold: list[Mention], predicted: list[Mention]) -> list[Mark]:
    """A wrong boundary is drawn as what it looks like: one span missed and another spurious."""
    marks = []
    for kind, expected, found in match(gold, predicted):
        if found and kind == "right":
            marks += marks_of([found], "right")
        elif found and expected and kind == "label":
            marks += marks_of([found], "mislabelled", expected.type)
        else:
            marks += marks_of([expected] if expected else [], "missed")
            marks += marks_of([found] if found else [], "spurious")
    return marks


def forest(marks: list[Mark], start: int, end: int) -> list[Node] | None:
    """The trees over tokens `[start, end)`, or `None` if two marks cross."""
    root = Node(start, end)
    path = [root]
    brackets = [Node(mark.start, mark.end, mark) for mark in marks]
    leaves = [Node(token, token + 1) for token in range(start, end)]
    # The sort is stable, so a unary chain keeps its order and a leaf follows its brackets.
    for node in sorted(brackets + leaves, key=lambda node: (node.start, -node.end)):
        while path[-1].end <= node.start:
            path.pop()
        if node.end > path[-1].end:
            return None
        path[-1].children.append(node)
        path.append(node)
    return root.children
