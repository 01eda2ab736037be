"""A TAC KBP entity discovery and linking table, whose offsets count the tags of its XML sources.

Its columns are the run, the mention's id, its string, `document:first-last`, its id in the
knowledge base, its type, its mention type and a confidence.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from nested_structs.errors import InputError, Location
from nested_structs.formats.entities.ldc_markup import Markup, Quotation, read_marked_up
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.structures import Document
from nested_structs.structures.mentions import Mention

_MARKUP = Markup(counts_tags=True, unannotated=("quote",))
_PLACE = re.compile(r"([^:]+):([0-9]{1,9})-([0-9]{1,9})")
_MENTION_TYPES = ("NAM", "NOM", "PRO")
_SOURCE_NAME = re.compile(r"(.+?)(?:\.(?:nw|df|mpdf))?\.xml(?:\.gz)?")


def is_table(source: Source) -> bool:
    rows = [line for line in source.head_lines if line.strip()][:2]
    return any(_row(line, Location(source.name)) for line in rows)


def read_table(source: Source) -> dict[str, list[Quotation]]:
    """The mentions of each document. The first row may name the columns."""
    table: dict[str, list[Quotation]] = {}
    rows = ((line, location) for line, location in source.lines() if line.strip())
    for index, (line, location) in enumerate(rows):
        if row := _row(line, location):
            table.setdefault(row[0], []).append(row[1])
        elif index > 0 or any(character.isdigit() for character in line.partition(":")[2]):
            raise InputError(
                "a row needs a run, an id, a string, document:first-last, a KB id, a type, "
                "and NAM, NOM or PRO",
                location,
            )
    return table


def _row(line: str, location: Location) -> tuple[str, Quotation] | None:
    """A row's document and mention. Its string may hold spaces, even where they stand for tabs."""
    words = line.split()
    for index in range(3, len(words) - 3):
        kb_id, label, mention_type = words[index + 1 : index + 4]
        if mention_type.upper() in _MENTION_TYPES and (place := _PLACE.fullmatch(words[index])):
            piece = (int(place[2]), int(place[3]) + 1)
            extra = {"mention_type": mention_type.upper(), "kb_id": kb_id}
            mention = Mention([piece], label.upper(), extra=extra, location=location)
            mention.identifier = None if kb_id.startswith("NIL") else kb_id
            return place[1], Quotation(mention, " ".join(words[2:index]))
    return None


def find_sources(folders: Iterable[Path]) -> dict[str, Path]:
    """The XML files in and under `folders`, by their documents' names."""
    paths = (path for folder in folders for path in sorted(folder.rglob("*.xml*")))
    return {name[1]: path for path in paths if (name := _SOURCE_NAME.fullmatch(path.name))}


def read_source(name: str, path: Path, quotations: list[Quotation]) -> Document:
    return read_marked_up(path, _MARKUP, quotations, Location(str(path)), name)


def _read(source: Source) -> Iterator[Document]:
    folder = source.path.parent if source.path else Path()
    sources = find_sources([*folder.resolve().parent.glob("source*"), folder])
    for name, quotations in read_table(source).items():
        if name not in sources:
            raise InputError(
                f"{name}.xml is not in or under {folder}; put the source documents there, "
                "or use `nested-structs prepare kbp17`",
                quotations[0].mention.location,
            )
        yield read_source(name, sources[name], quotations)


register_format(
    Format(
        name="kbp",
        description="a TAC KBP EDL table, with its XML sources",
        detect=is_table,
        read=_read,
    )
)
