"""Reads the text of an XML element, with its scripts and formulas spelled out."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import cache
from operator import methodcaller
from typing import Any

from nested_structs.text.markup import (
    END,
    POWER,
    REFERENCE,
    SUBSCRIPT,
    SUPERSCRIPT,
    decode_markup,
    decode_tex,
    spell_scripts,
)

_UNREAD = {"annotation", "annotation-xml", "alt-text", "long-desc", "object-id", "mphantom"}
_WRAPPERS = {
    "sup": (SUPERSCRIPT, END),
    "sub": (SUBSCRIPT, END),
    "inf": (SUBSCRIPT, END),
    "xref": (REFERENCE, END),
    **dict.fromkeys(("break", "br", "p", "label", "DispFormula", "disp-formula"), (" ", " ")),
}
_FORMULAS = ("inline-formula", "disp-formula", "alternatives")
_FORMS = ("math", "tex-math", "textual-form")
"""The ways in which a formula may give the same thing, best first."""

_MATH_TOKENS = {"mi", "mn", "mo", "mtext", "ms"}
_MATH_SCRIPTS = {
    "msub": SUBSCRIPT,
    "msup": POWER,
    "msubsup": SUBSCRIPT + POWER,
    "munder": SUBSCRIPT,
    "munderover": SUBSCRIPT + POWER,
}
_ACCENTS = {".": "\u0307", "·": "\u0307", "-": "\u0304", "^": "\u0302", "~": "\u0303"}
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
_SIMPLE_TERM = re.compile(rf"[\w.{POWER}{SUBSCRIPT}{END}]*")


def local_name(element: Any) -> str:
    """Returns an element's tag without its namespace."""
    return element.tag.rpartition("}")[2]


def text_at(element: Any, *paths: str, escaped: bool = False) -> str:
    """Returns the text at the first of `paths` that has any."""
    for path in paths:
        for match in _compile_path(path)(element):
            if text := text_of(match, escaped=escaped):
                return text
    return ""


@cache
def _compile_path(path: str) -> Callable[[Any], Iterable[Any]]:
    """XPath is much the faster, but has no wildcard for a namespace."""
    from lxml import etree

    return methodcaller("iterfind", path) if "{*}" in path else etree.XPath(path)


def text_of(element: Any, without: Collection[str] = (), escaped: bool = False) -> str:
    """Returns the text on one line, less that of the elements named in `without`.

    With `escaped`, tags and TeX that stand in the text itself are decoded too.
    """
    marked = _mark_up(element, without)
    return spell_scripts(decode_markup(marked) if escaped else marked)


def _mark_up(element: Any, without: Collection[str]) -> str:
    """Returns the text within an element, with its scripts marked for `spell_scripts`."""
    if not len(element):
        return element.text or ""
    is_formula = local_name(element) in _FORMULAS
    pieces, repeats = [element.text or ""], _find_repeats(element) if is_formula else ()
    for child in element:
        name = local_name(child)
        if name in without:
            pieces.append(" ")
        elif name == "math":
            pieces.append("" if child in repeats else _mark_up_math(child))
        elif name not in _UNREAD and child not in repeats:
            text = _mark_up(child, without)
            opening, closing = _WRAPPERS.get(name, ("", ""))
            pieces += opening, decode_tex(text) if name == "tex-math" else text, closing
        pieces.append(child.tail or "")
    text = "".join(pieces)
    return text.strip() if is_formula else text


def _find_repeats(element: Any) -> set[Any]:
    """Returns the children of a formula that give it again in another form."""
    forms = [child for child in element if local_name(child) in _FORMS]
    best = min(map(local_name, forms), key=_FORMS.index, default=None)
    return {child for child in forms if local_name(child) != best}


def _mark_up_math(element: Any) -> str:
    """Returns MathML as a line of text, with its scripts marked for `spell_scripts`."""
    name = local_name(element)
    if name in _MATH_TOKENS:
        text = _INVISIBLE_OPERATORS.sub("", "".join(element.itertext()))
        # White space is layout, except in text and where it is a space of some width.
        return unicodedata.normalize("NFKC", text if name == "mtext" else text.strip(" \t\r\n"))
    if name == "mspace":
        return " "
    children = [child for child in element if local_name(child) not in _UNREAD]
    parts = [_mark_up_math(child) for child in children]
    if not parts:
        return (element.text or "").strip()
    if name in _MATH_SCRIPTS:
        return parts[0] + _mark_scripts(_MATH_SCRIPTS[name], parts[1:])
    if name == "mmultiscripts":
        names = [*map(local_name, children), "mprescripts"]
        split, marks = names.index("mprescripts"), (SUBSCRIPT + POWER) * len(parts)
        before, after = parts[split + 1 :], parts[1:split]
        return _mark_scripts(marks, before) + parts[0] + _mark_scripts(marks, after)
    if name == "mover":
        return parts[0] + "".join(_ACCENTS.get(part, part).strip() for part in parts[1:])
    if name == "mfrac":
        return "/".join(map(_bracket_term, parts))
    if name == "msqrt":
        return "√" + _bracket_term("".join(parts))
    if name == "mroot":
        return f"{_bracket_term(parts[0])}^(1/{''.join(parts[1:])})"
    if name == "mfenced":
        separator = element.get("separators", ",").strip()[:1]
        return element.get("open", "(") + separator.join(parts) + element.get("close", ")")
    return (" " if name in ("mtable", "mtr") else "").join(parts)


def _mark_scripts(marks: str, scripts: list[str]) -> str:
    return "".join(mark + script + END for mark, script in zip(marks, scripts, strict=False))


def _bracket_term(term: str) -> str:
    return term if _SIMPLE_TERM.fullmatch(term) else f"({term})"
