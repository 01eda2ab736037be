from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from nested_structs.scoring.breakdowns import scores as precision_recall_f1
from nested_structs.scoring.significance import confidence_intervals, run_paired_test


def records(*triples):
    return [Counter(right=r, gold=g, predicted=p) for r, g, p in triples]


def f1(system):
    summed = sum(system, Counter())
    return Fraction(2 * summed["right"], summed["gold"] + summed["predicted"])


A = records((1, 3, 2), (0, 1, 1), (2, 2, 4), (1, 4, 1), (1, 1, 1), (0, 2, 0), (3, 3, 3))
B = records((3, 3, 3), (1, 1, 1), (1, 2, 2), (3, 4, 4), (1, 1, 1), (1, 2, 1), (3, 3, 5))


def test_the_p_value_is_that_of_all_swaps():
    observed = f1(B) - f1(A)
    gaps = [
        f1([b for _, b in pairs]) - f1([a for a, _ in pairs])
        for pairs in product(*(((a, b), (b, a)) for a, b in zip(A, B, strict=True)))
    ]
    exact = sum(abs(gap) >= abs(observed) for gap in gaps) / len(gaps)
    found = run_paired_test(A, B, precision_recall_f1, 5000, 0)["f1"]
    assert found["p_value"] == pytest.approx(exact, abs=0.02)
    assert found["difference"] == pytest.approx(observed)


def test_the_interval_is_that_of_all_resamples():
    scores = sorted(f1(resample) for resample in product(A[:5], repeat=5))
    low, high = confidence_intervals(A[:5], precision_recall_f1, 5000, 0)["f1"]
    assert scores[int(0.015 * len(scores))] <= low + 1e-9 <= scores[int(0.035 * len(scores))] + 1e-8
    assert (
        scores[int(0.965 * len(scores))] <= high + 1e-9 <= scores[int(0.985 * len(scores))] + 1e-8
    )


def test_a_system_does_not_differ_from_itself():
    found = run_paired_test(A, A, precision_recall_f1, 50, 0)["f1"]
    assert (found["difference"], found["interval"], found["p_value"]) == (0, [0, 0], 1)


def test_the_order_of_the_systems_changes_only_the_sign():
    forth, back = (
        run_paired_test(*two, precision_recall_f1, 200, 0)["f1"] for two in ((A, B), (B, A))
    )
    assert (forth["p_value"], forth["difference"]) == (back["p_value"], -back["difference"])


def test_the_seed_alone_decides_the_samples():
    def run(seed):
        intervals = confidence_intervals(A, precision_recall_f1, 100, seed)
        return intervals, run_paired_test(A, B, precision_recall_f1, 100, seed)

    assert run(1) == run(1)
    assert all(one != other for one, other in zip(run(1), run(2), strict=True))
