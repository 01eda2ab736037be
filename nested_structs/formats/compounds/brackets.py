"""Bracket notation for compounds, a sentence a line: `saH <<SAstra-arTa>T6-vicakzaRaH>T7`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from nested_structs.errors import InputError, Location
from nested_structs.formats.json_stream import looks_like_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Compound, Document
from nested_structs.structures.brackets import parse_brackets, write_brackets
from nested_structs.structures.compounds import check_compound, in_opening_order
from nested_structs.structures.document import raw_document
from nested_structs.text.sanskrit.labels import LABELS

# Two components and a label; or a label, and the next bracket of its compound.
_BRACKET = re.compile(
    r"<[^\s<>/=!?]{1,200}[-\u2010-\u2015][^\s<>/=]{1,200}>\w|>\w+[-\u2010-\u2015]<"
)
_LABEL = re.compile(r">([A-Za-z0-9_]+)")
_OTHER_FORMATS = re.compile(r"</\w|\A<\?xml|\A[^\n]*Raw_Tagged")
_ANGLES = str.maketrans("<>", "\u2039\u203a")
_FEW = 3


def _detect(source: Source) -> bool:
    """Reading takes the brackets out of the text, so `<NF-kappaB>binding` must not pass for one.

    Either the labels are those of NeCTIS, or at least half of the lines have brackets.
    """
    head = source.head
    if source.task == "entities" or ">" not in head or _OTHER_FORMATS.search(head):
        return False
    lines = [line for line in source.head_lines if line.strip()]
    marked = [line for line in lines if ">" in line and _BRACKET.search(line)]
    labels = _LABEL.findall("\n".join(marked))
    if not labels or looks_like_json(head):
        return False
    is_dense, for_sanskrit = 2 * len(marked) >= len(lines), source.task is not None
    if 2 * sum(label in LABELS for label in labels) > len(labels):
        return is_dense or for_sanskrit or len(labels) >= _FEW
    are_codes = all(len(label) <= _FEW and not label.islower() for label in labels)
    are_names = for_sanskrit or not any(label.islower() for label in labels)
    return is_dense and (are_codes or (are_names and len(marked) > 1))


def _read(source: Source) -> Iterator[Document | InputError]:
    is_for_parser = source.may_be_text and source.task == "compounds"
    return source.parse_lines(_parse_for_parser if is_for_parser else parse_brackets)


def _parse_for_parser(line: str, location: Location) -> Document:
    """A line with all its trees is labelled. Any other is text, whose brackets a parser keeps."""
    with suppress(InputError):
        document = parse_brackets(line, location)
        if "<" not in line or all(compound.spans for compound in document.compounds or ()):
            return document
    return raw_document(line, location=location)


def _write(documents: Iterable[Document], target: Target) -> None:
    with target.open() as stream:
        for document in documents:
            for compound in document.compounds or ():
                check_compound(compound, document.location)
            line = write_brackets(_replace_angles(document, target))
            target.lose("line breaks inside records", line.count("\n"))
            line = line.replace("\r", " ").replace("\n", " ")
            if not line.strip():
                target.lose("empty records")
                continue
            if not _reads_back(line, document):
                target.lose("records' tokens or compounds, which will be read back differently")
            stream.write(line + "\n")


def _replace_angles(document: Document, target: Target) -> Document:
    """Returns the document without any `<` or `>` of its own, as in the note's mark `<1>`."""
    text = document.segmented or document.text or "".join(document.tokens)
    if "<" not in text and ">" not in text:
        return document
    target.lose("records' own < and > (written as \u2039 and \u203a)")
    return replace(
        document,
        tokens=[token.translate(_ANGLES) for token in document.tokens],
        text=document.text and document.text.translate(_ANGLES),
        segmented=document.segmented and document.segmented.translate(_ANGLES),
    )


def _reads_back(line: str, document: Document) -> bool:
    try:
        back = parse_brackets(line)
    except InputError:
        return False
    compounds = [
        Compound(each.start, each.end, tuple(in_opening_order(each.spans)))
        for each in document.compounds or ()
    ]
    return (back.tokens, back.compounds) == (document.tokens, compounds)


register_format(
    Format(
        name="brackets",
        description="compounds in bracket notation, a sentence a line",
        detect=_detect,
        read=_read,
        write=_write,
        holds=("compounds", "text"),
        fallback=True,
    )
)
