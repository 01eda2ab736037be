"""The GENIA term corpus's XML, with the five types of the nested benchmark."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

from nested_structs.errors import Location
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import location_of, read_elements
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

logger = logging.getLogger(__name__)

TYPES = ("DNA", "RNA", "protein", "cell_line", "cell_type")
_TYPE_BY_PREFIX = {f"g#{name.lower()}": name for name in TYPES}
_PREFIX = re.compile("|".join(_TYPE_BY_PREFIX))
_WORD = re.compile(r"\S+")
_TERM = re.compile(
    r"""<cons\s[^<>]*sem=["']\(?[^"'<>]*G#|<!DOCTYPE set\b[^<>]*gpml""", re.IGNORECASE
)
_CLASS = re.compile(r"g#[^\s()]+")


class Term(NamedTuple):
    """The characters of a `<cons>`, its class, and its dictionary form."""

    start: int
    end: int
    sem: str
    lex: str


def read_genia(
    source: Source, raw_text: bool = False, coordinations: bool = False
) -> Iterator[Document]:
    """Yields a record for each sentence.

    # Parameters

    raw_text : whether our tokenizer cuts the text, and not the edges of the terms.
    coordinations : whether each conjunct of "B and T cells" is a mention, if need be with a gap.
    """
    left_out = 0
    for article in read_elements(source, "article", "sentence"):
        doc_id = article.findtext(".//bibliomisc", "").strip() or None
        for sentence in article.iter("sentence"):
            terms: list[Term] = []
            text = _flatten(sentence, "", terms)
            mentions = [
                Mention([(start, end)], _TYPE_BY_PREFIX[prefix[0]])
                for start, end, sem, _ in terms
                if (prefix := _PREFIX.match(sem.lower()))
            ]
            left_out += sum(bool(term.sem) for term in terms) - len(mentions)
            location = location_of(sentence, source)
            if raw_text:
                document = text_document(text, location, doc_id=doc_id)
            else:
                offsets = _cut_at_terms(text, terms)
                document = text_document(text, location, offsets, doc_id=doc_id)
                mentions, document.notices = _one_type_a_span(mentions, text, location)
            for term in terms if coordinations else ():
                conjuncts = _split_coordination(term, terms, document)
                left_out -= bool(conjuncts)
                mentions += conjuncts
            yield set_character_mentions(document, sorted(mentions, key=lambda m: m.pieces[0]))
    if left_out:
        kept = ", ".join(TYPES)
        which = "coordinations that cannot be split" if coordinations else "coordinations"
        logger.info(f"Left out {left_out:,} terms: {which}, and types other than {kept}")


def _flatten(element: Any, text: str, terms: list[Term]) -> str:
    """Adds an element's text to `text`, and its terms to `terms`, inner ones first."""
    start = len(text)
    text += element.text or ""
    for child in element:
        text = _flatten(child, text, terms) + (child.tail or "")
    if element.tag.lower() == "cons":
        sem, lex = (element.get(key) or element.get(key.upper(), "") for key in ("sem", "lex"))
        terms.append(Term(start, len(text), sem, lex))
    return text


def _split_coordination(whole: Term, terms: list[Term], document: Document) -> list[Mention]:
    """Returns the conjuncts of a term such as `(AND G#cell_type G#cell_type)`.

    A star in a part's `lex` says where the rest goes: `B*`, `T*` and `*cell`. Of the first, middle
    and last parts, one kind has a part for each conjunct, and the others are shared by all.
    """
    prefixes = [_PREFIX.match(name) for name in _CLASS.findall(whole.sem.lower())]
    if not (whole.sem.startswith("(") and any(prefixes)):
        return []
    starred = [t for t in terms if "*" in t.lex and t is not whole and _is_within(t, whole)]
    kinds = defaultdict(list)
    for number, part in enumerate(starred):  # Any that holds it comes later.
        if not any(_is_within(part, later) for later in starred[number + 1 :]):
            kinds[part.lex.startswith("*"), part.lex.endswith("*")].append(part[:2])
    *shared, own = sorted(kinds.values(), key=len) or [[]]
    if len(own) != len(prefixes) or any(len(parts) > 1 for parts in shared):
        message = f"{document.get_text()[whole.start : whole.end]!r} cannot be split"
        document.notices.append(Notice("coordination", message, document.location))
        return []
    return [
        Mention(sorted([part, *chain.from_iterable(shared)]), _TYPE_BY_PREFIX[prefix[0]])
        for part, prefix in zip(own, prefixes, strict=True)
        if prefix
    ]


def _is_within(inner: Term, outer: Term) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _cut_at_terms(text: str, terms: list[Term]) -> list[tuple[int, int]]:
    edges = sorted({0, len(text), *(edge for term in terms for edge in term[:2])})
    return [word.span() for piece in pairwise(edges) for word in _WORD.finditer(text, *piece)]


def _one_type_a_span(
    mentions: list[Mention], text: str, location: Location
) -> tuple[list[Mention], list[Notice]]:
    """The benchmark's rule for a span with two types: protein wins, or else the inner element."""
    winners: dict[tuple[int, int], str] = {}
    for mention in mentions:
        if mention.type == "protein" or mention.pieces[0] not in winners:
            winners[mention.pieces[0]] = mention.type
    kept, notices = [], []
    for mention in mentions:
        start, end = mention.pieces[0]
        if mention.type == winners[start, end]:
            kept.append(mention)
        else:
            message = f"{text[start:end]!r} is kept as {winners[start, end]}, not as {mention.type}"
            notices.append(Notice("two types", message, location))
    return kept, notices


register_format(
    Format(
        name="genia",
        description="GENIA XML, with the benchmark's tokens",
        detect=lambda source: source.head.lstrip()[:1] == "<" and bool(_TERM.search(source.head)),
        read=read_genia,
    )
)
register_format(
    Format(
        name="genia-raw",
        description="GENIA XML, with our tokenizer",
        read=partial(read_genia, raw_text=True),
    )
)
