import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.metrics.entities import EntityF1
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
    assert f1[metric.best_threshold(metric.counts)] == max(f1.values())


def test_repeats_count_once_and_discontinuous_mentions_as_missed():
    metric = EntityF1()
    gold = [Span(0, 2, "PER"), Span(0, 2, "PER")]
    metric([Span(0, 2, "PER"), Span(0, 1, "ORG")], gold, [Discontinuous(((0, 1), (3, 4)), "PER")])
    metric.count_boundaries({0, 5}, {0, 1, 2, 3})
    scores = metric.get_metric(reset=True)
    assert (scores["precision"], scores["recall"], scores["boundary_recall"]) == (0.5, 0.5, 0.25)
    assert (scores["precision-PER"], scores["recall-PER"], scores["f1-ORG"]) == (1, 0.5, 0)
    assert metric.get_metric()["f1"] == 0
