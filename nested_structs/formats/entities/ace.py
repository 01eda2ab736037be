"""ACE 2004 and 2005: an `.apf.xml` file's entity mentions, by their extents in its `.sgm` file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.entities.ldc_markup import Markup, Quotation, read_marked_up
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import location_of, read_elements, root_tag
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention

ANNOTATIONS, TEXT = ".apf.xml", ".sgm"
PASSES = ("timex2norm", "adj", "fp2", "fp1")
"""ACE 2005's folders for the passes of annotation, from the last to the first."""

_HEADERS = (
    *("docid", "docno", "doctype", "datetime", "date_time", "endtime", "end_time"),
    *("header", "headline", "slug", "trailer"),
)
_MARKUP = Markup(counts_tags=False, unannotated=_HEADERS)
_OFFSET = re.compile(r"[0-9]{1,9}")


def _read(source: Source) -> Iterator[Document]:
    location = Location(source.name)
    if source.path is None:
        raise InputError(f"ACE needs its {TEXT} file too, so give a file's name", location)
    name = source.path.name.removesuffix(".gz").removesuffix(ANNOTATIONS)
    texts = [source.path.with_name(name + TEXT + packed) for packed in ("", ".gz")]
    text = next((path for path in texts if path.is_file()), None)
    if text is None:
        raise InputError(f"its text, {texts[0].name}, must be in the same folder", location)
    quotations = [
        _quotation(entity, mention, source)
        for entity in read_elements(source, "entity")
        for mention in entity.findall("entity_mention")
    ]
    document = read_marked_up(text, _MARKUP, quotations, location, name)
    if later := _later_pass(source.path):
        message = f"{name} has a later pass in {later}; `nested-structs prepare` takes only that"
        document.notices.append(Notice("superseded", message, location))
    yield document


def _quotation(entity: Any, mention: Any, source: Source) -> Quotation:
    extent = mention.find("extent/charseq")
    if not entity.get("TYPE"):
        raise InputError("the entity has no TYPE", location_of(entity, source))
    if extent is None:
        raise InputError("the entity_mention has no extent/charseq", location_of(mention, source))
    location = location_of(extent, source)
    first, last = extent.get("START", ""), extent.get("END", "")
    if not (_OFFSET.fullmatch(first) and _OFFSET.fullmatch(last)):
        raise InputError("the charseq needs whole numbers as START and END", location)
    known = {
        "subtype": entity.get("SUBTYPE"),
        "mention_type": mention.get("TYPE"),
        "entity_id": entity.get("ID"),
    }
    extra = {key: value for key, value in known.items() if value}
    piece = (int(first), int(last) + 1)
    found = Mention([piece], entity.get("TYPE"), extra=extra, location=location)
    return Quotation(found, extent.text or "")


def _later_pass(path: Path) -> Path | None:
    later = PASSES[: PASSES.index(path.parent.name)] if path.parent.name in PASSES else ()
    folders = (path.parent.parent / name for name in later)
    return next((folder for folder in folders if (folder / path.name).exists()), None)


register_format(
    Format(
        name="ace",
        description="ACE 2004 and 2005: .apf.xml beside .sgm",
        detect=lambda source: root_tag(source) == "source_file",
        read=_read,
        pair=(ANNOTATIONS, TEXT),
    )
)
