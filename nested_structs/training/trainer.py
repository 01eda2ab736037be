"""The default trainer."""

from typing import Any

import torch
from allennlp.training import GradientDescentTrainer, Trainer


@Trainer.register("gradient_descent", constructor="from_partial_objects", exist_ok=True)
class RobustTrainer(GradientDescentTrainer):
    """AllenNLP's trainer, under its name `gradient_descent` and with its parameters."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("cuda_device") in (-1, torch.device("cpu")):
            kwargs["use_amp"] = False
        super().__init__(*args, **kwargs)
