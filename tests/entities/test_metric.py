import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.entities.metric import EntityF1
from nested_structs.structures import Discontinuous, Span

THRESHOLDS = [0.25, 0.5, 0.75]
spans = st.builds(
    Span,
    st.integers(0, 1),
    st.integers(2, 3),
    st.sampled_from("AB"),
    st.sampled_from([0.1, 0.25, 0.4, 0.5, 0.9]),
)


@given(st.lists(st.tuples(st.sets(spans), st.sets(spans)), max_size=4))
def test_every_threshold_equals_counting_by_hand(sentences):
    metric = EntityF1(THRESHOLDS)
    for predicted, gold in sentences:
        metric(predicted, gold)
    f1 = {}
    for threshold in THRESHOLDS:
        kept = [({s for s in found if s.score >= threshold}, gold) for found, gold in sentences]
        total = sum(len(found) + len(gold) for found, gold in kept)
        f1[threshold] = 2 * sum(len(found & gold) for found, gold in kept) / max(total, 1)
        assert metric.scores(metric.counts, threshold)["f1"] == pytest.approx(f1[threshold])
    assert f1[metric.choose_threshold(metric.counts)] == max(f1.values())


def test_smoothing_prefers_the_middle_of_a_plateau_to_a_peak_at_its_edge():
    metric = EntityF1([tenths / 10 for tenths in range(1, 10)])
    right = [Span(start, start + 1, "A", 0.75) for start in range(10)]
    wrong = [Span(start, start + 1, "B", 0.15) for start in range(10)] + [Span(0, 1, "C", 0.65)]
    metric(right + wrong, right)
    # F1 is 0.65 at 0.1, 0.95 from 0.2 to 0.6, 1 at 0.7, and 0 beyond.
    assert metric.choose_threshold(metric.counts) == 0.7
    assert metric.choose_threshold(metric.counts, smoothing=0.1) == 0.6
    assert metric.choose_threshold(metric.counts, smoothing=0.2) == 0.5


def test_repeats_count_once_and_discontinuous_mentions_as_missed():
    metric = EntityF1()
    gold = [Span(0, 2, "PER"), Span(0, 2, "PER")]
    metric([Span(0, 2, "PER"), Span(0, 1, "ORG")], gold, [Discontinuous(((0, 1), (3, 4)), "PER")])
    metric.count_boundaries({0, 5}, {0, 1, 2, 3})
    scores = metric.get_metric(reset=True)
    assert (scores["precision"], scores["recall"], scores["boundary_recall"]) == (0.5, 0.5, 0.25)
    assert (scores["precision-PER"], scores["recall-PER"], scores["f1-ORG"]) == (1, 0.5, 0)
    assert metric.get_metric()["f1"] == 0


def test_each_kind_of_mention_has_its_own_threshold_and_scores():
    right, wrong = (Discontinuous(((0, 1), (end, 9)), "A", 0.4 / end) for end in (2, 3))
    metric = EntityF1([0.1, 0.15, 0.5, 0.7])
    metric([Span(0, 1, "A", 0.9), Span(1, 2, "A", 0.6), right, wrong], [Span(0, 1, "A"), right])
    wrong_alone = EntityF1()
    wrong_alone([Span(0, 1, "A")], [])
    assert "continuous_f1" not in wrong_alone.get_metric()
    assert metric.choose_threshold(metric.counts) == 0.7
    assert metric.choose_threshold(metric.counts, kind="discontinuous") == 0.15
    assert metric.scores(metric.counts, 0.7, 0.15)["f1"] == 1
    scores = metric.scores(metric.counts, 0.7)
    assert (scores["continuous_f1"], scores["discontinuous_f1"], scores["recall"]) == (1, 0, 0.5)
