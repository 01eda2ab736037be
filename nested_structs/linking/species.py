"""Decides whose gene a mention is, by the species that its text speaks of."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from nested_structs.linking.concept import HUMAN
from nested_structs.linking.index import Candidate, choose
from nested_structs.linking.keys import HUMAN_PREFIX
from nested_structs.structures import Document, Span

MOUSE, RAT = 10090, 10116
MICROBE = 0
"""Stands for any virus or bacterium. A text on one is mostly on the genes of its host."""

GENE_TAXA = {10088: MOUSE, 10114: RAT, 4932: 559292, 4896: 284812, 9821: 9823, 7215: 7227}
"""The taxa under which NCBI Gene lists the genes of other ones."""

# These serve where no model finds species.
_WORDS = {
    HUMAN: "human humans patient patients women men",
    MOUSE: "mouse mice murine",
    RAT: "rat rats",
    7955: "zebrafish",
    7227: "drosophila",
    6239: "elegans",
    3702: "arabidopsis",
    559292: "yeast cerevisiae",
}
_TAXA = {
    spelling: taxon
    for taxon, words in _WORDS.items()
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
    if spelling not in ("MEN", "RAT")
}
_PEOPLE = frozenset(["patient", "patients", "women", "men"])


class SpeciesOfText:
    """The species that a document speaks of.

    # Parameters

    document : its words for the commonest species count, whether or not they are mentions.
    mentions : the taxon, or `MICROBE`, of each mention of a species.
    genes : the candidates of each name of a gene in it, of any species, ranked.
    """

    def __init__(
        self,
        document: Document,
        mentions: Mapping[Span, int],
        genes: Mapping[str, Sequence[Candidate]],
    ) -> None:
        self._tokens, self._genes = document.tokens, genes
        by_end = {end: _TAXA[word] for end, word in enumerate(self._tokens, 1) if word in _TAXA}
        for span, taxon in sorted(mentions.items(), key=lambda pair: pair[0].size):
            for end in range(span.start + 1, span.end):  # `human immunodeficiency virus`
                by_end.pop(end, None)
            by_end[span.end] = taxon
        self._by_end = by_end
        self._host_ends = sorted(end for end, taxon in by_end.items() if taxon != MICROBE)
        counts = Counter(by_end[end] for end in self._host_ends)
        self._ranking = [taxon for taxon, _ in counts.most_common()]
        self._sentence_ends = [end for _, end in document.sentences or [(0, len(self._tokens))]]
        self._spellers = {
            name: {gene.taxon for gene in candidates if gene.name == name}
            for name, candidates in genes.items()
        }
        """For each name, the species whose official symbol it is, letter for letter."""
        of_mice = sum(map(_is_of_mice, self._spellers.values()))
        self._spells_as_mice = of_mice > sum(HUMAN in taxa for taxa in self._spellers.values())

    def choose_gene(self, span: Span, name: str, known: Collection[int]) -> Candidate | None:
        """Returns the candidate of the right species, or `None`.

        # Parameters

        span, name : the mention, and its words.
        known : the taxa of which the vocabulary has genes.
        """
        for taxon in self._list_taxa(span, self._spellers[name], known):
            own = [gene for gene in self._genes[name] if gene.taxon == taxon]
            is_renamed = own and own[0].name != name.upper()
            if taxon == HUMAN and is_renamed and _is_of_mice(self._spellers[name]):  # `Trp53`
                return next(
                    gene for gene in self._genes[name] if gene.taxon == MOUSE and gene.name == name
                )
            if own:
                return choose(own)
        return None

    def _list_taxa(self, span: Span, spellers: set[int], known: Collection[int]) -> list[int]:
        """Returns the species whose gene the mention may be, the likeliest first."""
        for end in (span.start + 1, span.start):  # `murine IL-6`
            if end in self._by_end and end < span.end and self._tokens[end - 1] not in _PEOPLE:
                return [self._by_end[end]]
        if HUMAN_PREFIX.match(self._tokens[span.start]) and not spellers:
            return [HUMAN]
        if not self._ranking:
            if len(known) == 1:
                return list(known)
            return [MOUSE] if self._spells_as_mice or _is_of_mice(spellers) else [HUMAN]
        ranking = self._ranking
        if len(ranking) > 1:
            if len(near := self._list_hosts_of_sentence(span)) == 1:
                ranking = sorted(ranking, key=lambda taxon: taxon not in near)
            if HUMAN not in spellers:
                ranking = sorted(ranking, key=lambda taxon: taxon not in spellers)
        return [ranking[0], *(taxon for taxon in ranking[1:] if taxon in spellers)]

    def _list_hosts_of_sentence(self, span: Span) -> set[int]:
        number = bisect_right(self._sentence_ends, span.start)
        edges = self._sentence_ends[number - 1] if number else 0, self._sentence_ends[number]
        first, last = (bisect_right(self._host_ends, edge) for edge in edges)
        return {self._by_end[end] for end in self._host_ends[first:last]}


def _is_of_mice(spellers: set[int]) -> bool:
    """Whether a symbol is written as a mouse's is: `Sox9`, not `SOX9`."""
    return MOUSE in spellers and HUMAN not in spellers
