"""Reads back the TEI that `tei_writing` writes, with its words, analyses and trees."""

from collections.abc import Iterator
from typing import Any

from nested_structs.errors import InputError
from nested_structs.formats.articles.xml_text import local_name
from nested_structs.formats.editions.tei_text import XML_ID
from nested_structs.formats.editions.tei_writing import LANGUAGES, UNTITLED
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import location_of
from nested_structs.structures import Analysis, Compound, Document, DocumentOrError, Span
from nested_structs.structures.checking import set_checked
from nested_structs.structures.compounds import check_compound, coarse_label, in_opening_order
from nested_structs.structures.mentions import text_document
from nested_structs.structures.sanskrit_words import mark_foreign
from nested_structs.structures.verses import HEADING, STANZA, UNIT, VERSE, WORK
from nested_structs.text.sanskrit.cuts import place_cut
from nested_structs.text.sanskrit.labels import LABELS
from nested_structs.text.sanskrit.scripts import SCRIPTS
from nested_structs.text.tokens import Offsets

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_SCRIPTS = {LANGUAGES.get(script, f"sa-x-{script[:8]}"): script for script in SCRIPTS}
_UNITS = {"lg": STANZA, "ab": HEADING}


def read_annotated(text: Any, title: str, source: Source) -> Iterator[DocumentOrError]:
    """Yields the records of a `<text>` that we wrote, with an error in the place of a bad one."""
    for element in text.iter("{*}lg", "{*}p", "{*}ab"):
        location = location_of(element, source)
        try:
            document = _Record(element).make_document()
        except InputError as error:
            yield InputError(error.message, location)
            continue
        document.location = location
        if title not in ("", UNTITLED):
            document.extra = {WORK: title} | document.extra
        yield document


class _Record:
    """Collects the printed text of an element, and beside it the text of its segments."""

    def __init__(self, element: Any) -> None:
        self._element = element
        self._script = _SCRIPTS.get(element.get(_XML_LANG))
        self._printed = self._segmented = ""
        self._words: list[Any] = []
        self._tokens: list[str] = []
        self._offsets: Offsets = []
        self._spans: list[Span] = []
        self._compounds: list[Compound] = []
        if local_name(element) == "lg":
            for number, line in enumerate(element.iterfind("{*}l")):
                self._add("\n" if number else "")
                self._read_content(line)
        else:
            self._read_content(element)

    def make_document(self) -> Document:
        element, states = self._element, self._element.get("ana", "").split()
        if self._words or "#segmented" in states or "#parsed" in states:
            document = Document(self._tokens, self._printed, self._offsets)
            document.segmented = self._segmented if "#segmented" in states else None
            document.compounds = self._compounds if "#parsed" in states else None
            if self._words and all("lemma" in word.attrib for word in self._words):
                document.analyses = list(map(_read_analysis, self._words))
            foreign = [n for n, word in enumerate(self._words) if word.get("type") == "foreign"]
            mark_foreign(document, foreign)
            document.notices = []
        else:
            document = text_document(self._printed)
        document.doc_id, document.script = element.get(XML_ID, element.get("n")), self._script
        if local_name(element) in _UNITS:
            document.extra[UNIT] = _UNITS[local_name(element)]
        if (verse := element.find(".//{*}milestone[@unit='verse']")) is not None:
            document.extra[VERSE] = verse.get("n")
        if "#checked" in states or "#unchecked" in states:
            set_checked(document, "#checked" in states)
        return document

    def _add(self, text: str | None) -> None:
        self._printed += text or ""
        self._segmented += text or ""

    def _read_content(self, element: Any) -> None:
        self._add(element.text)
        for child in element:
            name = local_name(child)
            if name == "w":
                self._read_word(child)
            elif name == "choice":
                self._read_choice(child)
            elif name == "seg":
                self._read_segment(child)
            elif name != "note":
                self._read_content(child)
            self._add(child.tail)

    def _read_word(self, word: Any) -> None:
        token, start = "".join(word.itertext()), len(self._printed)
        self._add(token)
        self._words.append(word)
        self._tokens.append(token)
        self._offsets.append((start, len(self._printed)))

    def _read_choice(self, choice: Any) -> None:
        printed, segments = choice.findtext("{*}orig"), choice.find("{*}reg")
        if printed is None or segments is None:
            raise InputError("a <choice> needs the printed <orig>, and <reg> with its words")
        before, first, cut_start = self._printed, len(self._offsets), len(self._segmented)
        self._read_content(segments)
        size = len(self._offsets) - first
        places = place_cut(printed, self._segmented[cut_start:], self._script or "iast")
        if len(places) != size:
            places = [(0, len(printed))] * size
        self._printed = before + printed
        self._offsets[first:] = [(len(before) + start, len(before) + end) for start, end in places]

    def _read_segment(self, segment: Any) -> None:
        start = len(self._tokens)
        self._read_content(segment)
        end, score = len(self._tokens), _read_score(segment)
        if segment.get("type") == "bracket":
            label = segment.get("subtype", "")
            self._spans.insert(0, Span(start, end, label, score, {}, _describe(segment, label)))
        elif segment.get("type") == "compound":
            self._compounds.append(Compound(start, end, in_opening_order(self._spans), score))
            self._spans = []
            check_compound(self._compounds[-1])


def _describe(bracket: Any, label: str) -> dict[str, Any]:
    """Returns the keys that a parser gives a bracket. One with no score came from a corpus."""
    details: dict[str, Any] = {}
    if "cert" in bracket.attrib:
        details["coarse"] = coarse_label(label)
        if label in LABELS:
            details |= {"name": LABELS[label].name, "gloss": LABELS[label].gloss}
    if (note := bracket.find("{*}note[@type='vigraha']")) is not None:
        details |= {"vigraha": note.text or "", "declined": note.get("subtype") == "declined"}
    return details


def _read_analysis(word: Any) -> Analysis:
    is_guessed = "#guessed" in word.get("ana", "").split()
    tags = word.get("pos", ""), word.get("msd", "")
    return Analysis(word.get("lemma"), *tags, _read_score(word), is_guessed)


def _read_score(element: Any) -> float | None:
    """TEI also allows words such as `high`, which are no scores."""
    try:
        return float(element.get("cert", ""))
    except ValueError:
        return None
