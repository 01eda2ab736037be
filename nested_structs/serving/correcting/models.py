"""A pipeline's models of Sanskrit, asked about one word or compound at a time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any

from nested_structs.archives.card import types_of
from nested_structs.compounds.paraphraser import Paraphraser
from nested_structs.errors import InputError
from nested_structs.morphology.predictor import load_analyser
from nested_structs.pipeline.steps import Step, run_chunk
from nested_structs.structures import Analysis, Compound, Document
from nested_structs.structures.analyses import read_analysis
from nested_structs.structures.brackets import gaps
from nested_structs.structures.compounds import shifted
from nested_structs.structures.document import Span
from nested_structs.text.sanskrit.labels import LABELS

# How much of a long record a model sees on each side. A verse is seen whole.
_CONTEXT_TOKENS = 60
_CONTEXT_CHARACTERS = 400


class Models:
    """The segmenter, the analyser and the parser among some steps. Each may be `None`."""

    def __init__(self, steps: Sequence[Step]) -> None:
        by_task: dict[str | None, Any] = {
            getattr(step, "task", None): step for step in steps if hasattr(step, "prepare")
        }
        self.segmenter: Any = by_task.get("sandhi")
        self.analyser: Any = by_task.get("morphology")
        self.parser: Any = by_task.get("compounds")
        self._steps = list(steps)
        model = getattr(self.parser, "_model", None)
        own = [] if model is None else types_of(model)
        classes = [tag for tag in LABELS if len(tag) > 3]
        is_coarse = bool(own) and set(own) <= set(classes)
        known = classes if is_coarse else [tag for tag in LABELS if tag not in classes]
        self.tags = list(dict.fromkeys([*known, *own]))
        """The tags that a person may give, at the model's level of detail."""

    def list_missing_steps(self, document: Document) -> list[Step]:
        """Returns the steps that give its trees to a record that has only its cut or analyses."""
        has_trees = document.compounds is not None and all(c.spans for c in document.compounds)
        is_begun = document.segmented is not None or document.analyses is not None
        if self.parser is None or has_trees or not is_begun:
            return []
        first = self.analyser if self.analyser and document.analyses is None else self.parser
        return self._steps[self._steps.index(first) :]

    def list_cuts(self, document: Document, word: dict[str, Any], k: int) -> list[dict[str, Any]]:
        """Returns the `k` best readings of one of `words`, each with `segmented` and `score`."""
        if self.segmenter is None:
            return []
        near = [
            other
            for other in document.details["words"]
            if abs(other["start_char"] - word["start_char"]) <= _CONTEXT_CHARACTERS
        ]
        first, last = near[0]["start_char"], near[-1]["end_char"]
        text = (document.text or "")[first:last]
        passage = Document([text], text, [(0, len(text))], script=document.script)
        for found in _run(self.segmenter, passage, k_best=k).details["words"]:
            if found["start_char"] + first == word["start_char"]:
                return found.get("k_best", [])
        return []

    def analyse(self, document: Document, tokens: range, k: int | None = None) -> list[Analysis]:
        """Returns the analyses of some tokens, by the built-in analyser if the steps have none."""
        passage, first = _take_passage(replace(document, analyses=None), tokens)
        found = _run(self.analyser or load_analyser(), passage, k_best=k).analyses or []
        return found[tokens.start - first : tokens.stop - first]

    def list_analyses(self, document: Document, token: int, k: int) -> list[Analysis]:
        """Returns the `k` best analyses of a token."""
        [best] = self.analyse(document, range(token, token + 1), k)
        return [read_analysis(other) for other in (best.extra or {}).get("k_best", ())]

    def parse(
        self, document: Document, place: Compound, constraints: Sequence[Span] = ()
    ) -> Compound:
        """Returns the best tree for one of a record's compounds, with each of `constraints`.

        A constraint without a type leaves the tag to the model.
        """
        return self._parse(document, place, constraints, None)

    def list_trees(
        self, document: Document, place: Compound, k: int, constraints: Sequence[Span] = ()
    ) -> list[Compound]:
        """Returns the `k` best trees, as `parse` does; or none, if the model cannot rank them."""
        with suppress(InputError):
            best = self._parse(document, place, constraints, k)
            # These still count the tokens of the passage.
            trees = best.details["k_best"]
            by = place.start - trees[0]["spans"][0]["start"]
            return [
                Compound(place.start, place.end, _read_spans(tree["spans"], by), tree["score"])
                for tree in trees
            ]
        return []

    def _parse(
        self, document: Document, place: Compound, constraints: Sequence[Span], k: int | None
    ) -> Compound:
        if self.parser is None:
            raise InputError("this server has no model of compounds")
        passage, first = _take_passage(document, range(place.start, place.end))
        wanted = [
            {"start": span.start - first, "end": span.end - first, "type": span.type}
            for span in constraints
        ]
        parsed = _run(self.parser, passage, k_best=k, constraints=wanted or None)
        return next(shifted(c, first) for c in parsed.compounds or () if c.end + first == place.end)


def paraphrase(document: Document, compound: Compound) -> Compound:
    """Returns a tree over tokens of a record, with each bracket's name, gloss and paraphrase."""
    members = slice(compound.start, compound.end)
    spans = tuple(replace(span, details={}) for span in compound.spans)
    alone = Document(
        document.tokens[members],
        compounds=[shifted(replace(compound, spans=spans, details={}), -compound.start)],
        script=document.script,
        analyses=document.analyses and document.analyses[members],
    )
    Paraphraser().annotate([alone])
    assert alone.compounds
    return shifted(alone.compounds[0], compound.start)


def _read_spans(records: list[dict[str, Any]], by: int) -> tuple[Span, ...]:
    return tuple(Span(s["start"] + by, s["end"] + by, s["type"], s.get("score")) for s in records)


def _run(step: Step, document: Document, **keys: Any) -> Document:
    document.extra = {key: value for key, value in keys.items() if value is not None}
    [result] = run_chunk([step], [document])
    if isinstance(result, InputError):
        raise result
    return result


def _take_passage(document: Document, tokens: range) -> tuple[Document, int]:
    """Returns the words around some tokens as a record of their own, and its first token."""
    first = max(tokens.start - _CONTEXT_TOKENS, 0)
    last = min(tokens.stop + _CONTEXT_TOKENS, len(document.tokens))
    compounds = [c for c in document.compounds or () if first < c.end and c.start < last]
    if compounds:
        first, last = min(first, compounds[0].start), max(last, compounds[-1].end)
    words = document.tokens[first:last]
    parts = [
        part for pair in zip(words, gaps(document)[first + 1 :], strict=False) for part in pair
    ]
    edges = [0, *accumulate(map(len, parts))]
    passage = Document(
        words,
        "".join(parts),
        list(zip(edges[:-1:2], edges[1::2], strict=True)),
        compounds=[Compound(c.start - first, c.end - first) for c in compounds],
        script=document.script,
        analyses=document.analyses and document.analyses[first:last],
    )
    return passage, first
