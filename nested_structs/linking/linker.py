"""The step that gives mentions their identifiers."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from rapidfuzz import fuzz, utils

from nested_structs.files import BUILTIN_FOLDER
from nested_structs.linking.abbreviations import Abbreviations, find_bracketed
from nested_structs.linking.concept import EXACT
from nested_structs.linking.index import Candidate, Index, choose
from nested_structs.linking.species import GENE_TAXA, SpeciesOfText
from nested_structs.structures import Document, Span

BUILTIN_FILES = {
    name: BUILTIN_FOLDER / f"linker_{name.lower()}.npz"
    for name in ("CellLine", "Chemical", "Disease", "Gene", "Species")
}
_RS_NUMBER = re.compile(r"\brs ?(\d+)\b", re.IGNORECASE)
_TAXON = re.compile(r"NCBITaxon:(\d+)")
_SHORT_GENUS = re.compile(r"([A-Z])\. ?([a-z]{3,}.*)")
_DRUG_INDUCED = re.compile("(?:Drug|Substance)[- ]Induced")
_CAUSE = re.compile(
    "(?i)induc|toxic|poison|overdos|side.effect|adverse|abuse|caused by|after|follow"
)
_BRAND_NAME = re.compile("[A-Z][a-z]{5,}")
_NUMBERED_SYMBOL = re.compile(r"(?=.*\d).{4,}")
_LEAST_LIKENESS = 65
"""From 0 to 100: that of an unknown long form to the concept that its abbreviation names."""
_LONGEST_AMBIGUOUS_SYMBOL = 3


@cache
def load_builtin(type: str) -> Index:
    """Returns the built-in vocabulary of a type of `BUILTIN_FILES`."""
    return Index(BUILTIN_FILES[type].read_bytes())


class Linker:
    """A `Step` that sets each mention's `identifier` and `concept`, where one concept fits.

    A mention that has an identifier keeps it.

    # Parameters

    vocabularies : the index for each type of mention.
    variant_type : the type of the mentions that are linked to dbSNP by their rs numbers.
    """

    def __init__(self, vocabularies: Mapping[str, Index], variant_type: str | None = None) -> None:
        self._vocabularies = dict(vocabularies)
        self._variant_type = variant_type

    def annotate(self, documents: list[Document]) -> list[Document]:
        for document in documents:
            if mentions := document.mentions:
                links = self._link(document, mentions)
                document.set_mentions([self._apply(span, links.get(span)) for span in mentions])
        return documents

    def search(self, words: str, type: str, limit: int = 10) -> list[tuple[str, str]]:
        """Lists the identifier and name of concepts to choose from, the likeliest first.

        # Parameters

        words : an identifier, a name, or a part of a preferred name.
        type : that of the mention. One with no vocabulary has no concepts.
        limit : the most to list.
        """
        index = self._vocabularies.get(type)
        found = index.search(" ".join(words.split()), limit) if index else ()
        return [(concept.identifier, concept.name) for concept in found]

    def _link(self, document: Document, mentions: list[Span]) -> dict[Span, Candidate | None]:
        links = _link_variants(document, [m for m in mentions if m.type == self._variant_type])
        names = {m: document.mention_text(m) for m in mentions if m.type in self._vocabularies}
        if not names:
            return links
        context = _Context(Abbreviations(document, list(names)), names)
        genes = {}
        for span, name in names.items():
            index = self._vocabularies[span.type]
            candidates = context.find(index, span.type, name)
            if candidates and _DRUG_INDUCED.search(candidates[0].name):
                candidates = _check_cause(document, candidates)
            if candidates and candidates[0].is_gene:
                genes[span] = candidates
            else:
                links[span] = choose(candidates)
        if genes:
            taxa = _find_taxa(mentions, links)
            species = SpeciesOfText(document, taxa, {names[span]: genes[span] for span in genes})
            for span in genes:
                known = self._vocabularies[span.type].taxa
                links[span] = species.choose_gene(span, names[span], known)
        return links

    def _apply(self, span: Span, link: Candidate | None) -> Span:
        if span.identifier:
            index = None if span.concept else self._vocabularies.get(span.type)
            link = index.get(span.identifier) if index else None
        return span.with_concept(link.identifier, link.name) if link else span


class _Context:
    """Looks names up in the light of the other names in their document."""

    def __init__(self, abbreviations: Abbreviations, names: Mapping[Span, str]) -> None:
        self._abbreviations = abbreviations
        self._names: dict[str, dict[str, None]] = defaultdict(dict)
        for span, name in names.items():
            self._names[span.type][name] = None
        self._short_forms = {
            (type_, long): name
            for type_, own in self._names.items()
            for name in own
            for long in abbreviations.get_long_forms(name)
        }
        self._found: dict[tuple[str, str], Sequence[Candidate]] = {}

    def find(self, index: Index, type_: str, name: str) -> Sequence[Candidate]:
        """Returns a name's candidates, ranked. An abbreviation and its long form get the same."""
        key = type_, self._short_forms.get((type_, name), name)
        if key not in self._found:
            self._found[key] = self._find(index, *key)
        return self._found[key]

    def _find(self, index: Index, type_: str, name: str) -> Sequence[Candidate]:
        own = index.find(name)
        if long_forms := self._abbreviations.get_long_forms(name):
            found = [
                index.find(self._abbreviations.expand(form)) or index.find(form)
                for form in long_forms
            ]
            return _reconcile(name, own, long_forms[0], max(found, key=_get_score))
        if genus := _SHORT_GENUS.fullmatch(name):  # `S. aureus`
            for other in self._names[type_]:
                if other[0] == genus[1] and other.partition(" ")[2] == genus[2] and other != name:
                    return index.find(other) or own
        if _get_score(own) < 1 and (expanded := self._abbreviations.expand(name)) != name:
            return max(index.find(expanded), own, key=_get_score)
        return own


