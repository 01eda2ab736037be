"""Compound scores of whole sentences, and by groups of compounds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from nested_structs.errors import InputError
from nested_structs.scoring.alignment import Pair, components
from nested_structs.scoring.breakdowns import Group, Report
from nested_structs.scoring.compounds import (
    compound_scores,
    count_arcs,
    count_spans,
    is_scored,
    paper_arcs,
)
from nested_structs.scoring.fractions import share
from nested_structs.structures.arcs import COMPOUND_ROOT, NO_RELATION, Arc
from nested_structs.structures.document import Compound, Document, Span

_NO_HEAD = -1


class Parses:
    """Both parses of one sentence, whose words need not be cut alike."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.gold, self.predicted = pair.gold.compounds or [], pair.predicted.compounds or []
        self._gold_arcs, self._own_arcs = paper_arcs(pair.gold), paper_arcs(pair.predicted)
        self._arcs = self._on_gold_tokens(self._own_arcs)
        edges = pair.cuts.predicted
        self._located = {(edges[start], edges[end]) for start, end in _global_spans(self._own_arcs)}
        self._extents = {(each.start, each.end) for each in self.predicted}

    def count(self) -> Counter[str]:
        counts = self.count_spans(self.gold, self.predicted)
        counts.update(count_arcs(self._gold_arcs, self._arcs))
        # Those too that have no gold token to stand on.
        counts["predicted_arcs"] = sum(map(is_scored, self._own_arcs))
        return counts

    def count_spans(self, gold: list[Compound], predicted: list[Compound]) -> Counter[str]:
        """Of some compounds of each side. A right one has the gold's members, too."""
        cuts = self.pair.cuts
        expected = [_over_pieces(each, cuts.gold) for each in gold]
        found = [_over_pieces(each, cuts.predicted) for each in predicted]
        cut_right = [each for own, each in zip(gold, expected, strict=True) if self._cut_right(own)]
        counts = count_spans(expected, found)
        counts["right_compounds"] = count_spans(cut_right, found)["right_compounds"]
        counts["cut_right"] = len(cut_right)
        counts["located"] = sum((each.start, each.end) in self._located for each in expected)
        return counts

    def count_arcs(self, compound: Compound) -> Counter[str]:
        tokens = slice(compound.start, compound.end)
        return count_arcs(self._gold_arcs[tokens], self._arcs[tokens])

    def _cut_right(self, compound: Compound) -> bool:
        members = self.pair.cuts.counterparts[compound.start : compound.end]
        found = [token for token in members if token is not None]
        return len(found) == len(members) and (found[0], found[-1] + 1) in self._extents

    def _on_gold_tokens(self, arcs: list[Arc]) -> list[Arc]:
        """A member that the gold lacks is no head, and one that the prediction lacks has none."""
        counterparts = self.pair.cuts.counterparts
        heads = {own: token for token, own in enumerate([*counterparts, len(arcs)])}
        return [
            Arc(_NO_HEAD, NO_RELATION)
            if own is None
            else Arc(heads.get(arcs[own].head, _NO_HEAD), arcs[own].label)
            for own in counterparts
        ]


def scores(counts: Mapping[str, int]) -> dict[str, float]:
    located = share(counts.get("located", 0), counts.get("compounds", 0))
    return compound_scores(counts) | {"global_span_accuracy": located}


def losses(counts: Mapping[str, int]) -> dict[str, float]:
    """What EM loses where the members are wrong, and what it loses where only the tree is."""
    compounds, cut_right, right = (counts[k] for k in ("compounds", "cut_right", "right_compounds"))
    return {
        "cut_right": share(cut_right, compounds),
        "em_where_cut_right": share(right, cut_right),
        "em_lost_to_cuts": share(compounds - cut_right, compounds),
        "em_lost_to_trees": share(cut_right - right, compounds),
    }


def breakdowns(sentences: Sequence[Parses], train: Iterable[Document] | None) -> Report:
    report = {"by_components": _group_compounds(sentences, lambda each: each.tokens, len)}
    if train is None:
        return report

    def group(members: list[str]) -> str:
        return "seen" if tuple(members) in seen else "unseen"

    seen = set()
    for document in train:
        words = components(document)
        seen |= {tuple(words[each.start : each.end]) for each in document.compounds or ()}
    if not seen:
        raise InputError("the training file has no compounds")
    return report | {"by_seen": _group_compounds(sentences, components, group, ("seen", "unseen"))}


def _over_pieces(compound: Compound, edges: Sequence[int]) -> Compound:
    if isinstance(edges, range):  # Each token is one piece.
        return compound
    spans = tuple(Span(edges[each.start], edges[each.end], each.type) for each in compound.spans)
    return Compound(edges[compound.start], edges[compound.end], spans)


def _global_spans(arcs: Sequence[Arc]) -> set[tuple[int, int]]:
    """Each unbroken run of tokens that is all that hangs from one compound's root."""
    dependents = defaultdict(list)
    for token, arc in enumerate(arcs):
        if arc.label != COMPOUND_ROOT:
            dependents[arc.head].append(token)
    spans = set()
    for root in (token for token, arc in enumerate(arcs) if arc.label == COMPOUND_ROOT):
        members = [root]
        for member in members:  # The list grows as it is walked.
            members += dependents[member]
        if max(members) - min(members) + 1 == len(members):
            spans.add((min(members), max(members) + 1))
    return spans


def _group_compounds(
    sentences: Sequence[Parses],
    words_of: Callable[[Document], list[str]],
    key: Callable[[list[str]], Group],
    order: Sequence[Group] = (),
) -> Report:
    """`key` is given a compound's members: the gold's words, where it has them."""
    groups: dict[Group, Counter[str]] = defaultdict(Counter)
    for parses in sentences:
        gold_words, words = words_of(parses.pair.gold), list(words_of(parses.pair.predicted))
        for word, own in zip(gold_words, parses.pair.cuts.counterparts, strict=True):
            if own is not None:
                words[own] = word
        sides: dict[Group, tuple[list[Compound], list[Compound]]] = defaultdict(lambda: ([], []))
        for compound in parses.gold:
            name = key(gold_words[compound.start : compound.end])
            sides[name][0].append(compound)
            groups[name].update(parses.count_arcs(compound))
        for compound in parses.predicted:
            sides[key(words[compound.start : compound.end])][1].append(compound)
        for name, (gold, predicted) in sides.items():
            groups[name].update(parses.count_spans(gold, predicted))
    return {str(name): _row(groups[name]) for name in order or sorted(groups)}


def _row(counts: Counter[str]) -> Report:
    """Arc USS counts a sentence's plain words too, so a group of compounds has none."""
    row = {name: value for name, value in scores(counts).items() if name != "arc_uss"}
    return row | {"compounds": counts["compounds"]}
