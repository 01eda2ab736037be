"""Detects what a file's offsets count, and converts them to code points.

Python counts code points, a browser UTF-16 units, and some tools UTF-8 bytes. Any of them may
count CRLF as one. Few files say which, so quotations decide, and else the edges of tokens.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from nested_structs.errors import InputError, Location
from nested_structs.files import read_text
from nested_structs.formats.source import Source
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention, check_surface, is_same_but_for_spaces
from nested_structs.text.tokens import tokenize

LOOKAHEAD = 1_000
"""How many further records are read before the unit of a doubtful one is decided."""
_DECISIVE_LEAD = 5

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_CRLF = re.compile("\r\n")
# What a text may have been like when it was annotated, if it has been saved in another way since.
_EARLIER_FORMS: dict[str, Callable[[str], str]] = {
    "CRLF line ends": lambda text: re.sub(r"\r?\n", "\r\n", text),
    "a byte order mark": lambda text: "\ufeff" + text,
}

Item = TypeVar("Item")
Parsed = TypeVar("Parsed")
Quoted = tuple[Mention, str | None]
"""A mention, and the words that its file says it has."""

CODE_POINTS, UTF16, BYTES = "code points", "UTF-16 units", "UTF-8 bytes"


class Unit(NamedTuple):
    """One way to count a text."""

    name: str = CODE_POINTS
    crlf_as_one: bool = False

    def __str__(self) -> str:
        return f"{self.name}, with CRLF as one" if self.crlf_as_one else self.name


PLAIN = Unit()
UNITS = [Unit(name, crlf) for name in (CODE_POINTS, UTF16, BYTES) for crlf in (False, True)]
"""Of units with as many votes, the first wins."""


class _Fit(NamedTuple):
    """How well mentions fit their text."""

    sound: int
    """The mentions that lie within it, and that quote it rightly if they quote it."""
    edges: int
    """The starts and ends that are those of tokens, or that a quotation confirms."""


class Units:
    """Decides the unit of one file's offsets. Each record that tells units apart has a vote.

    Only a record's own quotations and length overrule the vote.
    """

    def __init__(self) -> None:
        self._votes: Counter[Unit] = Counter()
        self.is_voting = True
        self.doubts = 0
        """How often a unit was chosen that later records could still outvote."""

    def recount(
        self,
        text: str,
        quoted: Sequence[Quoted],
        notices: list[Notice],
        location: Location | None,
        declared: str | None = None,
    ) -> list[Quoted]:
        """Returns the mentions counted in code points, and adds a notice if that moves any.

        Where a record has `declared` the name of its unit, only its line ends are in doubt.
        """
        if not quoted or (text.isascii() and "\r\n" not in text):
            return list(quoted)
        if self._is_clearly_plain(text, quoted):
            return list(quoted)
        readings = {unit: to_code_points(text, quoted, unit) for unit in UNITS}
        fits = {unit: _measure_fit(text, reading) for unit, reading in readings.items()}
        if self.is_voting:
            self._vote(fits, quoted)
        # Bytes shift every offset of some languages, and so fit a faulty record by chance.
        units = [unit for unit in UNITS if unit.name != BYTES or self._votes[unit]]
        if declared:
            units = [unit for unit in UNITS if unit.name == declared]
        chosen = max(units, key=lambda unit: (fits[unit].sound, self._votes[unit]))
        self.doubts += any(
            fits[rival].sound == fits[chosen].sound
            and self._votes[chosen] - self._votes[rival] < _DECISIVE_LEAD
            and readings[rival] != readings[chosen]
            for rival in UNITS
        )
        # An annotator's tool may count line ends in one way, and its imported spans in the other.
        twin = Unit(chosen.name, not chosen.crlf_as_one)
        recounted = [
            other if not _is_exact(text, *own) and _is_exact(text, *other) else own
            for own, other in zip(readings[chosen], readings[twin], strict=True)
        ]
        if recounted != readings[Unit(declared or CODE_POINTS)]:
            used = twin if chosen == PLAIN else chosen
            notices.append(Notice("mended", f"offsets are read as {used}", location))
        return recounted

    def in_characters(
        self, text: str, quoted: Sequence[Quoted], notices: list[Notice], location: Location | None
    ) -> list[Mention]:
        """Recounts the mentions, and then refuses any that does not match its quotation."""
        quoted = self.recount(text, quoted, notices, location)
        for mention, quotation in quoted:
            check_surface(text, mention, quotation)
        return [mention for mention, _ in quoted]

    def _is_clearly_plain(self, text: str, quoted: Sequence[Quoted]) -> bool:
        """Settles the usual case quickly: only bytes would differ, and nothing speaks for them."""
        if "\r\n" in text or _TWO_UNITS.search(text):
            return False
        if max(UNITS, key=self._votes.__getitem__).name == BYTES:
            return False
        if _measure_fit(text, quoted) != _perfect_fit(quoted):
            return False
        end = max((end for mention, _ in quoted for _, end in mention.pieces), default=0)
        if self.is_voting and not text[:end].isascii():
            self._votes.update(unit for unit in UNITS if unit.name != BYTES)
        return True

    def _vote(self, fits: dict[Unit, _Fit], quoted: Sequence[Quoted]) -> None:
        has_quotations = any(quotation for _, quotation in quoted)
        if not has_quotations:
            perfect = _perfect_fit(quoted)
            fits = {unit: fit for unit, fit in fits.items() if unit.name != BYTES or fit == perfect}
        best = max(fits.values())
        if best != min(fits.values()) or len(fits) < len(UNITS):
            for unit, fit in fits.items():
                if fit == best:
                    self._votes[unit] += _DECISIVE_LEAD if has_quotations else 1


def read_annotated_text(
    path: Path, quoted: Sequence[Quoted]
) -> tuple[str, list[Mention], list[Notice]]:
    """Reads the text that another file annotates, and counts the mentions in its characters.

    The text is as it is; or, only if that makes every quotation right, as it once was.
    """
    text, location = read_text(path), Location(str(path))
    notices: list[Notice] = []
    try:
        return text, Units().in_characters(text, quoted, notices, location), notices
    except InputError:
        for form, restore in _EARLIER_FORMS.items():
            message = f"the text is read with {form}, as its annotations count them"
            earlier, notices = restore(text), [Notice("mended", message, location)]
            with suppress(InputError):
                return earlier, Units().in_characters(earlier, quoted, notices, location), notices
        raise


def read_with_units(
    items: Iterable[Item], parse: Callable[[Item, Units], Parsed]
) -> Iterator[Parsed]:
    """Yields `parse(item, units)` for each record of one file, in order.

    A record whose unit is in doubt waits for the votes of the next `LOOKAHEAD`, and is then parsed
    again. So `parse` must leave its item unchanged, and return its errors, not raise them.
    """
    units = Units()

    def attempt(item: Item) -> tuple[Item, Parsed, bool]:
        doubts = units.doubts
        return item, parse(item, units), units.doubts > doubts

    attempts = map(attempt, items)
    for item, parsed, is_doubtful in attempts:
        if not is_doubtful:
            yield parsed
            continue
        waiting: list[tuple[Item, Parsed, bool]] = [(item, parsed, is_doubtful)]
        failure = None
        try:
            waiting.extend(islice(attempts, LOOKAHEAD))
        except InputError as error:  # The records before a fault in the file still count.
            failure = error
        units.is_voting = False
        for item, parsed, is_doubtful in waiting:
            yield parse(item, units) if is_doubtful else parsed
        units.is_voting = True
        if failure:
            raise failure


def parse_json(
    source: Source, parse: Callable[..., Document | list[Document]]
) -> Iterator[Document | InputError]:
    """Does what `Source.parse_json` does, where `parse` also takes the file's `units`."""

    def parse_item(item: tuple[Any, Location] | InputError, units: Units) -> Sequence[Any]:
        if isinstance(item, InputError):
            return [item]
        try:
            parsed = parse(*item, units=units)
        except InputError as error:
            return [error if error.location else InputError(error.message, item[1])]
        return parsed if isinstance(parsed, list) else [parsed]

    for parsed in read_with_units(source.json_records(), parse_item):
        yield from parsed


