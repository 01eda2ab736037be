"""Streams the records of an XML file, each parsed alone, so that damage to one spares the others.

An XML parser cannot resume after an error, and its recovery mode changes the text silently. So
records are first found by their tags. The parser never sees a DTD, and loads no entity.
"""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from nested_structs.errors import InputError, Location
from nested_structs.files import CHUNK, MAX_RECORD_CHARACTERS
from nested_structs.formats.source import Source
from nested_structs.text.markup import named_characters

NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""The characters that no XML file can hold."""

_PROLOGUE = re.compile(
    r"(?:[\s\ufeff]+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+", re.DOTALL
)
_OPENING_TAG = re.compile(r"<([\w:.-]+)[\s/>]")
_ENCODING = re.compile(rb"""<\?xml[^<>]*encoding=["']([A-Za-z][\w.-]*)""")
_NAMESPACE = re.compile(rb"""\s(xmlns(?::[\w.-]+)?)\s*=\s*("[^"<&\n]*"|'[^'<&\n]*')""")
# The DTDs of PubMed and JATS declare these prefixes, so files need not.
_USUAL_NAMESPACES = {
    b"xmlns:mml": b'"http://www.w3.org/1998/Math/MathML"',
    b"xmlns:xlink": b'"http://www.w3.org/1999/xlink"',
}
# Tags mean nothing in a comment or in CDATA. Each is closed if this finds its `>` first.
_LITERAL_ENDS = {
    b"<!--": re.compile(rb"--.", re.S),
    b"<![CDATA[": re.compile(rb"\]\]>|<!\[CDATA\["),
}
_LONGEST_TAG = 200
_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z][\w.-]{0,40});")
_ENTITY_OR_CDATA = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|" + _ENTITY.pattern, re.DOTALL)
_IDENTIFIER = re.compile(rb"<(?:PMID|id|article-id)(?:\s[^<>]*)?>\s*([\w./-]{1,60})\s*<")
_UNKNOWN_ENTITY = re.compile(r"Entity '(.*)' not defined")
_CUT_SHORT = "Premature end of data, before </{}>"
_PARSER_DETAILS = re.compile(r",? (use XML_PARSE_HUGE.*|line \d+(, column \d+$)?)", re.DOTALL)


def root_tag(source: Source) -> str | None:
    """Returns the name of the file's first element, if it begins as XML does."""
    match = _OPENING_TAG.match(_strip_prologue(source.head))
    return match[1] if match else None


def read_elements(source: Source, *tags: str) -> Iterator[Any]:
    """Yields each outermost lxml element with one of `tags`, and raises at the first damage."""
    for element in read_elements_or_errors(source, *tags, nested=True):
        if isinstance(element, InputError):
            raise element
        yield element


def read_elements_or_errors(source: Source, *tags: str, nested: bool = False) -> Iterator[Any]:
    """Yields each lxml element with one of `tags`, or an `InputError` in a damaged one's place.

    The file may be several XML documents, one after another. Comments are left out, and named
    characters such as `&ndash;` are decoded.

    # Parameters

    tags : `str`
        The names of the records. `{*}` before a name allows any namespace prefix.
    nested : `bool`
        Whether a record may hold those with other tags. Otherwise such a tag ends it.
    """
    try:
        yield from _RecordReader(source, tags, nested).read()
    except InputError as error:  # Nothing after it can be read.
        yield InputError(error.message, error.location or Location(source.name))


def location_of(element: Any, source: Source) -> Location:
    """Returns the place of an element that was read here."""
    first_line = int(element.getroottree().getroot().get("line"))
    return Location(source.name, first_line + (element.sourceline or 1) - 1)


def _strip_prologue(text: str) -> str:
    return _PROLOGUE.sub("", text, count=1)


class _Segment(NamedTuple):
    """The bytes up to the next tag that matters. The last segment of a file has no such tag."""

    before: bytes
    tag: bytes = b""
    name: bytes = b""


def _split_at_tags(chunks: Iterable[bytes], names: bytes) -> Iterator[_Segment]:
    """Splits a stream at the `<name` and `</name>` that match `names`, outside comments."""
    pattern = re.compile(rb"<(?:!--|!\[CDATA\[|/(%b)\s*>|(%b)(?=[\s/>]))" % (names, names))
    chunks, buffer = iter(chunks), bytearray()

    def find(pattern: re.Pattern[bytes], position: int) -> re.Match[bytes] | None:
        while not (match := pattern.search(buffer, position)):
            position = max(position, len(buffer) - _LONGEST_TAG)
            if len(buffer) > MAX_RECORD_CHARACTERS or not (chunk := next(chunks, b"")):
                return None
            buffer.extend(chunk)
        return match

    position = 0
    while match := find(pattern, position):
        tag, position = bytes(match[0]), match.end()
        if tag in _LITERAL_ENDS:
            end = find(_LITERAL_ENDS[tag], position)
            if end and end[0].endswith(b">"):
                position = end.end()
        else:
            yield _Segment(bytes(buffer[: match.start()]), tag, bytes(match[1] or match[2]))
            del buffer[:position]
            position = 0
    if len(buffer) > MAX_RECORD_CHARACTERS:
        raise InputError(f"a record is longer than the limit of {MAX_RECORD_CHARACTERS:,} bytes")
    yield _Segment(bytes(buffer))


