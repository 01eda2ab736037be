"""The optimiser behind `huggingface_adafactor`, which imports transformers only when it is made."""

from collections.abc import Callable
from typing import Any

import torch


class Adafactor(torch.optim.Optimizer):
    """Hands each step to transformers' Adafactor, whose import would slow every command's start."""

    def __init__(self, params: Any, **settings: Any) -> None:
        import transformers

        self._stock = transformers.Adafactor(params, **settings)
        super().__init__(self._stock.param_groups, self._stock.defaults)

    def step(self, closure: Callable[[], float] | None = None) -> float | None:  # type: ignore[override]
        # Loading a checkpoint replaces both.
        self._stock.param_groups, self._stock.state = self.param_groups, self.state
        return self._stock.step(closure)
