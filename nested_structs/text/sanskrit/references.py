"""The references that editions print beside a verse: `// KMgD_1 //`, `॥ १२ ॥` or `RV_1,1.1a`."""

import re
from typing import NamedTuple

_BARS = r"(?://|\|\||॥|।।)"
_NUMBER = r"\d(?:[\d.,;:*-]{0,20}\d)?"
REFERENCE = re.compile(
    rf"""
    (?<![\w-]) ( [^\W\d_][^\W_]{{0,19}} _ \d (?:[\w.,;:*]{{0,30}}\w)? )  # BhG_1.1
    | {_BARS} [ ]? ( (?:[^\W\d_]{{1,8}} \.? [ ]?)? {_NUMBER} [a-f]{{0,2}} ) \.? [ ]?
        (?= {_BARS} | [ \t\r]*$ )  # || MBh 1.1 ||
    | ^ [ \t]* ( \d+ (?:[.,]\d+)+ [a-f]{{0,2}} ) (?=[ \t]+[^\W\d])  # 01,001.001a, before the verse
    """,
    re.VERBOSE | re.MULTILINE,
)
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[^\W\d_]")


class Reference(NamedTuple):
    """A verse's name, and its characters in a text."""

    name: str
    start: int
    end: int
    is_leading: bool
    """Whether it opens a line of text, and so names what follows it."""


def find_references(text: str) -> list[Reference]:
    """Returns the references of a text, in order."""
    if not _DIGIT.search(text):
        return []
    references = []
    for match in REFERENCE.finditer(text):
        start, end = match.span()
        line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", end)
        is_leading = not _LETTER.search(text, line_start, start) and bool(
            _LETTER.search(text, end, len(text) if line_end < 0 else line_end)
        )
        references.append(Reference(match[match.lastindex or 0], start, end, is_leading))
    return references
