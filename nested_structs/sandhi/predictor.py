"""Printed Sanskrit in; its words and the members of its compounds out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Optional

import torch
from allennlp.common.util import JsonDict
from allennlp.models import Model
from allennlp.predictors import Predictor

from nested_structs.errors import InputError
from nested_structs.nn.predictor import DocumentPredictor, check_k_best
from nested_structs.sandhi.lines import MEMBER_SPELLINGS, Line, Reading, check_cut
from nested_structs.sandhi.reader import SandhiReader
from nested_structs.sandhi.typed import (
    TypedLine,
    TypedWord,
    read_typed_words,
    split_lines,
    standardise_words,
    write_as_printed,
    write_line,
)
from nested_structs.structures import Document, DocumentOrError
from nested_structs.structures.brackets import has_typed_brackets, parse_brackets
from nested_structs.structures.constraints import CONSTRAINTS
from nested_structs.structures.sanskrit_words import (
    ForeignWarning,
    mark_foreign,
    read_words,
    survey_schemes,
)
from nested_structs.structures.verses import note_verse
from nested_structs.text.sanskrit.scripts import script_name
from nested_structs.text.tokens import tokens_within

LONGEST_WORD = 10_000
"""In characters."""
MOST_K_BEST_CHARACTERS = 2_000_000
"""The most that `k_best` times a record's characters may be, unless `k_best` is small."""

_SMALL_K = 10
_BATCH_LETTERS = 4000
_BRACKETS = "typed_brackets"  # A key of `details`, from `prepare` to `annotate` alone.


