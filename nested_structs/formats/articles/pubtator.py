"""PubTator: lines `ID|t|title` and `ID|a|abstract`, then a line a mention.

Offsets count the title, one space and the abstract.
"""

import re
from collections.abc import Iterable, Iterator

from nested_structs.errors import InputError
from nested_structs.files import Line
from nested_structs.formats.articles.records import make_article, set_quoted_mentions
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention
from nested_structs.structures.sections import Passage, join_passages, sections_of
from nested_structs.text.sentences import split_sentences

_PASSAGE = re.compile(r"([^|\t]+)\|(\w+)\|(.*)", re.DOTALL)
_MENTION = re.compile(r"[^\t]+\t(\d{1,9})\t(\d{1,9})\t([^\t]*)\t([^\t]+)(?:\t([^\t]*).*)?")
_RELATION = re.compile(r"[^\t]+\t[^\t\d][^\t]*\t[^\t]+\t[^\t]+(?:\t.*)?")
_BREAK = re.compile(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]")
_SECTION_NAMES = {"t": "title", "a": "abstract"}


def _detect(source: Source) -> bool:
    return bool(re.match(r"\s*[^\s|]+\|t\|", source.head))


def _read(source: Source) -> Iterator[Document | InputError]:
    for lines in _articles(source.lines()):
        try:
            yield _article(lines)
        except InputError as error:
            yield error


def _articles(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The lines from one title to the next: not every file has a blank line between articles."""
    group: list[Line] = []
    for line, location in lines:
        passage = _PASSAGE.match(line)
        if group and passage and (passage[2] == "t" or _id(line) != _id(group[0][0])):
            yield group
            group = []
        if line.strip():
            group.append((line, location))
    if group:
        yield group


def _id(line: str) -> str:
    return re.split(r"[|\t]", line, maxsplit=1)[0].strip()


def _article(lines: list[Line]) -> Document:
    doc_id = _id(lines[0][0])
    parts, quoted, relations = [], [], []
    for line, location in lines:
        if _id(line) != doc_id:
            message = (
                f"expected a line of article {doc_id[:20]!r}, or 'ID|t|title', not {line[:60]!r}"
            )
            raise InputError(message, location)
        if passage := _PASSAGE.match(line):
            parts.append(Passage(passage[3], _SECTION_NAMES.get(passage[2], passage[2])))
        elif parts and (match := _MENTION.fullmatch(line)):
            start, end, quotation, label, identifier = match.groups("")
            extra = {"identifier": identifier.strip()} if identifier.strip() else {}
            mention = Mention([(int(start), int(end))], label.strip(), None, extra, location)
            quoted.append((mention, quotation))
        elif parts and _RELATION.fullmatch(line):
            relations.append(location)
        else:
            raise InputError(
                "expected 'ID|t|title', 'ID|a|abstract', or ID, start, end, text and type "
                f"with tabs between them, not {line[:60]!r}",
                location,
            )
    while len(parts) > 1 and not parts[-1].text:
        parts.pop()
    document = make_article(doc_id, *join_passages(parts, " "), lines[0][1])
    if relations:
        message = f"{len(relations)} relations are not read"
        document.notices.append(Notice("ignored", message, relations[0]))
    return set_quoted_mentions(document, quoted)


def _write(documents: Iterable[Document], target: Target) -> None:
    with target.open() as stream:
        for number, document in enumerate(map(target.with_text, documents), 1):
            stream.writelines(f"{line}\n" for line in _lines(document, number, target))


def _lines(document: Document, number: int, target: Target) -> Iterator[str]:
    """Each tab or line break becomes one space, so that offsets stay as they are."""
    text, breaks = _BREAK.subn(" ", document.text or "")
    doc_id = re.sub(r"[\s|]", "_", document.doc_id or str(number))
    target.lose("records' tabs and line breaks (now spaces)", bool(breaks))
    target.lose("doc_ids with white space or | (now _)", doc_id != (document.doc_id or doc_id))
    cut = _title_end(document, text)
    yield f"{doc_id}|t|{text[:cut]}"
    yield f"{doc_id}|a|{text[cut + 1 :]}"
    for span in document.entities or ():
        start, end = document.characters(span.start, span.end)
        key = "identifier" if "identifier" in span.extra else "MESH"
        identifier = str(span.extra.get(key) or "")
        target.lose("spans' other keys", bool(span.extra.keys() - {key}))
        cells = [doc_id, str(start), str(end), text[start:end], span.type, identifier]
        yield "\t".join(_BREAK.sub(" ", cell) for cell in cells if cell)
    yield ""


def _title_end(document: Document, text: str) -> int:
    """The space after the title, or else after the first sentence; or the end of the text."""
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
