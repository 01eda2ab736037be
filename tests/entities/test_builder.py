import pytest
import torch

from nested_structs.entities.builder import OUTSIDE_ID, HypergraphBuilder
from nested_structs.entities.direction import Direction, DirectionScores
from nested_structs.entities.proposer import BoundaryProposer

LENGTHS = [7, 1, 4]
MASK = torch.arange(7) < torch.tensor(LENGTHS)[:, None]


def random_direction(seed, initialized, **builder):
    torch.manual_seed(seed)
    direction = Direction(BoundaryProposer(6), HypergraphBuilder(6, 4, initialized, 5, **builder))
    roles = ["proposer", "subsequence"] + ["boundary"] * initialized
    return direction, {role: 3 * torch.randn(3, 7, 6) for role in roles}


def build(direction, states):
    scores = direction(states)
    return direction.build(scores, direction.propose(scores, MASK), MASK)


def naive_probabilities(builder, states, row, start):
    """Eq. 7 to 9 for one candidate, to the end of its sentence."""
    initial = torch.zeros(1, 5)
    if "boundary" in states:
        initial = builder.projection(states["boundary"][row, start])[None]
    hidden, _ = builder.lstm(states["subsequence"][row, start : LENGTHS[row]], (initial, initial))
    return builder.tagger(hidden).softmax(-1)


@pytest.mark.parametrize("initialized", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_batched_building_equals_one_candidate_at_a_time(seed, initialized):
    direction, states = random_direction(seed, initialized)
    direction.proposer._threshold = 0.0
    for row, built in enumerate(build(direction, states)):
        assert list(built.tags) == list(range(LENGTHS[row]))
        for start in built.tags:
            best = naive_probabilities(direction.builder, states, row, start).max(-1)
            tags = best.indices.tolist()
            stop = tags.index(OUTSIDE_ID) + 1 if OUTSIDE_ID in tags else len(tags)
            assert built.tags[start] == tags[:stop]
            assert built.probabilities[start] == pytest.approx(best.values[:stop].tolist(), 1e-4)


@pytest.mark.parametrize("loss", ["one_versus_rest", "cross_entropy"])
@pytest.mark.parametrize("initialized", [True, False])
def test_batched_loss_equals_the_formula(loss, initialized):
    direction, states = random_direction(0, initialized, loss=loss)
    gold = [{1: [2, 1, 3, 0], 5: [1, 2]}, {}, {0: [3, 0]}]
    is_gold = torch.tensor([[start in graphs for start in range(7)] for graphs in gold])
    logits = direction.proposer(states["proposer"])

    terms = []
    for row, start in direction.proposer.choose_training_candidates(
        logits, is_gold, MASK
    ).nonzero():
        tags = gold[row].get(int(start), [OUTSIDE_ID])
        p = naive_probabilities(direction.builder, states, row, start)[: len(tags)]
        right = torch.eye(4, dtype=torch.bool)[tags]
        if loss == "cross_entropy":
            terms.append(-p[right].log().sum())
        else:
            terms.append(-(p[right].log().sum() + (1 - p[~right]).log().sum()) / len(tags))
    expected = sum(terms) / (3 if loss == "cross_entropy" else len(terms))
    expected += direction.proposer.loss(logits, is_gold, MASK)
    assert torch.allclose(direction.loss(direction(states), MASK, gold), expected, rtol=1e-4)


def test_a_mean_of_scores_builds_from_the_mean_logits():
    members = [random_direction(0, True), random_direction(1, False)]
    scores = DirectionScores.mean([direction(states) for direction, states in members])
    boundaries = [direction.proposer(states["proposer"]) for direction, states in members]
    assert torch.allclose(scores.boundaries, sum(boundaries) / 2)
    for row, built in enumerate(members[0][0].build(scores, MASK, MASK)):
        for start in range(LENGTHS[row]):
            logs = [naive_probabilities(d.builder, s, row, start).log() for d, s in members]
            expected = (sum(logs) / 2).softmax(-1)
            best, steps = expected.max(-1), len(built.tags[start])
            assert built.tags[start] == best.indices[:steps].tolist()
            assert built.probabilities[start] == pytest.approx(best.values[:steps].tolist(), 1e-4)
            read = scores.tags.along(torch.tensor([7 * row + start]), torch.tensor([len(expected)]))
            assert torch.allclose(read[0].softmax(-1), expected, atol=1e-5)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_only_the_nearest_starts_pass_over_a_token(depth):
    direction, states = random_direction(0, True, max_depth=depth)
    direction.builder.tagger.bias.data[OUTSIDE_ID] = -100
    built = direction.build(direction(states), MASK, MASK)
    for graphs, length in zip(built, LENGTHS, strict=True):
        assert [len(tags) for tags in graphs.tags.values()] == [
            min(depth, length - start) for start in range(length)
        ]


@pytest.mark.parametrize(("depth", "warnings"), [(2, 1), (6, 1), (7, 0)])
def test_the_depth_limit_warns_once_and_only_when_it_cuts(depth, warnings, caplog):
    direction, states = random_direction(0, True, max_depth=depth)
    direction.builder.tagger.bias.data[OUTSIDE_ID] = -100
    for _ in range(2):
        direction.build(direction(states), MASK, MASK)
    assert caplog.text.count("raise `model.builder.max_depth`") == warnings


def test_no_candidates_build_nothing():
    direction, states = random_direction(0, True)
    direction.proposer._threshold = 1.0
    assert build(direction, states) == [({}, {})] * 3


def test_focal_loss_weighs_both_sides_and_ignores_padding():
    p = torch.tensor([[0.8, 0.3, 0.9]])
    gold, mask = torch.tensor([[True, False, False]]), torch.tensor([[True, True, False]])
    expected = -0.9 * 0.2**2 * p[0, 0].log() - 0.1 * 0.3**2 * (1 - p[0, 1]).log()
    assert torch.allclose(BoundaryProposer(2).loss(p.logit(), gold, mask), expected)


def test_training_candidates_are_gold_and_the_best_others():
    proposer = BoundaryProposer(2, candidate_scale=3, min_candidates=2)
    logits = torch.arange(7.0).expand(3, 7)
    gold = torch.zeros_like(MASK)
    gold[0, 0] = True
    chosen = proposer.choose_training_candidates(logits, gold, MASK)
    assert [row.nonzero().flatten().tolist() for row in chosen] == [[0, 5, 6], [0], [2, 3]]
