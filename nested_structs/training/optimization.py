"""The parts of optimisation: fused AdamW, a warm-up as a share of the run, and weight averaging."""

from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.training.learning_rate_schedulers import LearningRateScheduler, LinearWithWarmup
from allennlp.training.moving_average import MovingAverage
from allennlp.training.optimizers import Optimizer, make_parameter_groups


@Optimizer.register("fused_adamw")
class FusedAdamW(Optimizer, torch.optim.AdamW):
    """AllenNLP's `adamw` with torch's fused kernel. Registered as `fused_adamw`.

    # Parameters

    parameter_groups : pairs of regexes for weights' names, and the settings that differ for those.
    lr, betas, eps, weight_decay : as for `torch.optim.AdamW`.
    """

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: Optional[list[tuple[list[str], dict[str, Any]]]] = None,
        lr: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(
            make_parameter_groups(model_parameters, parameter_groups),
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            fused=True,
        )


@LearningRateScheduler.register("linear_with_warmup_share")
class LinearWithWarmupShare(LinearWithWarmup):
    """AllenNLP's `linear_with_warmup`, by a share. Registered as `linear_with_warmup_share`.

    # Parameters

    warmup_share : the share of all steps in which the rate rises; from 0, and below 1.
    """

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        num_epochs: int,
        num_steps_per_epoch: int,
        warmup_share: float = 0.1,
    ) -> None:
        if not 0 <= warmup_share < 1:
            raise ConfigurationError(
                f"`warmup_share` must be at least 0 and below 1, but is {warmup_share}."
            )
        warmup_steps = int(warmup_share * num_epochs * num_steps_per_epoch)
        super().__init__(optimizer, num_epochs, num_steps_per_epoch, warmup_steps)


@MovingAverage.register("fused_exponential")
class FusedAverage(MovingAverage):
    """AllenNLP's `exponential`, in place. Registered as `fused_exponential`.

    A checkpoint holds only the averages, where AllenNLP's holds two further sets of weights.

    # Parameters

    decay : the share of the average that a step keeps. Step n keeps at most (1 + n) / (10 + n), so
        that the first weights are soon forgotten.
    """

    def __init__(self, parameters: list[tuple[str, torch.Tensor]], decay: float) -> None:
        if not 0 < decay < 1:
            raise ConfigurationError(
                f"Weight averaging needs a decay between 0 and 1, such as 0.998, not {decay}."
            )
        super().__init__(parameters)
        self._decay = decay

    @torch.no_grad()
    def apply(self, num_updates: Optional[int] = None) -> None:
        early = 1.0 if num_updates is None else (1 + num_updates) / (10 + num_updates)
        share = 1 - min(self._decay, early)
        for name, parameter in self._parameters:
            self._shadows[name].lerp_(parameter, share)

    def state_dict(self) -> dict[str, Any]:
        return {"shadows": self._shadows}
