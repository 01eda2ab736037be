"""GRETIL's plain text and HTML, old and new: a record a verse or paragraph, without the header."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from nested_structs.errors import InputError, Location
from nested_structs.formats.editions.lines import ends_verse
from nested_structs.formats.json_stream import looks_like_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import root_tag
from nested_structs.structures import Document
from nested_structs.structures.mentions import text_document
from nested_structs.structures.verses import PROSE, STANZA, UNIT, WORK
from nested_structs.text.sanskrit.references import find_references

NumberedLine = tuple[str, int]

_SIGN = re.compile(
    r"TEXT\s+FILE\s+IS\s+FOR\s+REFERENCE\s+PURPOSES|This\s+file\s+is\s+an?\s+[\w ]+transformation"
    r"|^#\s+Header\s*$|<h2>Header</h2>",
    re.MULTILINE,
)
_HTML = re.compile(r"<(?:html|body|br)\b", re.IGNORECASE)
_TEXT_HEADING = "# Text"
# The older files end their header with a notice, a table of the letters, and GRETIL's address.
_NOTICE = re.compile(
    r"FOR REFERENCE PURPOSES|TERMS OF USAGE|Text converted to|set to UTF-8|^\w underbar\b"
    r"|facilitate word search|gretil\.htm|gretdia[cs]\.pdf|goettingen\.de/"
)
_NOTICE_LINES = 200
_RULE = re.compile(r"[-_=*~ ]*")
_MOST_LINES = 200

_BLOCKS = {"p", "div", "hr", "table", "ul", "ol", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5"}
_EMPTY_TAGS = {"br", "hr", "meta", "link", "img"}
_UNREAD_TAGS = {"style", "script", "del", "sup"}
_UNREAD_CLASSES = {"app", "appnote", "note", "analysis", "pb", "lb", "surplus"}


def _detect(source: Source) -> bool:
    is_text = (root_tag(source) or "html").lower() == "html" and not looks_like_json(source.head)
    return is_text and "gretil" in source.head.lower() and bool(_SIGN.search(source.head))


class _HtmlLines(HTMLParser):
    """Collects the lines that a browser shows, without notes and the apparatus."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[NumberedLine] = []
        self._parts: list[str] = []
        self._line = 1
        self._unread: list[str] = []
        self._keeps_breaks = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unread:
            self._unread += [tag] * (tag == self._unread[0])
        elif tag in _UNREAD_TAGS or dict(attrs).get("class") in _UNREAD_CLASSES:
            self._unread += [tag] * (tag not in _EMPTY_TAGS)
        elif tag == "td":
            self._parts.append(" ")
        elif tag in ("br", "tr", "li"):
            self._end_line()
        elif tag in _BLOCKS:
            self._end_block()
            self._keeps_breaks |= tag == "pre"
            if tag == "h2":
                self._parts.append("# ")

    def handle_endtag(self, tag: str) -> None:
        if self._unread:
            if tag == self._unread[0]:
                self._unread.pop()
        elif tag in _BLOCKS or tag == "title":
            self._end_block()
            self._keeps_breaks &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if self._unread:
            return
        for below, part in enumerate(data.split("\n")):
            if below and self._keeps_breaks:
                self._end_line()
            if not any(map(str.strip, self._parts)):
                self._line = self.getpos()[0] + below
            self._parts.append(f" {part}" if below else part)

    def close(self) -> None:
        super().close()
        self._end_block()

    def _end_line(self) -> None:
        self.lines.append((" ".join("".join(self._parts).split()), self._line))
        self._parts = []

    def _end_block(self) -> None:
        self._end_line()
        self._end_line()


def _read_lines(source: Source) -> list[NumberedLine]:
    if not _HTML.search(source.head):
        return [(" ".join(line.split()), location.line or 0) for line, location in source.lines()]
    parser = _HtmlLines()
    parser.feed(source.text())
    parser.close()
    return parser.lines


def _count_header_lines(lines: list[str]) -> int:
    if _TEXT_HEADING in lines:
        return lines.index(_TEXT_HEADING) + 1
    first = next((n for n, line in enumerate(lines) if "FOR REFERENCE PURPOSES" in line), None)
    if first is None:
        return 0
    notice = range(first, min(first + _NOTICE_LINES, len(lines)))
    return max(number for number in notice if _NOTICE.search(lines[number])) + 1


def _group_lines(lines: list[NumberedLine]) -> Iterator[list[NumberedLine]]:
    """Yields the lines of each verse or paragraph."""
    group: list[NumberedLine] = []
    for line, number in lines:
        references = find_references(line)
        is_blank = _RULE.fullmatch(line) is not None
        is_opening = bool(references) and references[0].is_leading
        if group and (is_blank or is_opening or len(group) == _MOST_LINES):
            yield group
            group = []
        if not is_blank:
            group.append((line, number))
            if ends_verse(line) and not is_opening:
                yield group
                group = []
    if group:
        yield group


def _read(source: Source) -> Iterator[Document]:
    lines = _read_lines(source)
    header = _count_header_lines([line for line, _ in lines])
    title = next((line for line, _ in lines[:header] if line), "").removesuffix(" (GRETIL)")
    has_title = bool(title) and not title.startswith("#") and not _NOTICE.search(title)
    groups = list(_group_lines(lines[header:]))
    if not groups:
        raise InputError("there is no text after GRETIL's header", Location(source.name))
    for group in groups:
        text = "\n".join(line for line, _ in group)
        references = find_references(text)
        unit = STANZA if len(group) > 1 and ends_verse(group[-1][0]) else PROSE
        yield text_document(
            text,
            Location(source.name, group[0][1]),
            doc_id=references[0].name if references else None,
            extra=({WORK: title} if has_title else {}) | {UNIT: unit},
        )


register_format(
    Format(
        name="gretil",
        description="GRETIL's plain text and HTML: a record a verse or a paragraph",
        detect=_detect,
        read=_read,
    )
)