class _RecordReader:
    """Follows the tags of the records and of the root, and what is declared between them."""

    def __init__(self, source: Source, tags: Sequence[str], nested: bool) -> None:
        from lxml import etree

        self._source, self._nested = source, nested
        self._parser = etree.XMLParser(
            remove_comments=True,
            remove_pis=True,
            resolve_entities=False,
            no_network=True,
            collect_ids=False,
        )
        names = "|".join(re.escape(tag).replace(r"\{\*\}", r"(?:\w{1,20}:)?") for tag in tags)
        root = root_tag(source) or ""
        self._root = b"" if re.fullmatch(names, root) else root.encode()
        self._names = b"|".join(filter(None, (names.encode(), re.escape(self._root))))
        self._namespaces = dict(_USUAL_NAMESPACES)
        self._encoding = b"UTF-8"
        self._in_root = False
        self._line = 1

    def read(self) -> Iterator[Any]:
        record: list[bytes] = []
        record_name, record_line = b"", 1
        for before, tag, name in _split_at_tags(self._read_chunks(), self._names):
            is_closing, was_in_record = tag.startswith(b"</"), bool(record)
            if not record and is_closing and name != self._root:
                # What a record without its opening tag declares is not for the later ones.
                yield from self._read_gap(before.partition(b"<")[0])
            elif not record:
                yield from self._read_gap(before)
            self._line += before.count(b"\n")
            if record:
                record.append(before)
                if self._nested and name not in (record_name, self._root, b""):
                    record.append(tag)
                elif is_closing and name == record_name:
                    yield self._parse(b"".join((*record, tag)), record_name, record_line)
                    record, name = [], b""
                else:  # It is an empty element, or lacks its end.
                    yield self._parse(b"".join(record), record_name, record_line)
                    record = []
            if not tag or name == self._root != b"":
                if self._in_root and not is_closing and not was_in_record:
                    yield self._error(_CUT_SHORT.format(self._root.decode()))
                self._in_root = not is_closing
            elif name and not record and not is_closing:
                record, record_name, record_line = [tag], name, self._line
            elif name and not was_in_record:
                yield self._error(f"</{name.decode()}> has no opening tag")
            self._line += tag.count(b"\n")

    def _read_chunks(self) -> Iterator[bytes]:
        """Yields the file in an encoding in which tags are ASCII."""
        stream: Any = self._source.bytes()
        chunks = iter(partial(stream.read1, CHUNK), b"")
        if self._source.head_bytes.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return codecs.iterencode(codecs.iterdecode(chunks, "utf-16"), "utf-8")
        return chunks

    def _read_gap(self, gap: bytes) -> Iterator[InputError]:
        """Notes what is declared between records, and reports text that is outside the root."""
        if gap.isspace():
            return
        self._namespaces.update(_NAMESPACE.findall(gap))
        if declared := _ENCODING.search(gap):
            is_unicode = declared[1].upper().startswith(b"UTF")
            self._encoding = b"UTF-8" if is_unicode else declared[1]
        if self._in_root and re.match(rb"[^<>]*/>", gap):  # The root is an empty element.
            self._in_root = False
        elif not self._in_root and (stray := _strip_prologue(gap.decode(errors="replace"))):
            lines_above = gap.count(b"\n") - stray.count("\n")
            yield self._error(f"{stray.strip()[:60]!r} is outside the root element", lines_above)

    def _parse(self, record: bytes, name: bytes, line: int) -> Any:
        """Returns a record's element, within a wrapper that holds its line; or else an error."""
        from lxml import etree

        if _ENTITY.search(record):
            record = _ENTITY_OR_CDATA.sub(_decode_entity, record)
        namespaces = b" ".join(map(b"=".join, self._namespaces.items()))
        opening = b'<?xml version="1.0" encoding="%b"?><record line="%d" ' % (self._encoding, line)
        wrapped = b"%b%b>%b</record>" % (opening, namespaces, record)
        try:
            return etree.fromstring(wrapped, self._parser)[0]
        except etree.XMLSyntaxError as error:
            cause = _PARSER_DETAILS.sub("", error.msg).strip()
            own_line, column = error.position
            if own_line <= 1 or _UNKNOWN_ENTITY.match(cause):
                column = None  # The parser has counted the wrapper, or gone past the entity.
            place = Location(self._source.name, line + max(own_line - 1, 0), column)
            return InputError(_describe_damage(record, name, cause), place)

    def _error(self, cause: str, lines_below: int = 0) -> InputError:
        place = Location(self._source.name, self._line + lines_below)
        return InputError(f"this is not well-formed XML: {cause}", place)


def _describe_damage(record: bytes, name: bytes, cause: str) -> str:
    """Returns the message for a record that the parser refused, with its PMID or other id."""
    identifier = _IDENTIFIER.search(record)
    subject = f"<{name.decode()}> {identifier[1].decode()}" if identifier else "this record"
    if entity := _UNKNOWN_ENTITY.match(cause):
        return f"XML entities are never fetched or expanded: write out &{entity[1]}; in {subject}"
    if not re.search(rb"</%b\s*>\Z" % re.escape(name), record):
        cause = _CUT_SHORT.format(name.decode())
    return f"{subject} is not well-formed XML: {cause}"


def _decode_entity(match: re.Match[bytes]) -> bytes:
    """Returns a named character as references by number, which need no DTD."""
    characters = match[1] and named_characters().get(match[1].decode())
    return b"".join(b"&#%d;" % ord(letter) for letter in characters) if characters else match[0]