@Predictor.register("nested_sandhi")
class SandhiPredictor(DocumentPredictor):
    """Undoes the sandhi of a text, and answers in its script. Registered as `nested_sandhi`.

    # Parameters

    cut : `dcs` or `nectis`, for the corpus whose convention is followed; the reader's by default.
    script : the script of ASCII records that have no `script` key; detected by default.
    k_best : how many readings to list for each word, in records that have no `k_best` key.
    """

    task = "sandhi"

    def __init__(
        self,
        model: Model,
        dataset_reader: SandhiReader,
        frozen: bool = True,
        cut: Optional[str] = None,
        script: Optional[str] = None,
        k_best: Optional[int] = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        self._cut = check_cut(cut or dataset_reader.cut)
        self._script = script_name(script) if script else dataset_reader.script
        self._k_best = check_k_best(k_best)
        self._foreign_warning = ForeignWarning()
        # The vocabulary lists a member's commonest spelling first.
        spellings = model.vocab.get_index_to_token_vocabulary(MEMBER_SPELLINGS).values()
        self._stems = dict(map(str.split, reversed(spellings))) if self._cut == "nectis" else {}

    def predict(self, text: str, **keys: Any) -> JsonDict:
        """Returns the record for one text. `keys` may be `script` and `k_best`."""
        return self.predict_json({"text": text, **keys})

    def survey(self, records: Iterable[DocumentOrError]) -> Iterable[DocumentOrError]:
        """Detects the scheme of the whole input."""
        return records if self._script else survey_schemes(records)

    def prepare(self, document: Document) -> Document:
        """Returns a copy whose tokens are the words as they are typed."""
        typed = read_words(_lift_brackets(document, self._script), self._script)
        location = document.location
        if _BRACKETS in typed.details and CONSTRAINTS in typed.extra:
            raise InputError(f'give either typed brackets or "{CONSTRAINTS}", not both', location)
        if (longest := max(map(len, typed.tokens), default=0)) > LONGEST_WORD:
            message = f"a word has {longest:,} characters, and the limit is {LONGEST_WORD:,}"
            raise InputError(f"{message}; put a space in it", location)
        most = max(_SMALL_K, MOST_K_BEST_CHARACTERS // (len(typed.text or "") + 1))
        if (self.get_k_best(document) or 1) > most:
            raise InputError(f'"k_best" can be {most} at most for so long a text', location)
        for key in ("parse", "words"):
            typed.details.pop(key, None)
        typed.pos = typed.analyses = typed.sentences = typed.segmented = None
        note_verse(typed)
        return typed

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        words = list(map(read_typed_words, documents))
        ks = list(map(self.get_k_best, documents))
        lines = [
            (line, k or 1)
            for document, typed, k in zip(documents, words, ks, strict=True)
            for line in split_lines(document.text or "", typed)
        ]
        standardise_words([line for line, _ in lines])
        readings = self._read_typed(lines)
        done = [self._fill_in(*row, readings) for row in zip(documents, words, ks, strict=True)]
        self._foreign_warning.check(done)
        return done

    def _read_typed(self, lines: list[tuple[TypedLine, int]]) -> Iterator[list[Reading]]:
        """Yields the k best readings of each word.

        From one typed hyphen the model would conclude that the other words are no compounds. So
        those are read in the line as it would be printed.
        """
        typed = [(Line(write_line(line), self._cut), k) for line, k in lines]
        printed = [
            (Line(write_as_printed(line), self._cut), k)
            for (line, k), (request, _) in zip(lines, typed, strict=True)
            if "-" in request.text
        ]
        answers = self._read(typed + printed)
        as_printed = iter(answers[len(typed) :])
        for (request, _), answer in zip(typed, answers, strict=False):
            if "-" not in request.text:
                yield from answer
                continue
            own = iter(answer)
            for word, whole in zip(request.text.split(), next(as_printed), strict=True):
                parts = [next(own) for _ in word.split("-")]
                yield from parts if len(parts) > 1 else [whole]

    def _read(self, requests: list[tuple[Line, int]]) -> list[list[list[Reading]]]:
        """Returns the k best readings of each word, for each line and its k."""
        answers: list[list[list[Reading]]] = [[] for _ in requests]
        for rows in self._make_batches(requests):
            with torch.inference_mode():
                output = self._model([requests[row][0] for row in rows], requests[rows[0]][1])
            for row, readings in zip(rows, output["readings"], strict=True):
                answers[row] = readings
        return answers

    def _make_batches(self, requests: list[tuple[Line, int]]) -> Iterator[list[int]]:
        """Yields the numbers of lines that have one k and are of like length."""
        rows: list[int] = []
        letters, last_k = 0, None
        for k, size, row in sorted((k, len(x.text), n) for n, (x, k) in enumerate(requests)):
            is_full = letters + size > _BATCH_LETTERS or len(rows) == self.batch_size
            if rows and (is_full or k != last_k):
                yield rows
                rows, letters = [], 0
            rows.append(row)
            letters, last_k = letters + size, k
        if rows:
            yield rows

    def _fill_in(
        self,
        document: Document,
        words: list[TypedWord],
        k: Optional[int],
        readings: Iterator[list[Reading]],
    ) -> Document:
        """Fills in the document, each Sanskrit word with the next of `readings`."""
        text = document.text or ""
        parts: list[str] = []
        offsets: list[tuple[int, int]] = []
        tokens: list[str] = []
        records, end = [], 0
        foreign: list[int] = []
        for word in words:
            record: JsonDict = {"text": word.text, "start_char": word.start, "end_char": word.end}
            if word.letters:
                found = next(readings)
                spelled = self._spell(found[0], word)
                tokens += spelled
                offsets += map(word.place, found[0].segments)
                record |= _make_record(found[0], spelled)
                if k is not None:
                    record["k_best"] = [
                        _make_record(other, self._spell(other, word)) for other in found
                    ]
            else:
                foreign.append(len(tokens))
                tokens.append(word.text)
                offsets.append((word.start, word.end))
                record["segmented"] = word.text
            records.append(record)
            parts += text[end : word.start], record["segmented"]
            end = word.end
        document.segmented = "".join(parts) + text[end:]
        document.tokens, document.offsets, document.compounds = tokens, offsets, None
        document.details["words"] = records
        mark_foreign(document, foreign)
        _place_brackets(document)
        return document

    def _spell(self, reading: Reading, word: TypedWord) -> list[str]:
        spelled = []
        for form, _, end, is_member in reading.segments:
            if is_member or (word.is_member and end == len(word.letters)):
                form = self._stems.get(form, form)
            spelled.append(word.spell(form))
        return spelled


def _lift_brackets(document: Document, script: Optional[str]) -> Document:
    """Takes any typed brackets out of the text, and notes their characters in what is left."""
    if not has_typed_brackets(text := document.text or ""):
        return document
    typed = parse_brackets(text, document.location, partial=True, script=document.script or script)
    spans = [span for compound in typed.compounds or () for span in compound.spans]
    brackets = [(*typed.characters(span.start, span.end), span.type) for span in spans]
    return replace(document, text=typed.text, details=document.details | {_BRACKETS: brackets})


def _place_brackets(document: Document) -> None:
    """Hands the typed brackets on to a parser, as constraints on the segmented tokens."""
    constraints = []
    for first, last, tag in document.details.pop(_BRACKETS, ()):
        start, end = tokens_within(document.offsets or [], first, last)
        constraints.append({"start": start, "end": end, "type": tag})
    if constraints:
        document.extra = document.extra | {CONSTRAINTS: constraints}


def _make_record(reading: Reading, spelled: list[str]) -> JsonDict:
    marks = [" -"[segment.is_member] for segment in reading.segments]
    return {
        "segmented": "".join(map(str.__add__, spelled, marks))[:-1],
        "score": reading.probability,
    }
