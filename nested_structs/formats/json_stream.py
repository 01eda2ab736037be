"""Streams the records of JSON Lines, a JSON array or a run of objects, for every JSON format."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.files import CHUNK, MAX_RECORD_CHARACTERS, InputFile, check_text, decode_head
from nested_structs.formats.source import Source
from nested_structs.structures import Document, Notice, fields
from nested_structs.structures.fields import field, optional
from nested_structs.structures.mentions import Mention
from nested_structs.text.tokens import Offsets

MAX_DEPTH = 100

_JSON_START = re.compile(
    r"""
    \s* (?:\[\s*)? \{ \s* (?: ["'][^"'\n]*["'] \s* : | \} \s*? (?:[\n,\]]|\Z) )  # an object
    | \s* (?:\[\s*){1,2} " (?:[^"\\]|\\.)* " \s* , \s* \{  # [text, {...}]
    | \s* \[ \s* \] \s* \Z
    """,
    re.VERBOSE,
)
_ARRAY = re.compile(r"\s*\[\s*[\[{\]]")
_PRETTY_PRINTED = re.compile(r"\s*(?=\S)[^\n]*[{\[,][ \t]*\n(?!\{)")
_NEXT_VALUE = re.compile(r"[^\s\ufeff,]")
_SAMPLE_LINES = 20
_LONGEST_LITERAL = len(r"\ud83d\ude00")
# Python writes NaN and Infinity, which are not JSON, and must not pass through to our output.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_DEPTH} levels"


def looks_like_json(head: str) -> bool:
    """Whether a file begins as JSON records do, or at least half of its first lines are such."""
    if _JSON_START.match(head) or head.lstrip().startswith("[" * MAX_DEPTH):
        return True
    lines = [line for line in head.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    return 2 * sum(line.startswith('{"') for line in lines) >= len(lines) > 1


def peek_values(file: InputFile, head: bytes, count: int) -> list[Any]:
    """Returns up to `count` sound records from `head`, or from as much more as the first takes."""
    start = text = decode_head(head)
    while True:
        items = islice(read_values(InputFile(io.BytesIO(text.encode()), file.name), start), count)
        values = [item[0] for item in items if not isinstance(item, InputError)]
        size = len(head)
        if values or len(text) > MAX_RECORD_CHARACTERS:
            return values
        if len(head := file.peek(min(10 * size, size + MAX_RECORD_CHARACTERS))) == size:
            return values
        text = decode_head(head)


def read_values(file: InputFile, head: str) -> Iterator[tuple[Any, Location] | InputError]:
    """Yields each record with its place. Only in JSON Lines does reading go on after an error."""
    is_array = bool(_ARRAY.match(head))
    try:
        if is_array or _PRETTY_PRINTED.match(head):
            yield from _read_multiline(file, is_array)
        else:
            yield from _read_lines(file)
    except InputError as error:
        yield error


def _read_lines(file: InputFile) -> Iterator[tuple[Any, Location] | InputError]:
    for line, location in file.lines(checked=False):
        try:
            check_text(line, location)
            if line.strip():
                value = _DECODER.decode(line)
                check_depth(value, line, location)
                yield value, location
        except InputError as error:
            yield error
        except (ValueError, RecursionError) as error:
            yield _explain(error, Location(file.name, location.line, getattr(error, "colno", None)))


def _read_multiline(file: InputFile, is_array: bool) -> Iterator[tuple[Any, Location]]:
    """Yields values that spread over lines, or share one, decoded from a window on the file."""
    stream, window, position, line, is_open = file.text_stream(), "", 0, 1, False
    while True:
        start = match.start() if (match := _NEXT_VALUE.search(window, position)) else len(window)
        line += window.count("\n", position, start)
        position, location = start, Location(file.name, line)
        if is_array and window.startswith("]" if is_open else "[", start):
            position, is_open = start + 1, not is_open  # `cat` leaves several arrays in a row.
            continue
        try:
            value, end = _DECODER.raw_decode(window, start)
        except json.JSONDecodeError as error:
            is_partial = "Unterminated" in error.msg or len(window) - error.pos <= _LONGEST_LITERAL
            if is_partial and (more := stream.read(max(CHUNK, len(window) - start))):
                check_text(window[start:], location)
                window, position = window[start:] + more, 0
                continue
            if match:
                line += window.count("\n", start, error.pos)
                raise _explain(error, Location(file.name, line)) from None
            if is_open:
                raise InputError("not valid JSON: the file is truncated", location) from None
            return
        except (ValueError, RecursionError) as error:
            raise _explain(error, location) from None
        written = window[start:end]
        check_text(written, location)
        check_depth(value, written, location)
        yield value, location
        line, position = line + window.count("\n", start, end), end


def _explain(error: Exception, location: Location) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(TOO_DEEP, location)
    cause = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else error
    return InputError(f"not valid JSON: {cause}", location)


def check_depth(value: Any, written: str, location: Location | None) -> None:
    """Refuses a value that is nested too deeply. `written` is the value as JSON."""
    if isinstance(value, (dict, list)) and written.count("[") + written.count("{") > MAX_DEPTH:
        level = [value]
        for _ in range(MAX_DEPTH):
            children = chain(*(node.values() if isinstance(node, dict) else node for node in level))
            level = [child for child in children if isinstance(child, (dict, list))]
        if level:
            raise InputError(TOO_DEEP, location)


def any_record(source: Source, fits: Callable[[dict[str, Any]], bool]) -> bool:
    """Whether one of the first records `fits`, and none has annotations in our own form."""
    records = [record for record in source.head_records if isinstance(record, dict)]
    return any(map(fits, records)) and not any(map(_is_ours, records))


def first_item(record: Any, key: str) -> Any:
    """Returns the first item of the list `record[key]`, or `None`."""
    value = record.get(key) if isinstance(record, dict) else None
    return value[0] if isinstance(value, list) and value else None


def has_keys(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def token_document(record: Any, key: str, location: Location, used: Iterable[str]) -> Document:
    """Returns a document of the tokens at `key`. The keys that are not `used` pass through."""
    document = Document(fields.strings(field(record, key, list), f'"{key}"'), location=location)
    document.doc_id = fields.identifier(record, "doc_id")
    document.pos = fields.pos(record, len(document.tokens))
    document.extra = fields.others(record, {key, *used})
    return document


def token_offsets(record: dict[str, Any], text: str) -> Offsets | None:
    """Returns the offsets of `tokens` that are objects with `start` and `end`, less white space."""
    tokens = optional(record, "tokens", list)
    if tokens is None:
        return None
    offsets = []
    previous = 0
    for token in tokens:
        start, end = field(token, "start", int), field(token, "end", int)
        if not previous <= start <= end <= len(text):
            raise InputError(f"the token [{start}, {end}) is out of order, or outside the text")
        previous = end
        if text[start:end].strip():
            offsets.append((start, end))
    return offsets


def read_quoted_mention(
    item: Any, start: str = "start", end: str = "end", used: Iterable[str] = ()
) -> tuple[Mention, str | None]:
    """Reads `[start, end, label]`, or an object with those keys, as a mention and its text."""
    if not isinstance(item, dict):
        first, last, label = fields.triple(item)
        return Mention([(first, last)], label), None
    pieces = [(field(item, start, int), field(item, end, int))]
    extra = fields.span_others(item, {start, end, "label", *used})
    mention = Mention(pieces, field(item, "label", str), fields.score(item), extra)
    return mention, optional(item, "text", str)


def note_unread(document: Document, what: str) -> None:
    """Adds a notice that a part of the record, such as its relations, is not read."""
    document.notices.append(Notice("ignored", f"not read: {what}", document.location))


def _is_ours(record: dict[str, Any]) -> bool:
    entity = first_item(record, "entities")
    is_placed = has_keys(entity, "start_char") or (has_keys(entity, "start") and "tokens" in record)
    return "compounds" in record or (is_placed and "type" in entity)
