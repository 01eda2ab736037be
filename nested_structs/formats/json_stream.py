"""Stream the records of JSON Lines, of a JSON array, or of a run of pretty-printed values."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.files import (
    CHUNK,
    MAX_RECORD_CHARACTERS,
    TextFile,
    check_decoded,
    check_record_size,
)

MAX_DEPTH = 100

Record = tuple[Any, Location]

_JSON_START = re.compile(
    r"""
    \s* (?:\[\s*)? \{ \s* (?: ["'][^"'\n]*["'] \s* : | \} \s*? (?:[\n,\]]|\Z) )  # an object
    | \s* (?:\[\s*){1,2} " (?:[^"\\]|\\.)* " \s* , \s* \{  # [text, {...}]
    | \s* \[ \s* \] \s* \Z
    """,
    re.VERBOSE,
)
_ARRAY_OF_RECORDS = re.compile(r"\s*\[\s*[\[{\]]")
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_SAMPLE_LINES = 20
_DECODER = json.JSONDecoder()
_TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_DEPTH} levels"


def looks_like_json(head: str) -> bool:
    """Whether a file begins as JSON records do, or at least half of its first lines are such."""
    if _JSON_START.match(head) or head.lstrip().startswith("[" * MAX_DEPTH):
        return True
    lines = [line for line in head.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    return 2 * sum(line.startswith('{"') for line in lines) >= len(lines) > 1


def peek_records(file: TextFile, count: int) -> list[Any]:
    """Up to `count` sound records from the beginning of `file`, which stays unread."""
    size = CHUNK
    while looks_like_json(file.peek(CHUNK)):
        head = file.peek(size)
        items = islice(read_records(TextFile(io.StringIO(head), file.name)), count)
        records = [item[0] for item in items if not isinstance(item, InputError)]
        if records or len(head) < size or size > MAX_RECORD_CHARACTERS:
            return records
        size = min(size * 8, MAX_RECORD_CHARACTERS + 1)
    return []


def read_records(file: TextFile) -> Iterator[Record | InputError]:
    """Each record with its place. Only in JSON Lines does reading go on after an error."""
    head = file.peek(CHUNK)
    try:
        if _ARRAY_OF_RECORDS.match(head):
            yield from _Scanner(file).array()
        elif _is_pretty_printed(head):
            yield from _Scanner(file).values()
        else:
            yield from _read_lines(file)
    except InputError as error:
        yield error


def _is_pretty_printed(head: str) -> bool:
    first, _, rest = head.lstrip().partition("\n")
    return first.rstrip().endswith(("{", "[", ",")) and not rest.startswith("{")


def _read_lines(file: TextFile) -> Iterator[Record | InputError]:
    for line, location in file.unchecked_lines():
        if not line.strip():
            continue
        try:
            value = json.loads(line)
            _check(value, line, location)
        except InputError as error:
            yield error
        except (ValueError, RecursionError) as error:
            yield _explain(
                error, Location(location.path, location.line, getattr(error, "colno", None))
            )
        else:
            yield value, location


def _explain(error: Exception, location: Location) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(_TOO_DEEP, location)
    cause = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else error
    return InputError(f"not valid JSON: {cause}", location)


def _check(value: Any, written: str, location: Location) -> None:
    check_decoded(written, location)
    if written.count("[") + written.count("{") <= MAX_DEPTH:
        return
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    if level:
        raise InputError(_TOO_DEEP, location)


class _Scanner:
    """Decodes one value at a time from a window on the file."""

    def __init__(self, file: TextFile) -> None:
        self._name = file.name
        self._chunks = file.chunks()
        self._window = ""
        self._position = 0
        self._line = 1

    def values(self) -> Iterator[Record]:
        while self._next_character():
            yield self._value()

    def array(self) -> Iterator[Record]:
        while self._next_character():  # Arrays may follow one another, as `cat` leaves them.
            self._take("[")
            while self._next_character() != "]":
                yield self._value()
                if self._next_character() != "]":
                    self._take(",")
            self._take("]")

    def _take(self, mark: str) -> None:
        found = self._next_character()
        if found != mark:
            cause = f"expected {mark!r}, not {found!r}" if found else "the file is cut short"
            raise InputError(f"not valid JSON: {cause}", Location(self._name, self._line))
        self._position += 1

    def _next_character(self) -> str:
        """Pass white space, and give the character after it; none at the end of the file."""
        while not (match := _NOT_SPACE.search(self._window, self._position)):
            self._advance(len(self._window))
            if not self._widen():
                return ""
        self._advance(match.start())
        return match[0]

    def _value(self) -> Record:
        location = Location(self._name, self._line)
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._position)
            except json.JSONDecodeError as error:
                line = self._line + self._window.count("\n", self._position, error.pos)
                check_record_size(len(self._window) - self._position, location)
                if not (_may_be_unfinished(error) and self._widen()):
                    raise _explain(error, Location(self._name, line)) from None
            except (ValueError, RecursionError) as error:
                raise _explain(error, location) from None
            else:
                check_record_size(end - self._position, location)
                _check(value, self._window[self._position : end], location)
                self._advance(end)
                return value, location

    def _advance(self, position: int) -> None:
        self._line += self._window.count("\n", self._position, position)
        self._position = position

    def _widen(self) -> bool:
        """Double the unread part of the window, so that a long value takes linear time."""
        unread = self._window[self._position :]
        more = "".join(islice(self._chunks, len(unread) // CHUNK + 1))
        self._window, self._position = unread + more, 0
        return bool(more)


def _may_be_unfinished(error: json.JSONDecodeError) -> bool:
    longest_literal = len(r"\ud83d\ude00")
    return error.msg.startswith("Unterminated") or len(error.doc) - error.pos <= longest_literal
