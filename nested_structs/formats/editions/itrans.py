"""ITRANS source files (`.itx`), as sanskritdocuments.org has them: a record a line of the text."""

import re
from collections.abc import Iterator

from nested_structs.errors import InputError
from nested_structs.formats.editions.lines import name_verse_lines
from nested_structs.formats.json_stream import looks_like_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.structures import DocumentOrError
from nested_structs.structures.mentions import text_document

_SIGN = re.compile(
    r"^(?:\\(?:eng|itx)title\{|#indian\b|% Text title +:|.*,itrans\]\{)", re.MULTILINE
)
_BEGIN, _END = r"\begin{document}", r"\end{document}"
_NO_TEXT = re.compile(r"\s*(?:%|#(?!#)|\\(?:def|document|usepackage|(?:re)?newcommand))")
_VEDIC_NASAL = re.compile(r"\{\\m\+\}")
_HEADING = re.compile(r"\\(?:chapter|(?:sub)*section|centerline)\*?\{(.*)\}")
# Roman text between two ##, a comment, and TeX's commands. A backslash also marks accents.
_MARKUP = re.compile(r"##.*?##|##|(?<!\\)%.*|\\[A-Za-z]{2,}\*?(?:\[[^\]]*\]|\{[^{}]*\})*|\\\\")
_ESCAPE = re.compile(r"\\([-.,;:!?%])")


def _detect(source: Source) -> bool:
    if source.task == "entities" or looks_like_json(source.head):
        return False
    return source.suffix == ".itx" or bool(_SIGN.search(source.head))


def _read_lines(source: Source) -> Iterator[DocumentOrError]:
    is_text = _BEGIN not in source.head
    for record in source.parse_lines(text_document, keep_blank=True):
        if isinstance(record, InputError):
            yield record
            continue
        line = record.text or ""
        if _NO_TEXT.match(line):
            continue
        is_text = (is_text or _BEGIN in line) and not line.startswith(_END)
        line = _HEADING.sub(r"\1", _VEDIC_NASAL.sub("M", line))
        if is_text:
            text = _ESCAPE.sub(r"\1", _MARKUP.sub("", line)).strip()
            yield text_document(text, record.location, script="itrans" if text.isascii() else None)


def _read(source: Source) -> Iterator[DocumentOrError]:
    records = name_verse_lines(_read_lines(source))
    return (record for record in records if isinstance(record, InputError) or record.text)


register_format(
    Format(
        name="itx",
        description="ITRANS source, without its header and its TeX",
        detect=_detect,
        read=_read,
    )
)
