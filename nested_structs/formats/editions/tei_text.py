"""The reading text of a TEI edition, as passages: its verses, paragraphs and headings."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nested_structs.formats.articles.xml_text import local_name
from nested_structs.structures.verses import HEADING, PROSE, STANZA

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"

_KINDS = {
    **dict.fromkeys(("lg", "l"), STANZA),
    **dict.fromkeys(("head", "titlePart"), HEADING),
    **dict.fromkeys(("p", "ab", "trailer", "item", "row", "sp", "opener", "closer"), PROSE),
}
_DIVISION = re.compile(r"div\d?|front|body|back|text|group")
_UNREAD = {
    *("note", "noteGrp", "rdg", "rdgGrp", "wit", "witDetail", "listApp", "listWit", "del"),
    *("surplus", "fw", "bibl", "listBibl", "figure", "interpGrp", "spanGrp", "linkGrp", "desc"),
}
_PREFERRED = ("corr", "reg", "expan")
_BREAKS = ("lb", "pb", "cb", "milestone")
_SPACED = {"s", "speaker", "stage", "label", "cell", "space"}
_DIGIT = re.compile(r"\d")

# These stand in the text for what the markup says, until its white space is settled.
_JOIN, _SOFT_BREAK, _LINE_END = "\x00", "\x01", "\x02"
_SPACE = re.compile(r"[ \t\r\n]+")
_BROKEN_WORD = re.compile(
    r"(?<=[^\s\x00-\x02-])[-\u00ad\u2010] ?[\x00-\x02][ \x00-\x02]*+(?=[^\W\d])"
)
_JOINED = re.compile(f"[ {_SOFT_BREAK}]*+{_JOIN}[ {_JOIN}{_SOFT_BREAK}]*")
_LINE_ENDS = re.compile(f" ?{_LINE_END}[ {_LINE_END}]*")


class Passage(NamedTuple):
    """A verse, a paragraph or a heading."""

    text: str
    name: str
    kind: str
    element: Any


@dataclass
class _Division:
    name: str
    unnamed: Counter[str] = field(default_factory=Counter)


class TextReader:
    """Reads a `<text>` element, without its notes and variant readings."""

    def __init__(self, text: Any) -> None:
        self.left_out: Counter[str] = Counter()
        """How many elements of each name were not read."""
        self._text = text
        self._parts: list[str] = []
        self._names: Counter[str] = Counter()
        self._lines: list[Any] = []
        # Where an edition never marks a break inside a word, its white space says which is which.
        self._marks_joins = bool(text.xpath("boolean(.//*[@break='no'])"))

    def __iter__(self) -> Iterator[Passage]:
        return self._read_block(self._text, _Division(""))

    def _read_block(self, block: Any, division: _Division) -> Iterator[Passage]:
        """Yields a block's own text, which the blocks inside it may interrupt, and theirs."""
        for inner in self._read_content(block):
            yield from self._finish(block, division)
            yield from self._read_block(inner, _enter(inner, division))
        yield from self._finish(block, division)

    def _read_content(self, element: Any) -> Iterator[Any]:
        """Collects the text within an element, and yields each block that it meets."""
        self._parts.append(element.text or "")
        for child in element:
            yield from self._read_child(child)
            self._parts.append(child.tail or "")

    def _read_child(self, element: Any) -> Iterator[Any]:
        name = local_name(element)
        if name in _UNREAD or (name == "ref" and _DIGIT.search("".join(element.itertext()))):
            self.left_out[name] += 1
        elif _is_block(element):
            yield element
        elif name in ("app", "choice"):
            if (chosen := _choose_reading(element)) is not None:
                yield from self._read_content(chosen)
            self.left_out["rdg"] += len(set(element.iter("{*}rdg")) - {chosen})
        elif name in _BREAKS:
            self._parts.append(self._read_break(element))
        elif name == "gap":
            self._parts.append(" … ")
        else:
            edge = _LINE_END if name in ("l", "lg", "caesura") else " " * (name in _SPACED)
            self._lines += [element] * (name == "l")
            self._parts.append(edge)
            yield from self._read_content(element)
            self._parts.append(edge)

    def _read_break(self, element: Any) -> str:
        if element.get("break") == "no":
            return _JOIN
        is_space = element.get("break") == "yes" or (
            self._marks_joins and local_name(element) == "lb"
        )
        return _SOFT_BREAK + " " * is_space

    def _finish(self, block: Any, division: _Division) -> Iterator[Passage]:
        text = _SPACE.sub(" ", "".join(self._parts))
        lines, self._parts, self._lines = self._lines, [], []
        text = _JOINED.sub("", _BROKEN_WORD.sub("", text)).replace(_SOFT_BREAK, "")
        text = _LINE_ENDS.sub("\n", _SPACE.sub(" ", text)).strip()
        if text:
            kind = STANZA if lines else _KINDS.get(local_name(block), PROSE)
            yield Passage(text, self._name(block, lines, division), kind, block)

    def _name(self, block: Any, lines: list[Any], division: _Division) -> str:
        """Returns its `xml:id`, or its division's name and its number. No name is given twice."""
        name = block.get(XML_ID) if local_name(block) in _KINDS else None
        number = block.get("n") if local_name(block) in _KINDS else None
        if lines and not (name or number):
            name, number = lines[0].get(XML_ID), lines[0].get("n")
        if not (name or number):
            tag = local_name(block) if local_name(block) in _KINDS else "p"
            division.unnamed[tag] += 1
            number = f"{tag}{division.unnamed[tag]}"
        name = name or _extend(division.name, number)
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}-{self._names[name]}"


def _is_block(element: Any) -> bool:
    """Whether an element starts a passage. A line of a verse, or its unnamed half, does not."""
    name = local_name(element)
    if name == "l":
        parent = local_name(element.getparent())
        return parent == "sp" or _DIVISION.fullmatch(parent) is not None
    if name == "lg" and local_name(parent := element.getparent()) == "lg":
        return _is_named(element) or not _is_named(parent)
    return name in _KINDS or _DIVISION.fullmatch(name) is not None


def _is_named(element: Any) -> bool:
    return bool(element.get(XML_ID) or element.get("n"))


def _enter(block: Any, outer: _Division) -> _Division:
    """Returns the division that a block makes, or else the one that it stands in."""
    if not local_name(block).startswith("div"):
        return outer
    outer.unnamed["div"] += 1
    number = block.get("n")
    if number is None and (outer.unnamed["div"] > 1 or _has_next_division(block)):
        number = str(outer.unnamed["div"])
    return _Division(block.get(XML_ID) or _extend(outer.name, number))


def _has_next_division(block: Any) -> bool:
    return next(block.itersiblings(block.tag), None) is not None


def _extend(name: str, number: str | None) -> str:
    if not name or not number or number.startswith(f"{name}."):
        return number or name
    return f"{name}.{number}"


def _choose_reading(element: Any) -> Any:
    """Returns the child of an `<app>` or a `<choice>` that the editor prints."""
    if local_name(element) == "choice":
        preferred = (child for child in element if local_name(child) in _PREFERRED)
        return next(preferred, next(iter(element), None))
    if element.get("from") or element.get("to") or _is_apart(element):
        return None  # It points at words that stand elsewhere.
    lemma = next(element.iter("{*}lem"), None)
    return next(element.iter("{*}rdg"), None) if lemma is None else lemma


def _is_apart(element: Any) -> bool:
    is_between_blocks = _DIVISION.fullmatch(local_name(element.getparent())) is not None
    return is_between_blocks and not any(map(_is_block, element.iterdescendants("{*}lg", "{*}p")))