def count_characters(
    document: Document, quoted: Sequence[Quoted], record: dict[str, Any], units: Units
) -> list[Mention]:
    """Returns the checked mentions of a spaCy or Prodigy record, counted in code points.

    A record that lists its tokens comes from spaCy itself, and so counts them already.
    """
    text = document.text or ""
    if record.get("tokens") is None:
        return units.in_characters(text, quoted, document.notices, document.location)
    for mention, quotation in quoted:
        check_surface(text, mention, quotation)
    return [mention for mention, _ in quoted]


def make_utf16_counter(text: str) -> Callable[[int], int]:
    """Returns a function from an offset in code points of `text` to one in UTF-16 units."""
    wide = [] if text.isascii() else [match.start() for match in _TWO_UNITS.finditer(text)]
    return lambda offset: offset + bisect_left(wide, offset)


def to_code_points(text: str, quoted: Sequence[Quoted], unit: Unit) -> list[Quoted]:
    """Returns mentions that count `unit` as mentions that count code points."""
    counted = text.replace("\r\n", "\n") if unit.crlf_as_one else text
    if len(counted) == len(text) and (unit.name == CODE_POINTS or text.isascii()):
        return list(quoted)
    edges = sorted({edge for mention, _ in quoted for piece in mention.pieces for edge in piece})
    places = edges
    if unit.name == UTF16:
        halves = [match.end() + n for n, match in enumerate(_TWO_UNITS.finditer(counted))]
        places = [edge - bisect_left(halves, edge) for edge in edges]
    elif unit.name == BYTES:
        places = list(_count_code_points(counted.encode(errors="surrogatepass"), edges))
    if unit.crlf_as_one:
        breaks = [match.start() - n for n, match in enumerate(_CRLF.finditer(text))]
        places = [place + bisect_left(breaks, place) for place in places]
    moved = dict(zip(edges, places, strict=True))
    return [
        (replace(mention, pieces=[(moved[a], moved[b]) for a, b in mention.pieces]), quotation)
        for mention, quotation in quoted
    ]


