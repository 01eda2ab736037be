"""Writes TEI with words, lemmas and compounds. `tei_words` reads it back.

A word that sandhi has changed is a `<choice>` of the printed `<orig>` and the `<reg>` with its
`<w>`s. A compound is a `<seg type="compound">`, with a `<seg type="bracket">` for each bracket.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

import nested_structs
from nested_structs.formats.xml_stream import NOT_IN_XML
from nested_structs.structures import Document, Span
from nested_structs.structures.brackets import gaps
from nested_structs.structures.checking import choose_checked_key, get_checked
from nested_structs.structures.compounds import check_compound, in_opening_order
from nested_structs.structures.printed_words import find_printed_words, list_compounds
from nested_structs.structures.sanskrit_words import foreign_tokens
from nested_structs.structures.verses import HEADING, STANZA, UNIT, VERSE, WORK
from nested_structs.text.sanskrit.labels import LABELS

APPLICATION = "nested_structs"
UNTITLED = "Untitled"
HOLDS = (
    *("compounds", "text", "doc_id", "segmented", "script", "analyses"),
    *("scores", "extra", "span_extra"),  # What is lost of these is counted here.
)
LANGUAGES = {"iast": "sa-Latn", "devanagari": "sa-Deva"}
"""The `xml:lang` of a script. Any other is `sa-x-` and the first eight letters of its name."""
STATES = {
    "segmented": "Its sandhi is undone.",
    "parsed": "All of its compounds are marked.",
    "checked": "A person has checked it.",
    "unchecked": "No person has checked it.",
    "guessed": "The analysis is inferred from the ending.",
}
"""The `<interp>`s that `ana` points at, besides the tags of compounds."""

_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader>
  <fileDesc>
    <titleStmt><title>{title}</title></titleStmt>
    <publicationStmt><p>Unpublished. The terms of the source apply.</p></publicationStmt>
    <sourceDesc><p>Converted from the records of nested_structs.</p></sourceDesc>
  </fileDesc>
  <encodingDesc>
    <appInfo>
      <application ident="{application}" version="{version}">
        <label>{application}</label>
      </application>
    </appInfo>
    <editorialDecl>
      <segmentation>
        <p>Where sandhi has changed a word, <gi>orig</gi> has it as printed and <gi>reg</gi> has its
        segments. <att>pos</att> and <att>msd</att> are those of Universal Dependencies.
        <att>cert</att> is a model's probability.</p>
      </segmentation>
    </editorialDecl>
  </encodingDesc>
</teiHeader>
<text>
<body>
<div>
"""
_NAME = re.compile(r"[A-Za-z_À-ÖØ-öø-ſḀ-ỿ][-.0-9A-Za-z_À-ÖØ-öø-ſḀ-ỿ]*")
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_VALUE = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})
_KEPT_SPAN_KEYS = {"coarse", "name", "gloss", "vigraha", "declined"}


def write_tei(documents: Iterable[Document], stream: IO[str]) -> Counter[str]:
    """Writes one TEI document, and returns the counts of the keys and characters that it lost.

    # Parameters

    documents : the records. The first one's `work` is the title.
    stream : a text stream that is encoded as UTF-8.
    """
    documents = iter(documents)
    first = list(islice(documents, 1))
    writer = _Writer(str(first[0].extra.get(WORK) or UNTITLED) if first else UNTITLED)
    header = _HEADER.format(
        title=_escape(writer.title), application=APPLICATION, version=nested_structs.__version__
    )
    records = map(writer.write_record, chain(first, documents))
    for part in chain([header], records, writer.write_end()):
        clean, count = NOT_IN_XML.subn("\ufffd", part)
        writer.losses["control characters (written as U+FFFD)"] += count
        stream.write(clean)
    return +writer.losses


