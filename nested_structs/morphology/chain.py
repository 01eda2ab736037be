"""Sums over all ways to choose one candidate for each word: a linear-chain CRF.

Emissions have the shape (length, batch, candidates), with minus infinity for no candidate.
Transitions have the shape (length - 1, batch, candidates, candidates of the next word).
"""

import torch
from torch import Tensor


def compute_log_partition(emissions: Tensor, transitions: Tensor) -> Tensor:
    """Returns the log of the sum of all paths' exponentiated scores, in the shape (batch,)."""
    weights, steps, log_scale = _exponentiate(emissions, transitions)
    return _sweep(weights, steps)[1] + log_scale


def compute_marginals(emissions: Tensor, transitions: Tensor) -> Tensor:
    """Returns each candidate's probability, in the shape of `emissions`."""
    weights, steps, _ = _exponentiate(emissions, transitions)
    from_left, _ = _sweep(weights, steps)
    from_right, _ = _sweep(weights.flip(0), steps.flip(0).transpose(2, 3))
    products = torch.stack(from_left) * weights * torch.stack(from_right[::-1])
    return products / products.sum(2, keepdim=True)


def _exponentiate(emissions: Tensor, transitions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns weights of 1 at most, and the log of what each path was divided by."""
    most, most_step = emissions.detach().amax(2), transitions.detach().amax((2, 3))
    weights = (emissions - most[..., None]).exp()
    steps = (transitions - most_step[..., None, None]).exp()
    return weights, steps, most.sum(0) + most_step.sum(0)


def _sweep(weights: Tensor, steps: Tensor) -> tuple[list[Tensor], Tensor]:
    """Returns what reaches each word from those before it, up to a factor; and the log total."""
    arriving, totals = [torch.ones_like(weights[0])], []
    for own, step in zip(weights.unbind(), steps.unbind(), strict=False):
        leaving = arriving[-1] * own
        totals.append(leaving.sum(1))
        arriving.append(((leaving / totals[-1][:, None])[:, :, None] * step).sum(1))
    totals.append((arriving[-1] * weights[-1]).sum(1))
    return arriving, torch.stack(totals).log().sum(0)
