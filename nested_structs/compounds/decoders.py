"""Decoders: from a scorer's scores to one valid tree for each compound."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from allennlp.common import Registrable
from allennlp.nn.chu_liu_edmonds import decode_mst
from torch import Tensor

from nested_structs.compounds.chart import IMPOSSIBLE, Chart, Parse, Place
from nested_structs.compounds.scorers import BiaffineScorer, CompoundScorer
from nested_structs.structures import Compound, Span
from nested_structs.structures.arcs import NO_RELATION, Arc, repair_heads, repair_tree
from nested_structs.structures.compounds import from_splits

_SPLITS_AT_ONCE = 20_000


class CompoundDecoder(Registrable):
    """How trees are read off a scorer."""

    scorer_type: type[CompoundScorer] = CompoundScorer
    """The scorers that the decoder can work with."""
    gives_k_best = True
    """Whether the decoder can find more trees than the best one."""

    def __call__(
        self,
        scorer: CompoundScorer,
        encoded: Tensor,
        mask: Tensor,
        places: Sequence[Place],
        k_best: Sequence[int],
    ) -> list[list[Compound]]:
        """For each place its best trees, up to the number in `k_best` for its sentence."""
        raise NotImplementedError


@CompoundDecoder.register("chart")
class ChartDecoder(CompoundDecoder):
    """Exact CKY. A tree's score is its probability, and a span's is its marginal.

    Registered as a `CompoundDecoder` with the name "chart".
    """

    def __call__(
        self,
        scorer: CompoundScorer,
        encoded: Tensor,
        mask: Tensor,
        places: Sequence[Place],
        k_best: Sequence[int],
    ) -> list[list[Compound]]:
        trees = []
        for group in _group_by_memory(places):
            chart = Chart(group, scorer.grammar)
            scores = scorer.score_splits(encoded, chart).float()
            ks = [k_best[place.sentence] for place in group]
            parses = chart.k_best(scores, ks) if max(ks) > 1 else [[p] for p in chart.best(scores)]
            trees += _add_probabilities(parses, chart, scores)
        return trees


def _group_by_memory(places: Sequence[Place]) -> Iterator[list[Place]]:
    """Groups of compounds with a bounded number of splits, which grows as the cube of a length."""
    group: list[Place] = []
    splits = 0
    for place in places:
        group.append(place)
        splits += math.comb(place.end - place.start + 1, 3)
        if splits >= _SPLITS_AT_ONCE:
            yield group
            group, splits = [], 0
    if group:
        yield group


def _add_probabilities(
    parses: list[list[Parse]], chart: Chart, scores: Tensor
) -> list[list[Compound]]:
    log_partitions, marginals = (tensor.cpu().numpy() for tensor in chart.span_marginals(scores))
    columns = {name: column for column, name in enumerate(chart.grammar.types)}

    def scored(number: int, parse: Parse) -> Compound:
        tree = from_splits(parse.splits)
        spans = []
        for span in tree.spans:
            row = chart.span_number(number, span.start, span.end)
            spans.append(
                Span(span.start, span.end, span.type, marginals.item(row, columns[span.type]))
            )
        probability = math.exp(min(parse.score - log_partitions.item(number), 0.0))
        return Compound(tree.start, tree.end, tuple(spans), probability)

    return [[scored(number, parse) for parse in found] for number, found in enumerate(parses)]


@CompoundDecoder.register("spanning_tree")
class SpanningTreeDecoder(CompoundDecoder):
    """The paper's decoder: the sentence's best spanning tree, repaired where it is no parse.

    The score of a tree or span is the product of the probabilities of the arcs inside it.
    Registered as a `CompoundDecoder` with the name "spanning_tree".
    """

    scorer_type = BiaffineScorer
    gives_k_best = False

    def __call__(
        self,
        scorer: CompoundScorer,
        encoded: Tensor,
        mask: Tensor,
        places: Sequence[Place],
        k_best: Sequence[int],
    ) -> list[list[Compound]]:
        assert isinstance(scorer, BiaffineScorer)
        head_scores = scorer.score_heads(encoded, mask).log_softmax(2).detach().cpu().numpy()
        heads = [
            spanning_tree(scores[:length, :length])
            for scores, length in zip(head_scores, mask.sum(1).tolist(), strict=True)
        ]
        inner_arcs = [
            (sentence, token, head)
            for sentence, start, end in places
            for token, head in repair_heads(heads[sentence], start, end).items()
        ]
        sentences, tokens, new_heads = (
            np.array(inner_arcs, dtype=np.int64).reshape(-1, 3).T.tolist()
        )
        link_scores = scorer.score_links(encoded[sentences, tokens], encoded[sentences, new_heads])
        best = link_scores.masked_fill(~scorer.grammar.usable, IMPOSSIBLE).log_softmax(1).max(1)

        arcs = [[Arc(head, NO_RELATION) for head in row] for row in heads]
        log_probabilities = np.zeros(mask.shape)
        labelled = zip(inner_arcs, best.indices.tolist(), best.values.tolist(), strict=True)
        for (sentence, token, head), link, link_score in labelled:
            arcs[sentence][token] = Arc(head, str(scorer.grammar.links[link]))
            log_probabilities[sentence, token] = head_scores[sentence, token, head] + link_score
        return [
            [_add_products(repair_tree(arcs[sentence], start, end), log_probabilities[sentence])]
            for sentence, start, end in places
        ]


def _add_products(tree: Compound, log_probabilities: np.ndarray) -> Compound:
    spans = tuple(
        replace(span, score=math.exp(log_probabilities[span.start : span.end - 1].sum()))
        for span in tree.spans
    )
    return replace(tree, spans=spans, score=spans[0].score)


def spanning_tree(scores: np.ndarray) -> list[int]:
    """Each token's head in the best tree. `scores[dependent, head]` has the root last."""
    root = len(scores) - 1
    heads = scores[:root].argmax(1)
    if (heads > np.arange(root)).all():  # Arcs that all point forwards make no cycle.
        return heads.tolist()
    # AllenNLP wants [head, dependent] with the root first.
    energy = scores[::-1, ::-1].T.astype(np.float64)
    energy[:, 0] = IMPOSSIBLE
    reversed_heads, _ = decode_mst(energy, root + 1, has_labels=False)
    return (root - reversed_heads[:0:-1]).tolist()
