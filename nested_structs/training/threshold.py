"""Choosing a model's threshold on the validation data."""

from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback


@TrainerCallback.register("choose_threshold")
class ChooseThreshold(TrainerCallback):
    """Lets each validation choose the threshold with the best F1; registered as `choose_threshold`.

    The choice is open only while the trainer runs, so no evaluation of test data can make it.
    """

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        trainer.model.chooses_threshold = True

    def on_end(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        trainer.model.chooses_threshold = False
