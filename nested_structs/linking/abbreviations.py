"""The abbreviations that a document defines, and their long forms."""

import re
from collections.abc import Iterator, Sequence

from nested_structs.linking.keys import split_words
from nested_structs.structures import Document, Span
from nested_structs.text.abbreviations import find_definitions

_SHORT_FORM = re.compile(r"(?=.*[A-Z].*[A-Z\d]|.*[a-z\d][A-Z])\S{2,10}")
_CLOSERS = (")", "]", ";", ",")


def find_bracketed(document: Document, mentions: Sequence[Span]) -> Iterator[tuple[Span, Span]]:
    """Yields each mention with one of its type that follows it in brackets: `a (b)`."""
    tokens = document.tokens
    # Of the mentions with one end, the longest is kept.
    by_end = {(m.end, m.type): m for m in sorted(mentions, key=lambda span: span.size)}
    for inner in mentions:
        outer = by_end.get((inner.start - 1, inner.type))
        is_closed = inner.end < len(tokens) and tokens[inner.end] in _CLOSERS
        if outer and is_closed and tokens[inner.start - 1] in ("(", "["):
            yield outer, inner


class Abbreviations:
    """The long forms in one document.

    # Parameters

    document : any words of it may define an abbreviation.
    mentions : those that are to be linked. One in brackets may abbreviate the one before it.
    """

    def __init__(self, document: Document, mentions: Sequence[Span]) -> None:
        self._long_forms: dict[str, list[str]] = {}
        for pair in find_bracketed(document, mentions):
            short, long = sorted(map(document.mention_text, pair), key=len)
            if _may_abbreviate(short, long):
                self._add(short, long)
        if "(" in document.tokens:
            for long_form, short_form in find_definitions(document.tokens):
                self._add(document.surface(*short_form), document.surface(*long_form))

    def _add(self, short: str, long: str) -> None:
        forms = self._long_forms.setdefault(_make_key(short), [])
        if long not in forms:
            forms.append(long)

    def get_long_forms(self, name: str) -> Sequence[str]:
        """Returns what the name stands for, the likeliest wording first; or nothing."""
        return self._long_forms.get(_make_key(name), ()) if self._long_forms else ()

    def expand(self, name: str) -> str:
        """Spells out the abbreviations within a name, as in `familial AD`."""
        if not self._long_forms or name.islower():
            return name
        return re.sub(r"\w+", lambda word: (self.get_long_forms(word[0]) or [word[0]])[0], name)


def _make_key(short: str) -> str:
    key = short if short.isalnum() and short.isascii() else "".join(split_words(short))
    return key[:-1] if key.endswith("s") and not key[-2:-1].islower() else key


def _may_abbreviate(short: str, long: str) -> bool:
    """Whether the long form has the letters, in any order: `diabetes mellitus type 2 (T2DM)`."""
    if len(long) < 2 * len(short) or not _SHORT_FORM.fullmatch(short):
        return False
    letters = set(filter(str.isalpha, _make_key(short).lower()))
    return long[0].lower() in letters and letters <= set(long.lower())
