"""What the predictors of all tasks share."""

import json
from collections.abc import Sequence
from typing import Any

import torch
from allennlp.common.util import JsonDict
from allennlp.data import Instance
from allennlp.nn.util import move_to_device
from allennlp.predictors import Predictor

from nested_structs.errors import InputError, Location
from nested_structs.nn.batching import batches
from nested_structs.structures import Document
from nested_structs.structures.records import from_record, to_record

MAX_K_BEST = 1000


class DocumentPredictor(Predictor):
    """A `Step` of a pipeline, and a predictor whose JSON, in and out, is our JSON Lines record."""

    task: str
    source: str | None = None
    """The name under which the model was loaded, which its mentions get in a chain of models."""
    following_steps: tuple[Any, ...] = ()
    """Steps that complete the model's output. They follow it in a pipeline, and `predict_json`
    runs them too."""
    batch_words = 2048
    """The most words or word pieces in a batch, with padding. A longer sentence goes alone."""
    batch_size: int | None = None
    """The most sentences in a batch, if there is to be such a limit too."""
    _k_best: int | None = None

    def prepare(self, document: Document) -> Document:
        """Returns a copy of the document as the model reads it, with no labels of this task."""
        return self._dataset_reader.prepare(document)

    def belong_together(self, first: Document, second: Document) -> bool:
        """Whether two neighbours are context to each other."""
        return False

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        """Returns the prepared documents with the model's predictions."""
        raise NotImplementedError

    def dump_line(self, outputs: JsonDict) -> str:
        return json.dumps(outputs, ensure_ascii=False) + "\n"

    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        documents = [self.prepare(from_record(record, task=self.task)) for record in inputs]
        for step in (self, *self.following_steps):
            documents = step.annotate(documents)
        return [to_record(document) for document in documents]

    def get_k_best(self, document: Document) -> int | None:
        """Returns how many answers to list for a record: its own `k_best`, or the predictor's."""
        return check_k_best(document.extra.get("k_best"), document.location) or self._k_best

    def run(self, instances: Sequence[Instance]) -> list[dict[str, Any]]:
        """Returns the model's output for each instance, in order. They are batched by length."""
        for instance in instances:
            self._dataset_reader.apply_token_indexers(instance)
        outputs: list[dict[str, Any]] = [{} for _ in instances]
        for rows, batch in batches(instances, self._model.vocab, self.batch_words, self.batch_size):
            with torch.no_grad():
                output = self._model(**move_to_device(batch, self.cuda_device))
            for key, values in output.items():
                if not isinstance(values, torch.Tensor):
                    for row, value in zip(rows, values, strict=True):
                        outputs[row][key] = value
        return outputs


def check_k_best(k: Any, location: Location | None = None) -> int | None:
    """Returns `k` if it is `None` or a possible `k_best`, and refuses it otherwise."""
    if k is not None and (type(k) is not int or not 1 <= k <= MAX_K_BEST):
        message = f'"k_best" must be a whole number from 1 to {MAX_K_BEST}, not {k!r}'
        raise InputError(message, location)
    return k
