"""The words of an XML element, without its inline markup."""

import re
from collections.abc import Collection, Iterator
from typing import Any

_LAYOUT = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_UNREAD = {"tex-math", "annotation", "annotation-xml", "alt-text", "object-id"}
_SET_APART = {"break", "br", "p", "DispFormula", "disp-formula"}
# A citation's number must not become part of the word before it: p53<sup><xref>12</xref></sup>.
_EDGE = "\0"
_BETWEEN_WORDS = re.compile(r"(?<=\w)\0+(?=\w)")


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2]


def text_at(element: Any, *paths: str) -> str:
    """The text at the first of `paths` that has any."""
    found = (text_of(match) for path in paths for match in element.iterfind(path))
    return next(filter(None, found), "")


def text_of(element: Any, without: Collection[str] = ()) -> str:
    """The text on one line, less that of the elements named in `without`."""
    text = "".join(_pieces(element, without))
    if _EDGE in text:
        text = _BETWEEN_WORDS.sub(" ", text).replace(_EDGE, "")
    return _LAYOUT.sub(" ", text).strip()


def _pieces(element: Any, without: Collection[str]) -> Iterator[str]:
    is_formula = "MathML}" in element.tag
    yield (element.text or "").strip() if is_formula else element.text or ""
    for child in element:
        name = local_name(child)
        if name in without:
            yield " "
        elif name not in _UNREAD:
            edge = _EDGE if name == "xref" else " " if name in _SET_APART else ""
            yield from (edge, *_pieces(child, without), edge)
        yield "" if is_formula else child.tail or ""
