"""PubTator: lines `ID|t|title` and `ID|a|abstract`, then a line a mention.

Offsets count the title, one space and the abstract.
"""

import re
from collections.abc import Iterable, Iterator

from nested_structs.errors import InputError, Location
from nested_structs.files import Line
from nested_structs.formats.articles.records import NO_IDENTIFIER, QuotationChecker, make_article
from nested_structs.formats.offsets import Quoted, Units, read_with_units
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Notice, Span
from nested_structs.structures.mentions import Mention
from nested_structs.structures.sections import Passage, join_passages, sections_of
from nested_structs.text.sentences import split_sentences

_PASSAGE = re.compile(r"([^|\t]+)\|(\w+)\|(.*)", re.DOTALL)
_MENTION = re.compile(r"(\d{1,9})\t(\d{1,9})\t([^\t]*)\t([^\t]+)(?:\t([^\t]*)(?:\t(.*))?)?")
_RELATION = re.compile(r"[^\t\d][^\t]*\t[^\t]+\t[^\t]+(?:\t.*)?")
_OFFSET = re.compile(r"\s*-?[\d.]+(?:\t|\s+\d+\s|$)|\s*\t\d+\t")
_BREAK = re.compile(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]")
_SECTION_NAMES = {"t": "title", "a": "abstract"}
_FURTHER_COLUMN = "seventh_column"


def _detect(source: Source) -> bool:
    return bool(re.match(r"\s*[^\s|]+\|t\|", source.head))


def _read(source: Source) -> Iterator[Document | InputError]:
    checker = QuotationChecker()

    def parse(lines: list[Line], units: Units) -> Document | InputError:
        try:
            document, quoted = _parse_article(lines)
            quoted = units.recount(document.text or "", quoted, document.notices, document.location)
            return checker.set_mentions(document, quoted)
        except InputError as error:
            return error

    return read_with_units(_split_articles(source.lines()), parse)


def _split_articles(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Yields the lines from one title to the next: not every file has a blank line between."""
    group: list[Line] = []
    for line, location in lines:
        passage = _PASSAGE.match(line)
        if group and passage and (passage[2] == "t" or _get_id(line) != _get_id(group[0][0])):
            yield group
            group = []
        if line.strip():
            group.append((line, location))
    if group:
        yield group


def _get_id(line: str) -> str:
    return line.partition("\t")[0].partition("|")[0].strip()


def _parse_article(lines: list[Line]) -> tuple[Document, list[Quoted]]:
    doc_id = _get_id(lines[0][0])
    parts, quoted, relations, notices = [], [], [], []
    for line, location in lines:
        if _get_id(line) != doc_id:
            expected = f"a line of article {doc_id[:20]!r}, or 'ID|t|title'"
            raise InputError(f"expected {expected}, not {line[:60]!r}", location)
        cells = line.partition("\t")[2]
        if passage := _PASSAGE.match(line):
            parts.append(Passage(passage[3], _SECTION_NAMES.get(passage[2], passage[2])))
        elif parts and (mention := _MENTION.fullmatch(cells)):
            quoted.append(_parse_mention(mention, location))
        elif not parts or not cells or _OFFSET.match(cells):
            raise InputError(
                "expected 'ID|t|title', 'ID|a|abstract', or ID, start, end, text and type "
                f"with tabs between them, not {line[:60]!r}",
                location,
            )
        elif _RELATION.fullmatch(cells):
            relations.append(location)
        else:
            notices.append(Notice("ignored", f"the note {cells[:60]!r} is not read", location))
    if relations:
        notices.append(Notice("ignored", f"{len(relations)} relations are not read", relations[0]))
    if further := [mention.location for mention, _ in quoted if mention.extra]:
        message = f"what follows an identifier is kept as the mention's {_FURTHER_COLUMN!r}"
        notices.append(Notice("kept", message, further[0]))
    while len(parts) > 1 and not parts[-1].text:
        parts.pop()
    document = make_article(doc_id, *join_passages(parts, " "), lines[0][1])
    document.notices += notices
    return document, quoted


def _parse_mention(cells: re.Match[str], location: Location) -> Quoted:
    start, end, quotation, label, identifier, further = cells.groups("")
    mention = Mention([(int(start), int(end))], label.strip(), location=location)
    if identifier.strip() not in ("", NO_IDENTIFIER):
        mention.identifier = identifier.strip()
    if further.strip():
        mention.extra[_FURTHER_COLUMN] = further.strip()
    return mention, quotation


def _write(documents: Iterable[Document], target: Target) -> None:
    with target.open() as stream:
        for number, document in enumerate(map(target.with_text, documents), 1):
            stream.writelines(f"{line}\n" for line in _format_article(document, number, target))


def _format_article(document: Document, number: int, target: Target) -> Iterator[str]:
    """Yields an article's lines. Each tab or line break becomes one space, so no offset moves."""
    text, breaks = _BREAK.subn(" ", document.text or "")
    doc_id = re.sub(r"[\s|]", "_", document.doc_id or str(number))
    target.lose("records' tabs and line breaks (now spaces)", bool(breaks))
    target.lose("doc_ids with white space or | (now _)", doc_id != (document.doc_id or doc_id))
    cut = _find_title_end(document, text)
    yield f"{doc_id}|t|{text[:cut]}"
    yield f"{doc_id}|a|{text[cut + 1 :]}"
    for span in document.entities or ():
        start, end = document.characters(span.start, span.end)
        cells = [doc_id, str(start), str(end), text[start:end], span.type]
        cells += _format_last_cells(span, target)
        yield "\t".join(_BREAK.sub(" ", cell) for cell in cells)
    yield ""


def _format_last_cells(span: Span, target: Target) -> list[str]:
    """Returns the sixth cell and any seventh. Without a sixth, other readers see a relation."""
    others = dict(span.attributes)
    identifier = str(others.pop("identifier", None) or "").strip()
    further = str(others.pop(_FURTHER_COLUMN, None) or "").strip()
    if others.get("MESH") == identifier:
        del others["MESH"]
    target.lose("spans' other keys", bool(others))
    return [identifier or NO_IDENTIFIER, further] if further else [identifier or NO_IDENTIFIER]


def _find_title_end(document: Document, text: str) -> int:
    """Returns the space after the title, or else after the first sentence; or the text's end."""
    ends = [part.end_char for part in sections_of(document)[:1] if part.name.lower() == "title"]
    if not ends:
        sentences = document.sentences or split_sentences(text, document.offsets or [])
        ends = [document.characters(*first)[1] for first in sentences[:1]]
    return ends[0] if ends and text[ends[0] : -1].startswith(" ") else len(text)


register_format(
    Format(
        name="pubtator",
        description="PubTator: a title, an abstract and a line a mention",
        detect=_detect,
        read=_read,
        write=_write,
        holds=("entities", "text", "doc_id", "span_extra"),
    )
)
