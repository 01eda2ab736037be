"""Hyphenated Sanskrit in; bracketed compounds out."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Optional

import numpy
from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import TensorField
from allennlp.models import Model
from allennlp.predictors import Predictor
from more_itertools import partition

from nested_structs.compounds.paraphraser import Paraphraser, explain_tag
from nested_structs.compounds.reader import CompoundReader
from nested_structs.errors import InputError
from nested_structs.morphology.predictor import add_analyses
from nested_structs.nn.predictor import DocumentPredictor, check_k_best
from nested_structs.structures import Compound, Document, Span
from nested_structs.structures.brackets import write_brackets
from nested_structs.structures.compounds import shifted
from nested_structs.structures.constraints import CONSTRAINTS, impose_constraints
from nested_structs.structures.label_records import bracket_record
from nested_structs.structures.records import from_record
from nested_structs.structures.sanskrit_words import ForeignWarning
from nested_structs.text.sanskrit.scripts import script_name

logger = logging.getLogger(__name__)

MAX_LISTED_COMPONENTS = 100_000
"""The most that `k_best` times a record's components may be, unless `k_best` is small."""
_SMALL_K_BEST = 10


@Predictor.register("nested_compounds")
class CompoundPredictor(DocumentPredictor):
    """Parses the compounds of a text, and answers in its script. Registered as `nested_compounds`.

    # Parameters

    script : the script of ASCII records that have no `script` key; detected by default.
    k_best : how many parses to list for each compound, in records that have no `k_best` key.
    context_words : the model reads only so many words on each side of a compound, which is faster.
        By default it reads whole sentences.
    """

    task = "compounds"
    _dataset_reader: CompoundReader

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        script: Optional[str] = None,
        k_best: Optional[int] = None,
        context_words: Optional[int] = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        if context_words is not None and (type(context_words) is not int or context_words < 0):
            raise InputError(f"context_words must be a whole number from 0, not {context_words!r}")
        self._context_words = context_words
        self._script = script and script_name(script)
        self._k_best = check_k_best(k_best)
        self._has_seen_words = False
        self._foreign_warning = ForeignWarning()
        self.following_steps = (Paraphraser(),)

    def predict(self, text: str, **keys: Any) -> JsonDict:
        """Returns the record for one text. `keys` may be `script` and `k_best`."""
        return self.predict_json({"text": text, **keys})

    def survey(self, records: Iterable[Any]) -> Iterable[Any]:
        """Detects the scheme of the whole input."""
        return records if self._script else self._dataset_reader.survey(records)

    def prepare(self, document: Document) -> Document:
        prepared = self._dataset_reader.prepare(document, self._script)
        k = self.get_k_best(document) or 1
        self._model.check_k_best(k)
        if _has_constraints(prepared) and not self._model.takes_constraints:
            message = "this model cannot keep given brackets: use a DepNeCTI, such as builtin:necti"
            raise InputError(message, document.location)
        components = sum(c.end - c.start for c in prepared.compounds or ())
        if k > (most := max(_SMALL_K_BEST, MAX_LISTED_COMPONENTS // max(components, 1))):
            raise InputError(
                f'this record\'s compounds have {components:,} components, for which "k_best" can '
                f"be {most} at most: lower it, or divide the record",
                document.location,
            )
        return prepared

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        self._hint_at_sandhi(documents)
        self._foreign_warning.check(d for d in documents if d.segmented is None)
        if self._dataset_reader.needs_analyses:
            add_analyses(documents)
        # Constraints may need another decoder, which must not change the other records' trees.
        for group in list(map(list, partition(_has_constraints, documents))):
            self._parse(group)
        return list(documents)

    def _parse(self, documents: Sequence[Document]) -> None:
        ks = [self.get_k_best(document) for document in documents]
        instances = []
        for document, k in zip(documents, ks, strict=True):
            for instance in self._dataset_reader.instances(document, False, self._context_words):
                if any(ks):
                    instance.add_field("k_best", TensorField(numpy.array(k or 1)))
                instances.append(instance)
        trees = (found for output in self.run(instances) for found in output["trees"])
        for document, k in zip(documents, ks, strict=True):
            _fill_in(document, trees, k)

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return self._dataset_reader.text_to_instance(
            self.prepare(from_record(json_dict, task=self.task))
        )

    def _hint_at_sandhi(self, documents: Sequence[Document]) -> None:
        """Warns once, if the first words that the predictor meets have no hyphen between them."""
        if self._has_seen_words or not any(document.tokens for document in documents):
            return
        self._has_seen_words = True
        if not any(d.compounds or d.segmented is not None for d in documents):
            logger.warning(
                "No compound was found: this model needs hyphens between the components. "
                "For Sanskrit as it is printed, use builtin:sanskrit."
            )


def _has_constraints(document: Document) -> bool:
    return any(CONSTRAINTS in compound.details for compound in document.compounds or ())


def _fill_in(document: Document, trees: Iterator[list[Compound]], k: Optional[int]) -> None:
    """Fills in the document's compounds, each with the next of `trees`."""
    compounds = []
    for compound in document.compounds or ():
        found = next(trees)
        if constraints := compound.details.get(CONSTRAINTS):
            found = list(dict.fromkeys(impose_constraints(tree, constraints) for tree in found))
        found = [_place_tree(tree, compound) for tree in found]
        if k is not None:
            found[0].details["k_best"] = [_make_alternative(tree, document) for tree in found]
        compounds.append(found[0])
    document.compounds = compounds
    document.details["parse"] = write_brackets(document)


def _place_tree(tree: Compound, place: Compound) -> Compound:
    """Moves a tree to its place in the document, and says what each bracket's tag means."""
    by = place.start - tree.start
    spans = tuple(
        Span(
            span.start + by, span.end + by, span.type, span.score, {}, dict(explain_tag(span.type))
        )
        for span in tree.spans
    )
    return Compound(place.start, place.end, spans, tree.score)


def _make_alternative(tree: Compound, document: Document) -> JsonDict:
    alone = Document(document.tokens[tree.start : tree.end], compounds=[shifted(tree, -tree.start)])
    spans = [bracket_record(span, document) for span in tree.spans]
    return {"parse": write_brackets(alone), "score": tree.score, "spans": spans}
