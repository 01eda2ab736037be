"""Reads a record of Sanskrit as it is typed: its script, its words, and which are not Sanskrit."""

import logging
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, TypeVar

from nested_structs.errors import Location
from nested_structs.structures.brackets import parse_hyphenated
from nested_structs.structures.document import Compound, Document, Notice
from nested_structs.structures.fields import show
from nested_structs.text.sanskrit.detection import (
    SchemeVotes,
    detect_scheme,
    find_script,
    is_partly_ascii,
)
from nested_structs.text.sanskrit.languages import find_foreign
from nested_structs.text.sanskrit.scripts import (
    ASCII_SCRIPTS,
    SCRIPTS,
    script_name,
    script_of_letters,
)

logger = logging.getLogger(__name__)

Item = TypeVar("Item")

NOT_SANSKRIT = "not_sanskrit"
"""The key, and the kind of notice, of the passages that are left as they are."""
DETECTED_SCHEME = "scheme"
"""The kind of notice that names a detected scheme."""

_MOST_HELD_RECORDS = 2_000


def survey_schemes(records: Iterable[Item]) -> Iterator[Item]:
    """Passes records on, each with the `usual_scheme` of its file, or of all if they are in none.

    It reads ahead until the scheme is settled, but never past a `None`, which marks a pause.
    """
    votes = SchemeVotes()
    held: list[Any] = []
    file: str | None = None
    named: str | None = None

    def release() -> Iterator[Item]:
        nonlocal named
        scheme = votes.best
        if file and scheme != named and scheme in ASCII_SCRIPTS and votes.ascii_letters:
            logger.info("%s: %s", file, _describe_scheme(scheme))
            named = scheme
        for record in held:
            if _is_open(record):
                record.usual_scheme = scheme
            yield record
        held.clear()

    record: Any
    for record in records:
        if _is_open(record):
            if _get_file(record.location) != file:
                yield from release()
                votes, file, named = SchemeVotes(), _get_file(record.location), None
            if not votes.is_settled:
                votes.add(record.get_text())
        is_awaited = bool(held) or _is_open(record)
        held.append(record)
        if record is None or not is_awaited or votes.is_settled or len(held) >= _MOST_HELD_RECORDS:
            yield from release()
    yield from release()


def _is_open(record: object) -> bool:
    return isinstance(record, Document) and not (record.script or record.usual_scheme)


def _get_file(location: Location | None) -> str | None:
    return location.path if location and location.line else None


def _describe_scheme(scheme: str) -> str:
    return f'the text is read as {SCRIPTS[scheme]}. If it is in another scheme, name its "script".'


def read_words(document: Document, default_script: str | None = None) -> Document:
    """Returns a copy with the script and the words of its text, and the compounds of its hyphens.

    # Parameters

    document : a record whose text has no brackets.
    default_script : that of plain ASCII in a record that names none. Without it, it is detected.
    """
    text, location = document.get_text(), document.location
    declared = document.script and script_name(document.script, location)
    scheme = declared or default_script or detect_scheme(text, document.usual_scheme)
    words = parse_hyphenated(text, location, scheme)
    read = copy(document)  # `replace` would have a raw text tokenised, for nothing.
    read.text, read.tokens, read.offsets = text, words.tokens, words.offsets
    read.compounds, read.given_tokens = words.compounds, True
    read.details = dict(document.details)
    mark_foreign(read, find_foreign(text, words.offsets or [], scheme))
    _set_script(read, declared, scheme, is_detected=not default_script)
    return read


def choose_script(document: Document, default_script: str | None = None) -> None:
    """Sets the `script` of a record that has its tokens. See `read_words`."""
    declared = document.script and script_name(document.script, document.location)
    if declared and document.segmented is not None:  # It is that of the printed text.
        document.script = declared
        return
    scheme = declared or default_script or detect_scheme(document.get_text(), document.usual_scheme)
    _set_script(document, declared, scheme, is_detected=not default_script)


def _set_script(document: Document, declared: str | None, scheme: str, is_detected: bool) -> None:
    words = document.tokens
    if foreign := foreign_tokens(document):
        words = [word for number, word in enumerate(words) if number not in foreign]
    if declared:
        document.script = find_script(words, declared, document.location)
        return
    own = script_of_letters("".join(words), document.location)
    if own and not (scheme in ASCII_SCRIPTS and is_partly_ascii(words)):
        document.script = own
        return
    document.script = find_script(words, scheme, document.location)
    if is_detected and words and scheme in ASCII_SCRIPTS:
        notice = Notice(DETECTED_SCHEME, _describe_scheme(scheme), document.location)
        document.notices = [*document.notices, notice]


def mark_foreign(document: Document, tokens: Iterable[int]) -> None:
    """Sets which tokens, in order, are not Sanskrit, and takes them out of any compound."""
    document.details.pop(NOT_SANSKRIT, None)
    ranges: list[tuple[int, int]] = []
    for token in tokens:
        is_continued = bool(ranges) and ranges[-1][1] == token
        ranges.append((ranges.pop()[0] if is_continued else token, token + 1))
    if not ranges:
        return
    passages = [
        {"start": start, "end": end, "text": document.surface(start, end)} for start, end in ranges
    ]
    document.details[NOT_SANSKRIT] = passages
    message = f"{show(passages[0]['text'])} is not Sanskrit, and is left as it is."
    others = [notice for notice in document.notices if notice.kind != NOT_SANSKRIT]
    document.notices = [*others, Notice(NOT_SANSKRIT, message, document.location)]
    if document.compounds:
        document.compounds = _keep_sanskrit(document.compounds, document)


def foreign_tokens(document: Document) -> set[int]:
    """Returns the numbers of the tokens that are not Sanskrit."""
    passages = document.details.get(NOT_SANSKRIT, ())
    return {token for passage in passages for token in range(passage["start"], passage["end"])}


def find_compounds(document: Document) -> list[Compound]:
    """Returns the compounds that the hyphens of a record's `segmented` make."""
    found = parse_hyphenated(document.segmented or "", script=document.script).compounds
    return _keep_sanskrit(found or [], document)


def _keep_sanskrit(compounds: list[Compound], document: Document) -> list[Compound]:
    if not (foreign := foreign_tokens(document)):
        return compounds
    return [each for each in compounds if foreign.isdisjoint(range(each.start, each.end))]


class ForeignWarning:
    """Warns of the first passage of a run that is not Sanskrit."""

    def __init__(self) -> None:
        self._has_warned = False

    def check(self, documents: Iterable[Document]) -> None:
        """Warns, if it has not yet and one of these records has such a passage."""
        notices = (n for document in documents for n in document.notices if n.kind == NOT_SANSKRIT)
        if not self._has_warned and (notice := next(notices, None)):
            self._has_warned = True
            place = f"{notice.location}: " if notice.location else ""
            logger.warning(
                '%s%s Records list all such words under "%s".', place, notice.message, NOT_SANSKRIT
            )