def _count_code_points(encoded: bytes, edges: list[int]) -> Iterator[int]:
    """Yields the code points before each sorted byte offset; -1 if it is not between two."""
    done = count = 0
    for edge in edges:
        is_inside = 0 <= edge < len(encoded) and encoded[edge] & 0xC0 == 0x80
        if is_inside or not 0 <= edge <= len(encoded):
            yield -1
        else:
            count += len(encoded[done:edge].decode(errors="surrogatepass"))
            done = edge
            yield count


def _perfect_fit(quoted: Sequence[Quoted]) -> _Fit:
    return _Fit(len(quoted), sum(2 * len(mention.pieces) for mention, _ in quoted))


def _measure_fit(text: str, quoted: Sequence[Quoted]) -> _Fit:
    sound = edges = 0
    for mention, quotation in quoted:
        if not all(0 <= start < end <= len(text) for start, end in mention.pieces):
            continue
        surface = _quote(text, mention)
        sound += not quotation or is_same_but_for_spaces(surface, quotation)
        if surface == quotation:
            edges += 2 * len(mention.pieces)
            continue
        for start, end in mention.pieces:
            edges += not text[start].isspace() and _is_edge(text[start - 1 : start + 1])
            edges += not text[end - 1].isspace() and _is_edge(text[end - 1 : end + 1])
    return _Fit(sound, edges)


def _quote(text: str, mention: Mention) -> str:
    return " ".join([text[start:end] for start, end in mention.pieces])


def _is_exact(text: str, mention: Mention, quotation: str | None) -> bool:
    return bool(quotation) and _quote(text, mention) == quotation


@lru_cache(maxsize=4096)
def _is_edge(pair: str) -> bool:
    """Returns whether a token starts or ends between two characters, or the text does."""
    return len(pair) < 2 or tokenize(pair) != [(0, 2)]