class _Writer:
    def __init__(self, title: str) -> None:
        self.title = title
        self.losses: Counter[str] = Counter()
        self._ids = set(STATES)
        self._labels: set[str] = set()

    def write_record(self, document: Document) -> str:
        self._count_losses(document)
        unit, verse = document.extra.get(UNIT), document.extra.get(VERSE)
        is_verse = unit == STANZA or (unit is None and verse is not None)
        tag = "lg" if is_verse else "ab" if unit == HEADING else "p"
        content = "".join(self._write_content(document, "</l><l>" if is_verse else "\n"))
        if verse is not None:
            content = f"{_open('milestone', unit='verse', n=verse)[:-1]}/>{content}"
        checked, script = get_checked(document), document.script
        states = {
            "segmented": document.segmented is not None,
            "parsed": document.compounds is not None,
            "checked": checked is True,
            "unchecked": checked is False,
        }
        attributes = {
            **self._identify(document.doc_id),
            "xml:lang": script and LANGUAGES.get(script, f"sa-x-{script[:8]}"),
            "xml:space": "preserve",
            "type": unit if tag == "ab" else None,
            "ana": " ".join(f"#{state}" for state, holds in states.items() if holds) or None,
        }
        content = f"<l>{content}</l>" if is_verse else content
        return f"{_open(tag, **attributes)}{content}</{tag}>\n"

    def write_end(self) -> Iterator[str]:
        yield '</div>\n</body>\n<back>\n<interpGrp type="state" xml:lang="en">\n'
        yield from (f'<interp xml:id="{name}">{text}</interp>\n' for name, text in STATES.items())
        yield '</interpGrp>\n<interpGrp type="compound" xml:lang="en">\n'
        for label in sorted(self._labels):
            meaning = f"{LABELS[label].name}: {LABELS[label].gloss}" if label in LABELS else label
            yield f'<interp xml:id="tag-{label}">{_escape(meaning)}</interp>\n'
        yield "</interpGrp>\n</back>\n</text>\n</TEI>\n"

    def _identify(self, doc_id: str | None) -> dict[str, str | None]:
        """An `xml:id` must be a name, and unique. Any other `doc_id` is written as `n`."""
        is_taken = doc_id in self._ids or (doc_id or "").startswith("tag-")
        if doc_id is None or is_taken or not _NAME.fullmatch(doc_id):
            return {"n": doc_id}
        self._ids.add(doc_id)
        return {"xml:id": doc_id}

    def _count_losses(self, document: Document) -> None:
        kept = {UNIT, VERSE, "doc_id", choose_checked_key(document)}
        others = {
            key for key, value in document.extra.items() if (key, value) != (WORK, self.title)
        }
        self.losses["records' other keys"] += bool(others - kept)
        for compound in document.compounds or ():
            keys = [
                compound.attributes,
                *(s.attributes.keys() - _KEPT_SPAN_KEYS for s in compound.spans),
            ]
            self.losses["spans' other keys"] += sum(map(bool, keys))

    def _write_content(self, document: Document, line_break: str) -> Iterator[str]:
        """Yields the printed text, with the analysis of each word."""
        if document.compounds is None and document.segmented is None and not document.analyses:
            text = document.get_text()
            yield _escape(text).replace("\n", line_break)
            return
        words, between = self._write_words(document), gaps(document)
        for before, printed, start, end in find_printed_words(document):
            yield _escape(before).replace("\n", line_break)
            plain, marked = "", ""
            for token in range(start, end):
                gap = between[token] if token > start else ""
                plain += gap + document.tokens[token]
                marked += ("<pc>-</pc>" if gap == "-" else _escape(gap)) + words[token]
            if plain != printed:
                marked = f"<choice><orig>{_escape(printed)}</orig><reg>{marked}</reg></choice>"
            yield marked

    def _write_words(self, document: Document) -> list[str]:
        """Returns each token's `<w>`, with the tags of the brackets that open and close at it."""
        foreign = foreign_tokens(document)
        words = []
        for number, token in enumerate(document.tokens):
            attributes: dict[str, object] = {"type": "foreign" if number in foreign else None}
            if document.analyses:
                analysis = document.analyses[number]
                attributes |= {
                    "lemma": analysis.lemma,
                    "pos": analysis.upos or None,
                    "msd": analysis.feats or None,
                    "cert": _round(analysis.score),
                    "ana": "#guessed" if analysis.guessed else None,
                }
            words.append(f"{_open('w', **attributes)}{_escape(token)}</w>")
        for compound in list_compounds(document):
            check_compound(compound, document.location)
            for span in reversed(in_opening_order(compound.spans)):
                words[span.start] = self._open_bracket(span) + words[span.start]
                words[span.end - 1] += f"{_write_paraphrase(span)}</seg>"
            opening = _open("seg", type="compound", cert=_round(compound.score))
            words[compound.start] = opening + words[compound.start]
            words[compound.end - 1] += "</seg>"
        return words

    def _open_bracket(self, span: Span) -> str:
        self._labels.add(span.type)
        pointer = f"#tag-{span.type}"
        return _open("seg", type="bracket", subtype=span.type, ana=pointer, cert=_round(span.score))


def _write_paraphrase(span: Span) -> str:
    keys = span.attributes
    if not keys.get("vigraha"):
        return ""
    opening = _open("note", type="vigraha", subtype="declined" if keys.get("declined") else None)
    return f"{opening}{_escape(str(keys['vigraha']))}</note>"


def _open(tag: str, **attributes: object) -> str:
    given = (
        f' {key}="{str(v).translate(_IN_VALUE)}"' for key, v in attributes.items() if v is not None
    )
    return f"<{tag}{''.join(given)}>"


def _escape(text: str) -> str:
    return text.translate(_IN_TEXT)


def _round(score: float | None) -> float | None:
    return None if score is None else round(score, 4)
