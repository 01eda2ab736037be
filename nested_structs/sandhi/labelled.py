"""Reads files of printed lines with their segments, and of hyphenated sentences, as SLP1."""

import re
from collections.abc import Iterator
from typing import Optional

from nested_structs.errors import InputError
from nested_structs.formats import read_documents
from nested_structs.structures import Document
from nested_structs.structures.brackets import parse_hyphenated
from nested_structs.structures.compounds import join_with_hyphens
from nested_structs.structures.sanskrit_words import choose_script, survey_schemes
from nested_structs.text.sanskrit.plain_iast import iast_to_slp1
from nested_structs.text.sanskrit.scripts import to_slp1
from nested_structs.text.sanskrit.sounds import LETTERS

_NO_LETTER = re.compile(f"[^{LETTERS}]")
_TIDY = re.compile(r"[^-+ ]+([-+ ][^-+ ]+)*")
_AVAGRAHA = re.compile("(?<=[eo])( ?)'")


def read_printed(path: str, script: Optional[str]) -> Iterator[tuple[str, str]]:
    """Yields the printed text and the segmented text of each record, in any format."""
    for record in _read_records(path, "sandhi", script):
        text, segmented, location = _get_printed(record), record.segmented, record.location
        if text is None or segmented is None:
            message = 'needs "text" and "segmented"; use `allennlp predict` for unlabelled text'
            raise InputError(message, location)
        # A corpus has hundreds of thousands of lines, so plain IAST is converted whole.
        is_iast = record.script == "iast" or not (record.script or text.isascii())
        pair = (_convert_iast(text), _convert_iast(segmented)) if is_iast else (None, None)
        if pair[0] is None or pair[1] is None or "+" in text:
            choose_script(record, script)
            printed, cut = (parse_hyphenated(t, location, record.script) for t in (text, segmented))
            pair = _convert_tokens(printed, record.script), _convert_tokens(cut, record.script)
        if not (pair[0] and pair[1]):
            raise InputError("has no Sanskrit word", location)
        yield pair[0], pair[1]


def read_hyphenated(path: str, script: Optional[str]) -> Iterator[str]:
    """Yields the sentences of a file of compounds, in any format."""
    for document in _read_records(path, "compounds", script):
        choose_script(document, script)
        yield _convert_tokens(document, document.script)


def _read_records(path: str, task: str, script: Optional[str]) -> Iterator[Document]:
    records = read_documents(path, task=task)
    return records if script else survey_schemes(records)


def _get_printed(document: Document) -> Optional[str]:
    """Returns the printed text. A record that has only `segmented` holds that as its text."""
    if document.text != document.segmented or document.offsets is None:
        return document.text
    if "words" in document.details:  # A segmenter placed these tokens in a text without sandhi.
        return document.text
    printed = document.extra.get("printed")
    return printed if isinstance(printed, str) else None


def _convert_iast(text: str) -> Optional[str]:
    letters = _AVAGRAHA.sub(r"\1a", iast_to_slp1(text) or "").replace("'", "")
    return letters if _TIDY.fullmatch(letters) else None


def _convert_tokens(document: Document, script: Optional[str]) -> str:
    forms = [_NO_LETTER.sub("", form) for form in to_slp1(document.tokens, script or "slp1")]
    return join_with_hyphens(forms, document)
