"""Nested entities for documents of any length."""

from collections.abc import Sequence
from typing import Any

from allennlp.common.util import lazy_groups_of
from allennlp.predictors import Predictor

from nested_structs.entities.reader import EntityReader
from nested_structs.entities.windows import Window, sort_outer_first
from nested_structs.nn.predictor import DocumentPredictor
from nested_structs.structures import Document, Span
from nested_structs.text.english import balance_tags

_SENTENCES_AT_ONCE = 4096


@Predictor.register("nested_entities")
class EntityPredictor(DocumentPredictor):
    """Adds scored `entities` to records of text or tokens. Registered as `nested_entities`."""

    task = "entities"
    batch_words = 6144
    _dataset_reader: EntityReader

    def belong_together(self, first: Document, second: Document) -> bool:
        return self._dataset_reader.belong_together(first, second)

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        windows: dict[int, list[Window]] = {id(document): [] for document in documents}
        outputs: dict[int, list[dict[str, Any]]] = {id(document): [] for document in documents}
        sentences = self._dataset_reader.sentences(documents)
        for group in lazy_groups_of(sentences, _SENTENCES_AT_ONCE):
            found = self.run([sentence.instance for sentence in group])
            for sentence, output in zip(group, found, strict=True):
                windows[id(sentence.document)].append(sentence.window)
                outputs[id(sentence.document)].append(output)
        for document in documents:
            document.set_mentions(self._find_mentions(windows[id(document)], outputs[id(document)]))
            if not document.given_tokens:
                _include_tags(document)
        return list(documents)

    def _find_mentions(self, windows: list[Window], outputs: list[dict[str, Any]]) -> list[Span]:
        """Returns a document's mentions, from the model's output for each of its windows."""
        if outputs and "candidates" in outputs[0]:
            candidates = [output["candidates"] for output in outputs]
            windows, kept = self._model.keep_agreed(windows, candidates)
        else:
            kept = [output["entities"] for output in outputs]
        pairs = zip(windows, kept, strict=True)
        return sort_outer_first(m for window, spans in pairs for m in window.to_mentions(spans))


def _include_tags(document: Document) -> None:
    """Widens tokens over inline tags, so that no mention holds a tag without its partner."""
    text = document.text
    if text and document.offsets and "</" in text and document.mentions:
        ranges = [piece for span in document.mentions for piece in span.pieces]
        document.offsets = balance_tags(text, document.offsets, ranges)
        document.tokens = [text[start:end] for start, end in document.offsets]
