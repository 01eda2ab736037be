"""Reads the keys that only a record of Sanskrit has: `segmented`, `compounds` and `parse`."""

import re
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.structures import label_records
from nested_structs.structures.brackets import parse_brackets, parse_hyphenated
from nested_structs.structures.document import Document
from nested_structs.structures.fields import are_pairs, field, is_list_of, take
from nested_structs.structures.mentions import text_document
from nested_structs.structures.sanskrit_words import NOT_SANSKRIT
from nested_structs.text.sanskrit.scripts import script_name
from nested_structs.text.tokens import align

_COMPONENT = re.compile(r"[^\s-]+")
_LABEL = re.compile(r">\w")


def sanskrit_document(
    rest: dict[str, Any],
    text: str | None,
    tokens: list[str] | None,
    location: Location | None,
    has_entities: bool,
) -> Document | None:
    """The record's document, if it has one of those keys. They are taken out of `rest`."""
    segmented = None if has_entities else take(rest, "segmented", lambda v: isinstance(v, str))
    words = text if segmented is None else segmented
    compounds = rest.pop("compounds", None)
    script = _get_script(rest)
    if words is None and tokens is None:
        parse = take(rest, "parse", lambda value: isinstance(value, str) and value[:1] != "(")
    else:
        parse = take(rest, "parse", lambda value: _is_parse(value, words, tokens))

    if compounds is None and parse is not None:
        document = _read_parse(
            parse, words, tokens if segmented is None else None, location, script
        )
    elif segmented is not None:
        document = parse_hyphenated(segmented, location, script)
        document.compounds = None
    elif compounds is None or (tokens is None and text is None):
        return None
    elif tokens is not None:
        document = Document(tokens, text, None if text is None else align(tokens, text))
    else:
        places = [word.span() for word in _COMPONENT.finditer(text or "")]
        document = text_document(text or "", offsets=places)

    document.location = location
    if segmented is not None:
        _place_segments(document, rest, text, tokens)
        if compounds and tokens not in (None, document.tokens):
            raise InputError(
                '"segmented" has changed; to parse it anew, remove "compounds" and "parse"'
            )
    if compounds is not None:
        records = field({"compounds": compounds}, "compounds", list)
        document.compounds = label_records.compounds(records, len(document.tokens))
    if parse is not None:
        document.details["parse"] = parse
    foreign = take(rest, NOT_SANSKRIT, lambda value: _are_passages(value, len(tokens or ())))
    if foreign and tokens == document.tokens:
        document.details[NOT_SANSKRIT] = foreign
    return document


def _get_script(record: dict[str, Any]) -> str | None:
    """Returns the record's script if it is a known one. A model refuses any other."""
    try:
        return script_name(record["script"]) if record.get("script") else None
    except InputError:
        return None


def _are_passages(value: Any, size: int) -> bool:
    if not is_list_of(value, dict):
        return False
    ranges = [[passage.get("start"), passage.get("end")] for passage in value]
    return are_pairs(ranges) and all(0 <= start < end <= size for start, end in ranges)


def _is_parse(value: Any, text: str | None, tokens: list[str] | None) -> bool:
    """One such as `done` or `(S (NP ...` is the user's own."""
    if not isinstance(value, str) or value == text:
        return value is not None and value == text
    if _LABEL.search(value):
        return "-" in value or not value.isascii()
    return _COMPONENT.findall(value) == (tokens if text is None else _COMPONENT.findall(text))


def _read_parse(
    parse: str,
    text: str | None,
    tokens: list[str] | None,
    location: Location | None,
    script: str | None,
) -> Document:
    document = parse_brackets(parse, location, script=script)
    if tokens is not None and tokens != document.tokens:
        raise InputError('"parse" and "tokens" have different words')
    if text is not None and text != document.text:
        if _COMPONENT.findall(text) != _COMPONENT.findall(" ".join(document.tokens)):
            raise InputError('"parse" and "text" have different words')
        document.text, document.offsets = text, align(document.tokens, text)
    return document


def _place_segments(
    document: Document, rest: dict[str, Any], text: str | None, tokens: list[str] | None
) -> None:
    """Makes a document of the segmented text one of the printed `text`."""
    offsets = take(rest, "offsets", are_pairs)
    words = take(rest, "words", lambda value: offsets is not None and is_list_of(value, dict))
    document.segmented = document.text
    if text is None:
        return
    document.text, document.offsets = text, None
    # Where someone has corrected the segments, their old places and readings no longer hold.
    if offsets is not None and tokens == document.tokens:
        if len(offsets) != len(tokens) or not all(0 <= a <= b <= len(text) for a, b in offsets):
            raise InputError('"offsets" needs a [start, end] within "text" for each token')
        document.offsets = [(start, end) for start, end in offsets]
        document.details |= {} if words is None else {"words": words}
