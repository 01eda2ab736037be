"""A baseline that runs a flat tagger on the outermost entities."""

from collections.abc import Iterable
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.data.dataset_readers.dataset_utils import bioul_tags_to_spans
from allennlp.models import Model
from torch import Tensor

from nested_structs.entities.model import EntityBatch, EntityModel
from nested_structs.structures import Span


@Model.register("outermost_tagger")
class OutermostTagger(EntityModel[dict[str, Any]]):
    """Trains a flat tagger on our reader, and scores it on all entities, the inner ones too.

    Registered as `outermost_tagger`. Every entity that it finds has the score 1.

    # Parameters

    tagger : allennlp-models' `crf_tagger`, with `label_encoding: "BIOUL"`.
    """

    def __init__(self, vocab: Vocabulary, tagger: Lazy[Model], **kwargs: Any) -> None:
        # Registers `crf_tagger`: only the `allennlp` command imports all of allennlp-models.
        import allennlp_models.tagging.models  # noqa: F401

        super().__init__(vocab, **kwargs)
        types = sorted(set().union(*self.type_sets))
        vocab.add_tokens_to_namespace(["O", *(f"{p}-{t}" for t in types for p in "BILU")], "labels")
        self.tagger = tagger.construct(vocab=vocab)

    def compute_scores(self, batch: EntityBatch) -> dict[str, Any]:
        """The tagger's whole output, since it takes all three steps at once."""
        if batch.gold is None:
            return self.tagger(batch.words)
        ids = self.vocab.get_token_to_index_vocabulary("labels")
        rows = [tag_outermost(self.reachable(gold), max(batch.lengths)) for gold in batch.gold]
        tags = torch.tensor([[ids[tag] for tag in row] for row in rows], device=batch.mask.device)
        return self.tagger(batch.words, tags)

    def compute_loss(self, scores: dict[str, Any], batch: EntityBatch) -> Tensor:
        return scores["loss"] / len(batch.lengths)

    def decode_scores(self, scores: dict[str, Any], batch: EntityBatch) -> list[list[Span]]:
        names = self.vocab.get_index_to_token_vocabulary("labels")
        chunks = [bioul_tags_to_spans([names[tag] for tag in row]) for row in scores["tags"]]
        return [[Span(first, last + 1, t, 1.0) for t, (first, last) in row] for row in chunks]


def tag_outermost(spans: Iterable[Span], length: int) -> list[str]:
    """BIOUL tags of the outermost spans. Of spans that cross, the one that starts first wins."""
    tags, free = ["O"] * length, 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.type)):
        if span.start >= free:
            size, free = span.end - span.start, span.end
            positions = "U" if size == 1 else f"B{'I' * (size - 2)}L"
            tags[span.start : span.end] = [f"{position}-{span.type}" for position in positions]
    return tags
