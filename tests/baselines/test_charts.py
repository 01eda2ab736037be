import math
from functools import cache, partial
from itertools import product

import pytest
import torch

from nested_structs.baselines.parsers.charts import (
    compute_shares,
    inside,
    lexicalized_inside,
    make_gold_labels,
    mask_unobserved,
    maximum,
)
from nested_structs.baselines.parsers.lexicalized import LexicalizedParser
from nested_structs.baselines.parsers.parser import Labelled, Sequences
from nested_structs.baselines.parsers.tree_crf import PartiallyObservedTreeCrf

CPU = torch.device("cpu")
LENGTHS = [5, 1, 3, 2, 4]
GOLD = [
    [Labelled(1, 4, 2), Labelled(1, 3, 1), Labelled(4, 5, 1)],
    [Labelled(0, 1, 2)],
    [],
    [Labelled(0, 2, 1)],
    [Labelled(0, 4, 1), Labelled(2, 4, 2), Labelled(3, 4, 2)],
]
REDUCTIONS = pytest.mark.parametrize("reduce", [torch.logsumexp, maximum], ids=["sum", "best"])


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@cache
def headed_trees(start, end):
    """Each as its (start, end, head) nodes, the root first, and its (child node, head) arcs."""
    if end - start == 1:
        return [([(start, end, start)], [])]
    return [
        ([(start, end, head[0][2]), *left, *right], [*a, *b, (dependent[0], head[0][2])])
        for middle in range(start + 1, end)
        for (left, a), (right, b) in product(headed_trees(start, middle), headed_trees(middle, end))
        for head, dependent in ((left, right), (right, left))
    ]


def trees(length):
    return sorted({tuple(node[:2] for node in nodes) for nodes, _ in headed_trees(0, length)})


def labelled_trees(length, labels):
    for tree in trees(length):
        for chosen in product(range(labels), repeat=len(tree)):
            yield [(*span, label) for span, label in zip(tree, chosen, strict=True)]


def worth(scores, nodes):
    return sum(scores[start][end - start - 1][label] for start, end, label in nodes)


def arc_worth(arcs, nodes, attached):
    root = nodes[0][2]
    return arcs[root][root] + sum(arcs[child[2]][head] for child, head in attached)


def log_sum(values):
    return math.log(sum(map(math.exp, values)))


def has_label(nodes):
    return {tuple(node[:3]) for node in nodes if node[2]}


def assert_same_totals_and_gradients(chart, enumerated, *scores):
    totals, shares = compute_shares(chart, *scores)
    expected, expected_shares = compute_shares(enumerated, *scores)
    for found, right in zip([totals, *shares], [expected, *expected_shares], strict=True):
        assert torch.allclose(found, right, atol=1e-5)


@REDUCTIONS
def test_totals_marginals_and_best_trees_are_those_of_enumeration(reduce):
    def enumerated(scores):
        each = (
            [sum(scores[row, s, e - s - 1] for s, e in tree) for tree in trees(length)]
            for row, length in enumerate(LENGTHS)
        )
        return torch.stack([reduce(torch.stack(values), 0) for values in each])

    chart = partial(inside, lengths=LENGTHS, reduce=reduce)
    assert_same_totals_and_gradients(chart, enumerated, torch.randn(5, 5, 5))


@REDUCTIONS
def test_the_lexicalized_chart_is_the_enumeration_of_trees_with_heads(reduce):
    passing_on = torch.randn(5, 5, 5)

    def enumerated(spans, arcs):
        totals = []
        for row, length in enumerate(LENGTHS):
            values = []
            for nodes, attached in headed_trees(0, length):
                starts, ends, heads = torch.tensor(nodes).T
                passing = set(nodes[1:]) - {child for child, _ in attached}
                values.append(
                    spans[row, starts, ends - starts - 1, heads - starts].sum()
                    + arc_worth(arcs[row], nodes, attached)
                    + sum(passing_on[row, s, e - s - 1] for s, e, _ in passing)
                )
            totals.append(reduce(torch.stack(values), 0))
        return torch.stack(totals)

    chart = partial(lexicalized_inside, lengths=LENGTHS, reduce=reduce, passing_on=passing_on)
    scores = torch.randn(5, 5, 5, 5), torch.randn(5, 5, 5)
    assert_same_totals_and_gradients(chart, enumerated, *scores)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_masked_inside_sums_the_trees_that_agree_with_the_gold(smoothing):
    lengths, gold, scores = LENGTHS[1:], GOLD[1:], torch.randn(4, 4, 4, 3)
    gold[1] = [Labelled(0, 2, 1)]
    masked = mask_unobserved(scores, make_gold_labels(gold, 4, CPU), gold, smoothing)
    totals = inside(masked, lengths, torch.logsumexp).tolist()
    for total, own, length, spans in zip(totals, scores.tolist(), lengths, gold, strict=True):
        labels, weights = {span[:2]: span.label for span in spans}, []
        for nodes in labelled_trees(length, 3):
            weights.append(math.exp(worth(own, nodes)))
            for s, e, label in nodes:
                crosses = any(a < s < b < e or s < a < e < b for a, b in labels)
                weights[-1] *= smoothing if crosses else label == labels.get((s, e), 0)
            assert smoothing or bool(weights[-1]) == (has_label(nodes) == has_label(spans))
        assert total == pytest.approx(math.log(sum(weights)), abs=1e-4)


