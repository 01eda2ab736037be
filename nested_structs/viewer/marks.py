"""Labels on tokens, with their verdicts against any gold, and the trees that they form."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from nested_structs.scoring.mentions import match
from nested_structs.structures.checking import PERSON
from nested_structs.structures.document import LINK_KEYS, Span
from nested_structs.text.sanskrit.labels import LABELS

VERDICT_SIGNS = {"right": "✓", "boundary": "↔", "label": "≠", "missed": "−", "spurious": "+"}
"""The kinds of match, by the names that `score` gives them."""
DOUBT = 0.7
"""An answer that scores less is drawn as doubtful."""


def is_doubtful(score: object) -> bool:
    """Returns whether a model gave this score to an answer that a person should look at."""
    return isinstance(score, int | float) and score < DOUBT


class Meaning(NamedTuple):
    """What a bracket's label is called and means, and its paraphrase. Each may be empty."""

    name: str = ""
    gloss: str = ""
    vigraha: str = ""


_MEANING_KEYS = {*Meaning._fields, "coarse", "declined"}


@dataclass(frozen=True, eq=False)
class Mark:
    """A span's label, on tokens `[start, end)` with any gaps among them.

    Marks compare by identity, since two sources may give spans that are equal.
    """

    start: int
    end: int
    span: Span
    text: str
    """The words of the whole span."""
    is_bracket: bool = False
    key: str = ""
    """Which span of its record it is: `mention:2` of `mentions`, or `bracket:0:1` of a compound."""
    verdict: str | None = None
    """One of `VERDICT_SIGNS`, where there is gold to compare with."""
    gold_type: str | None = None
    """The right type, where the verdict is `label`."""
    is_gold: bool = False
    """Whether it shows a gold span that was missed, or was found with another boundary."""
    source_label: str = ""
    """What its label says of the source, where the record's mentions have several."""
    is_repeat: bool = False
    """Whether an earlier mark has its place, type and verdict, so that `score` skips it."""

    @property
    def is_error(self) -> bool:
        return self.verdict not in (None, "right")

    @property
    def is_doubtful(self) -> bool:
        return self.verdict is None and is_doubtful(self.span.score)

    @property
    def is_by_person(self) -> bool:
        return self.span.source == PERSON

    @property
    def types(self) -> list[str]:
        return [self.span.type] if self.gold_type is None else [self.span.type, self.gold_type]

    @property
    def remark(self) -> str:
        """The verdict in words."""
        if self.verdict == "label":
            return f"wrong label, gold {self.gold_type}"
        if self.verdict == "boundary":
            return "gold boundary" if self.is_gold else "wrong boundary"
        return self.verdict or ""

    @property
    def meaning(self) -> Meaning:
        """A bracket's meaning as the record gives it, or else as far as its label tells."""
        if not self.is_bracket:
            return Meaning()
        given = self.span.attributes
        stated = {key: str(given[key]) for key in Meaning._fields if given.get(key)}
        return look_up_meaning(self.span.type)._replace(**stated)

    @property
    def attributes(self) -> dict[str, str]:
        """What the span carries besides its type, score and meaning."""
        attributes = format_attributes(self.span)
        if self.is_bracket:
            return {key: value for key, value in attributes.items() if key not in _MEANING_KEYS}
        return attributes

    def contains(self, other: "Mark") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass
class Node:
    """A bracket over its children, or with no mark a single token."""

    start: int
    end: int
    mark: Mark | None = None
    children: list["Node"] = field(default_factory=list)

    @cached_property
    def height(self) -> int:
        """The brackets on the longest way down to a token, its own among them."""
        return max((child.height + 1 for child in self.children), default=0)


def look_up_meaning(label: str) -> Meaning:
    return Meaning(LABELS[label].name, LABELS[label].gloss) if label in LABELS else Meaning()


def format_attributes(span: Span) -> dict[str, str]:
    """Returns a span's further keys as text: identifier, concept and source, and then the rest."""
    attributes = dict.fromkeys(LINK_KEYS) | span.attributes
    if isinstance(attributes.get("directions"), dict):  # These are scores, and go with the score.
        del attributes["directions"]
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        for key, value in attributes.items()
        if value not in (None, "")
    }


def create_marks(
    spans: Iterable[Span], quote: Callable[[Span], str], compound: int | None = None
) -> list[Mark]:
    """Marks a record's mentions, or the brackets of its compound of this number."""
    prefix = "mention" if compound is None else f"bracket:{compound}"
    return [
        Mark(span.start, span.end, span, quote(span), compound is not None, f"{prefix}:{number}")
        for number, span in enumerate(spans)
    ]


class Verdicts:
    """Matches one record's spans as `score` does, and hands each mark its verdict."""

    def __init__(self, gold: list[Span], predicted: list[Span]) -> None:
        self._verdicts: dict[tuple[Span, bool], tuple[str, str | None]] = {}
        self._judged: set[tuple[Span, bool]] = set()
        for kind, expected, found in match(gold, predicted):
            if found:
                gold_type = expected.type if expected and kind == "label" else None
                self._verdicts[found, False] = kind, gold_type
            if expected and kind in ("missed", "boundary"):
                self._verdicts[expected, True] = kind, None

    def judge(self, mark: Mark, span: Span, is_gold: bool) -> Mark:
        """Returns the mark with any verdict on `span`, which is its span as it was matched."""
        if (span, is_gold) not in self._verdicts:
            return mark
        verdict, gold_type = self._verdicts[span, is_gold]
        is_repeat = (span, is_gold) in self._judged
        self._judged.add((span, is_gold))
        return replace(
            mark, verdict=verdict, gold_type=gold_type, is_gold=is_gold, is_repeat=is_repeat
        )


def build_forest(marks: list[Mark], start: int, end: int) -> list[Node] | None:
    """Returns the trees over tokens `[start, end)`, or `None` if two marks cross."""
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
