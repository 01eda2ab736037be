from itertools import pairwise, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.morphology.chain import compute_log_partition, compute_marginals


@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.integers(0, 99))
def test_the_sums_are_those_of_every_path(sizes, seed):
    seeded = torch.Generator().manual_seed(seed)
    emissions = 4 * torch.randn(len(sizes), 1, 3, generator=seeded)
    transitions = 4 * torch.randn(len(sizes) - 1, 1, 3, 3, generator=seeded)
    for word, size in enumerate(sizes):
        emissions[word, 0, size:] = -torch.inf
    paths = list(product(*map(range, sizes)))
    scores = torch.tensor(
        [
            sum(emissions[word, 0, chosen] for word, chosen in enumerate(path))
            + sum(transitions[word, 0, a, b] for word, (a, b) in enumerate(pairwise(path)))
            for path in paths
        ]
    )
    expected = torch.zeros_like(emissions)
    for path, probability in zip(paths, scores.softmax(0), strict=True):
        expected[range(len(sizes)), 0, path] += probability
    total = compute_log_partition(emissions, transitions).item()
    assert total == pytest.approx(scores.logsumexp(0).item(), abs=1e-3)
    assert torch.allclose(compute_marginals(emissions, transitions), expected, atol=1e-4)
