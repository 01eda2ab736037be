"""MEDLINE's tagged text, which PubMed saves as "PubMed format" and as `.nbib`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.files import Line
from nested_structs.formats.articles.records import NO_TITLE, find_year, make_article
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.structures import Document
from nested_structs.structures.sections import Passage, join_passages
from nested_structs.text.markup import decode_markup, spell_scripts

_FIELD = re.compile(r"(?=.{4}-)([A-Z][A-Z\d]{1,3}) *-(.*)")
_TAGS = {
    "PMID",
    "PMC",
    "OID",
    "AID",
    "LID",
    "TI",
    "TT",
    "BTI",
    "AB",
    "OAB",
    "OABL",
    "DP",
    "JT",
    "MH",
}
_OPENING = re.compile(r"\s*(?:PMID|PMC |OWN )- ")
_DOI = re.compile(r"(\S+) \[doi\]")


def _detect(source: Source) -> bool:
    fields = sum(bool(_FIELD.match(line)) for line in source.head_lines)
    return bool(_OPENING.match(source.head)) and fields > 1


def _read(source: Source) -> Iterator[Document | InputError]:
    for lines in _split_records(source.lines()):
        try:
            yield _read_article(_parse_fields(lines), lines[0][1])
        except InputError as error:
            yield error


def _split_records(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Yields each record's lines. One opens after a blank line, or with a second PMID."""
    record: list[Line] = []
    has_pmid = after_blank = False
    for line, location in lines:
        is_pmid = line.startswith("PMID-")
        if record and ((is_pmid and has_pmid) or (after_blank and _OPENING.match(line))):
            yield record
            record, has_pmid = [], False
        has_pmid |= is_pmid
        after_blank = not line.strip()
        if not after_blank:
            record.append((line, location))
    if record:
        yield record


def _parse_fields(lines: list[Line]) -> dict[str, list[str]]:
    """Returns the values of the tags that are read. A value continues in indented lines."""
    entries: list[tuple[str, list[str]]] = []
    for line, location in lines:
        if entries and line[0].isspace():
            entries[-1][1].append(line.strip())
        elif match := _FIELD.match(line):
            entries.append((match[1], [match[2].strip()]))
        else:
            message = f"expected a line like 'TI  - A title', or an indented one, not {line[:60]!r}"
            raise InputError(message, location)
    fields: dict[str, list[str]] = {}
    for tag, pieces in entries:
        if tag in _TAGS and any(pieces):
            fields.setdefault(tag, []).append(" ".join(filter(None, pieces)))
    return fields


def _read_article(fields: dict[str, list[str]], location: Location) -> Document:
    def first(*tags: str) -> str:
        return next((fields[tag][0] for tag in tags if tag in fields), "")

    title = first("TI")
    if NO_TITLE.fullmatch(title):
        title = first("TT", "BTI") or title
    parts = [(title, "title"), *((text, "abstract") for text in fields.get("AB", ()))]
    if "AB" not in fields and first("OABL") in ("", "eng"):
        parts.append((first("OAB"), "abstract"))
    passages = [Passage(_decode_text(text), name) for text, name in parts]
    doi = _DOI.search(" ".join(fields.get("AID", []) + fields.get("LID", [])))
    return make_article(
        first("PMID", "PMC", "OID") or None,
        *join_passages(passage for passage in passages if passage.text),
        location,
        year=find_year(first("DP")),
        journal=first("JT"),
        doi=doi and doi[1],
        pmcid=first("PMC"),
        mesh=[_parse_heading(heading) for heading in fields.get("MH", ())],
    )


def _decode_text(text: str) -> str:
    marked = decode_markup(text)
    return text if marked == text else spell_scripts(marked)


def _parse_heading(heading: str) -> dict[str, Any]:
    """Parses a MeSH heading such as `Gout/*drug therapy/genetics`, where `*` marks a major one."""
    name, *qualifiers = heading.replace("*", "").split("/")
    return {"name": name, "qualifiers": qualifiers, "major": "*" in heading}


register_format(
    Format(
        name="medline",
        description="MEDLINE text and .nbib: titles and abstracts",
        detect=_detect,
        read=_read,
    )
)