@pytest.mark.parametrize("rooted", [False, True])
def test_the_tree_crf_gives_the_best_tree_with_its_marginals(rooted):
    lengths, scores = [4, 1, 3, 2], torch.randn(4, 4, 4, 3)
    found = PartiallyObservedTreeCrf(4, 3).decode(scores, lengths, rooted)
    for spans, own, length in zip(found, scores.tolist(), lengths, strict=True):
        every = [
            (math.exp(worth(own, nodes)), has_label(nodes))
            for nodes in labelled_trees(length, 3)
            if not rooted or (nodes[0][2] and not any(n for s, e, n in nodes[1:] if e - s == 1))
        ]
        assert has_label(spans) == max(every)[1]
        for span in spans:
            share = sum(w for w, tree in every if span[:3] in tree) / sum(w for w, _ in every)
            assert span.score == pytest.approx(share, abs=1e-4)


def test_the_tree_crf_normalizes_each_sequence_over_its_own_spans():
    scores = PartiallyObservedTreeCrf(4, 3).score(sequences([3, 5]))[0]
    own = torch.cat([scores[start, : 3 - start] for start in range(3)])
    assert (own.mean().item(), own.pow(2).mean().item()) == pytest.approx((0, 1), abs=1e-2)


def sequences(lengths):
    places = [(row, 0, length) for row, length in enumerate(lengths)]
    return Sequences(places, CPU, 3 * torch.randn(len(lengths), max(lengths), 4))


def label_chances(parser, scores, row, start, end, head):
    return parser._label(scores.factors, *torch.tensor([row, start, end, head]))


def test_the_lexicalized_loss_and_its_gradient_are_those_of_enumeration():
    parser, lengths, gold = LexicalizedParser(4, 3, hidden_dim=4), LENGTHS[1:], GOLD[1:]
    scores, expected = parser.score(sequences(lengths)), 0
    for row, (length, spans) in enumerate(zip(lengths, gold, strict=True)):
        labels = {span[:2]: span.label for span in spans}
        either, of_all, of_gold, labelling = scores.spans[row].logsumexp(-1), [], [], []
        for nodes, attached in headed_trees(0, length):
            arcs = arc_worth(scores.arcs[row], nodes, attached)
            of_all.append(arcs + sum(either[s, e - s - 1] for s, e, _ in nodes))
            marked = [node for node in nodes if node[:2] in labels]
            if len(marked) == len(labels):
                passing = set(marked) - {nodes[0], *(child for child, _ in attached)}
                bits = [(s, e, int((s, e) in labels)) for s, e, _ in nodes]
                of_gold.append(arcs + worth(scores.spans[row], bits) - 0.4 * len(passing))
                right = (label_chances(parser, scores, row, *n)[labels[n[:2]] - 1] for n in marked)
                labelling.append(sum(right, torch.zeros(())))
        of_all, of_gold, labelling = map(torch.stack, (of_all, of_gold, labelling))
        expected += of_all.logsumexp(0) - of_gold.logsumexp(0)
        expected -= of_gold.softmax(0).detach() @ labelling
    loss = parser.loss(scores, lengths, gold)
    assert loss.item() == pytest.approx(expected.item(), abs=1e-4)
    gradients = (torch.autograd.grad(each, scores, retain_graph=True) for each in (loss, expected))
    assert all(torch.allclose(*pair, atol=1e-5) for pair in zip(*gradients, strict=True))


def test_the_lexicalized_parser_labels_its_best_tree_by_its_heads():
    parser, lengths = LexicalizedParser(4, 3, hidden_dim=4), [4, 3, 1]
    scores = parser.score(sequences(lengths))
    scores = scores._replace(spans=torch.randn_like(scores.spans), arcs=torch.randn(3, 4, 4))
    found = parser.decode(scores, lengths, rooted=False)
    assert sum(map(len, found)) > 3
    for row, length in enumerate(lengths):
        spans, arcs, every = scores.spans[row].tolist(), scores.arcs[row].tolist(), []
        for nodes, attached in headed_trees(0, length):
            for bits in product((0, 1), repeat=len(nodes)):
                pairs = list(zip(nodes, bits, strict=True))
                value = worth(spans, [(s, e, bit) for (s, e, _), bit in pairs])
                heads = {(s, e): head for (s, e, head), bit in pairs if bit}
                every.append((value + arc_worth(arcs, nodes, attached), heads))
        _, heads = max(every, key=lambda tree: tree[0])
        assert {span[:2] for span in found[row]} == set(heads)
        for start, end, label, score in found[row]:
            chances = label_chances(parser, scores, row, start, end, heads[start, end])
            share = log_sum(v for v, tree in every if (start, end) in tree)
            share -= log_sum(value for value, _ in every)
            assert label == 1 + chances.argmax()
            assert score == pytest.approx(math.exp(share + chances.max().item()), abs=1e-4)