def _get_score(candidates: Sequence[Candidate]) -> float:
    return candidates[0].score if candidates else 0


def _reconcile(
    short: str, of_short: Sequence[Candidate], long: str, of_long: Sequence[Candidate]
) -> Sequence[Candidate]:
    """Returns the candidates of an abbreviation, given its own and those of its long form."""
    if not of_short:
        return of_long
    # A symbol may say more than its long form: `coronavirus disease (COVID-19)`.
    is_symbol = _NUMBERED_SYMBOL.fullmatch(short) and of_short[0].weight > EXACT
    if is_symbol and not (_get_score(of_long) == 1 and re.search(r"\d", long)):
        return of_short
    if of_long:
        identifiers = {candidate.identifier for candidate in of_long}
        common = [candidate for candidate in of_short if candidate.identifier in identifiers]
        return common if common and not choose(of_long) else of_long
    if of_short[0].is_gene:
        return of_short if len(short) > _LONGEST_AMBIGUOUS_SYMBOL else ()
    if _BRAND_NAME.fullmatch(short):
        return of_short
    likeness = fuzz.token_set_ratio(long, of_short[0].name, processor=utils.default_process)
    return of_short if likeness >= _LEAST_LIKENESS else ()


def _check_cause(document: Document, candidates: Sequence[Candidate]) -> Sequence[Candidate]:
    """Keeps `psychosis` from the concept that a corpus of side effects means by it."""
    if _CAUSE.search(document.text or " ".join(document.tokens)):
        return candidates
    return [candidate for candidate in candidates if not _DRUG_INDUCED.search(candidate.name)]


def _find_taxa(mentions: list[Span], links: Mapping[Span, Candidate | None]) -> dict[Span, int]:
    """Returns, for each mention of a species, the taxon whose genes it has."""
    taxa = {}
    for span in mentions:
        link = links.get(span)
        if taxon := _TAXON.fullmatch(span.identifier or (link.identifier if link else "")):
            species = load_builtin("Species").get(taxon[0])
            number = species.taxon if species else int(taxon[1])
            taxa[span] = GENE_TAXA.get(number, number)
    return taxa


def _link_variants(document: Document, variants: list[Span]) -> dict[Span, Candidate | None]:
    """Links rs numbers, and the other names that a text gives them: `C677T (rs1801133)`."""
    names = {span: document.mention_text(span) for span in variants}
    own = {name: set(_RS_NUMBER.findall(name)) for name in names.values()}
    numbers = {name: set(found) for name, found in own.items()}
    for outer, inner in find_bracketed(document, variants):
        is_alone = document.tokens[inner.end] != ","
        for name, other in (names[outer], names[inner]), (names[inner], names[outer]):
            # A name with no position, such as `G>A`, may be that of several variants.
            if is_alone and not own[name] and re.search(r"\d", name):
                numbers[name] |= own[other]
    return {
        span: Candidate(f"dbSNP:rs{number}", f"rs{number}", 0, 0)
        for span, name in names.items()
        if len(numbers[name]) == 1
        for number in numbers[name]
    }
