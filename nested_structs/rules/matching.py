"""Finds the tokens that rules match: all names in one pass, and each regular expression alone."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import ahocorasick
import regex

from nested_structs.errors import InputError, Location
from nested_structs.rules.table import Rule
from nested_structs.text.markup import INLINE_TAG_NAMES
from nested_structs.text.tokens import Offsets, tokenize

SECONDS_FOR_A_TEXT = 1.0
"""How long one regular expression may take, for a text and for each further 100,000 characters."""

_SECONDS_PER_CHARACTER = SECONDS_FOR_A_TEXT / 100_000
_TAG = re.compile(rf"</?(?:jats:)?(?:{INLINE_TAG_NAMES})\b[^<>]*>", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_PLAIN_MARKS = str.maketrans(
    {**dict.fromkeys("‐‒–—−", "-"), **dict.fromkeys("‘’′", "'"), "\u00ad": None}
)
# With this on both sides, `IL-1|IL-12` goes on to its second branch where the first ends too soon.
_NOT_WITHIN_A_WORD = r"(?!(?<=[\p{Lu}\p{Ll}\p{Nd}])[\p{Lu}\p{Ll}\p{Nd}])"


class Match(NamedTuple):
    """The tokens `[start, end)` that a rule matches."""

    start: int
    end: int
    rule: Rule
    has_its_case: bool
    """Whether the text has the very capitals of the rule's pattern."""


class NameMatcher:
    """Matches plain patterns with an Aho-Corasick automaton, in time that ignores their number.

    A name and a text are both spelled with a space around each word and mark, so that only whole
    words can match, and `IL-2` is found in `IL - 2`.
    """

    def __init__(self, rules: Iterable[Rule]) -> None:
        names: dict[str, list[tuple[str, Rule]]] = {}
        for rule in rules:
            spelling = _spell(rule.pattern)
            if not spelling:
                raise InputError(f"the pattern {rule.pattern!r} has nothing visible", rule.location)
            names.setdefault(f" {spelling.casefold()} ", []).append((spelling, rule))
        self._automaton = ahocorasick.Automaton()
        for key, alike in names.items():
            self._automaton.add_word(key, (len(key), alike))
        self._automaton.make_automaton()

    def find(self, text: str, offsets: Offsets) -> Iterator[Match]:
        """Yields every match, nested ones too, among the tokens of `text` at `offsets`."""
        if not self._automaton:
            return
        words = [_spell(text[start:end]) for start, end in offsets]
        keys = [word.casefold() for word in words]
        spaces = accumulate((len(key) + 1 for key in keys), initial=0)
        token_after = {space: token for token, space in enumerate(spaces)}
        for last, (size, alike) in self._automaton.iter(f" {' '.join(keys)} "):
            start, end = token_after.get(last + 1 - size), token_after.get(last)
            if start is None or end is None:  # It is only a part of a token that the user gave.
                continue
            if _BLANK_LINE.search(text, offsets[start][0], offsets[end - 1][1]):
                continue
            found = " ".join(words[start:end])
            for spelling, rule in alike:
                if found == spelling or not rule.is_case_sensitive:
                    yield Match(start, end, rule, found == spelling)


def _spell(name: str) -> str:
    """Returns words and marks with a space between them, less what only typography decides."""
    if name.isascii() and (name.isalnum() or len(name) == 1):
        return name
    if not name.isascii() or "<" in name or "&" in name:
        name = unicodedata.normalize("NFKC", html.unescape(_TAG.sub("", name)))
        name = name.translate(_PLAIN_MARKS)
    return " ".join([name[start:end] for start, end in tokenize(name)])


class RegexMatcher:
    """Matches regular expressions, each with a limit on its time."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._patterns = [(_compile(rule), rule) for rule in rules]

    def find(self, text: str, offsets: Offsets, location: Location | None) -> Iterator[Match]:
        """Yields the matches that start and end where tokens of `text` do.

        `location` is the place of the text, for the error that ends a runaway search.
        """
        if not self._patterns:
            return
        starts = {start: token for token, (start, _) in reversed(list(enumerate(offsets)))}
        ends = {end: token for token, (_, end) in enumerate(offsets, 1)}
        seconds = SECONDS_FOR_A_TEXT + len(text) * _SECONDS_PER_CHARACTER
        for pattern, rule in self._patterns:
            try:
                matches = list(pattern.finditer(text, timeout=seconds))
            except (TimeoutError, MemoryError):
                raise _explain_runaway(rule, seconds, location) from None
            for match in matches:
                first = match.end() - len(match[0].lstrip())
                last = match.start() + len(match[0].rstrip())
                if first < last and first in starts and last in ends:
                    yield Match(starts[first], ends[last], rule, rule.is_case_sensitive)


def _compile(rule: Rule) -> "regex.Pattern[str]":
    flags = 0 if rule.is_case_sensitive else regex.IGNORECASE
    try:
        is_verbose = regex.compile(rule.pattern).flags & regex.VERBOSE
        body = f"{rule.pattern}\n" if is_verbose else rule.pattern  # It may end in a comment.
        return regex.compile(f"{_NOT_WITHIN_A_WORD}(?:{body}){_NOT_WITHIN_A_WORD}", flags)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        message = f"{rule.pattern[:60]!r} is no regular expression: {error}"
        raise InputError(message, rule.location) from None


def _explain_runaway(rule: Rule, seconds: float, text: Location | None) -> InputError:
    return InputError(
        f"the regular expression {rule.pattern[:60]!r} was stopped after {seconds:.0f} s on "
        f"{f'the text of {text}' if text else 'one text'}. A repeat within a repeat, as in "
        r"(\w+\s?)+, can take for ever; rewrite it so that each character can match in one way",
        rule.location,
    )
