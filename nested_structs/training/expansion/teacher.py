"""Labels text for a student with a trained model, leaving out the text of dev and test."""

import hashlib
import json
import logging
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Optional

from allennlp.common.tqdm import Tqdm
from allennlp.data import DatasetReader, Instance
from allennlp.predictors import Predictor
from more_itertools import constrained_batches

from nested_structs.archives import choose_device, load_archive
from nested_structs.archives.card import types_of
from nested_structs.compounds.reader import CompoundReader
from nested_structs.entities.reader import EntityReader
from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write
from nested_structs.formats import read_records
from nested_structs.sandhi.labelled import read_printed
from nested_structs.sandhi.reader import SandhiReader
from nested_structs.sandhi.spelling import standardise
from nested_structs.sandhi.typed import read_typed_words, split_lines, write_line
from nested_structs.structures import Document
from nested_structs.structures.brackets import gaps
from nested_structs.structures.compounds import coarse_label
from nested_structs.structures.mentions import text_document
from nested_structs.structures.records import to_record
from nested_structs.text.english import PlainText
from nested_structs.text.sanskrit.scripts import to_slp1

logger = logging.getLogger(__name__)

_WORDS_IN_A_PART = 50_000
# Shorter sentences, such as "Methods.", are in too many texts to tell one from another.
_FEWEST_LETTERS = 20
# A line break may end a title or a verse, or stand within a sentence.
_STOPS = re.compile("[.!?।॥|。]"), re.compile("[.!?।॥|。\n]")
_NO_LETTERS = re.compile(r"[\W_]+")


class Teacher:
    """A model of the student's task, whose answers the student's `reader` can read."""

    def __init__(
        self, name: str, reader: DatasetReader, gold: Iterable[Instance], cuda_device: Optional[int]
    ) -> None:
        self._reader = reader
        self._task, arguments = _detect_task(reader)
        archive = load_archive(name, choose_device(cuda_device))
        if archive.model.default_predictor != f"nested_{self._task}":
            message = f"the teacher must be a model of the student's task, {self._task}"
            raise InputError(message, Location(name))
        self._predictor = Predictor.from_archive(archive, extra_args=arguments)
        self._complete_for: Optional[list[str]] = None
        if self._task != "sandhi":
            self._compare_types(
                name, {type_ for instance in gold for type_ in _list_gold_types(instance)}
            )

    def _compare_types(self, name: str, students: set[str]) -> None:
        own = set(types_of(self._predictor._model))
        if self._task == "compounds" and own.isdisjoint(students):
            own = set(map(coarse_label, own))  # As the student's reader makes them.
        if own.isdisjoint(students):
            message = f"the teacher has none of the student's types: {', '.join(sorted(students))}"
            raise InputError(message, Location(name))
        for owner, types in (("teacher", own - students), ("gold data", students - own)):
            if types:
                logger.warning("Only the %s has the types %s.", owner, ", ".join(sorted(types)))
        if self._task == "entities" and students - own:
            self._complete_for = sorted(own)

    def select_texts(
        self,
        unlabelled: Sequence[str],
        held_out: Sequence[str],
        format: Optional[str],
        text_field: Optional[str],
    ) -> list[Document]:
        """Returns the prepared documents to label: each text once, and none of `held_out`."""
        barred = {
            mark
            for path in held_out
            for document in self._read_held_out(path)
            for mark in _make_fingerprints(document, self._task)
        }
        kept: dict[str, list[Document]] = {}
        left_out: Counter[str] = Counter({"held out": 0})
        for path in unlabelled:
            for document in self._read(path, format, text_field):
                whole, *sentences = _make_fingerprints(document, self._task)
                if not (whole and (parts := self._split_for_student(document))):
                    left_out["with nothing to label"] += 1
                elif not barred.isdisjoint([whole, *sentences]):
                    left_out["held out"] += 1
                elif kept.setdefault(whole, parts) is not parts:
                    left_out["repeated"] += 1
        counts = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        if not kept:
            raise InputError(f"none of the unlabelled text is left for the teacher: {counts}")
        logger.info("Held out of the teacher's text: %s", ", ".join(held_out) or "nothing")
        logger.info(f"The teacher labels {len(kept):,} records. Left out: {counts}.")
        return [part for parts in kept.values() for part in parts]

    def _read(self, path: str, format: Optional[str], field: Optional[str]) -> Iterator[Document]:
        fields = [field] if field else None
        for record in read_records(path, format, True, task=self._task, text_fields=fields):
            if isinstance(record, InputError):
                raise record
            yield self._predictor.prepare(replace(record, extra={}))

    def _read_held_out(self, path: str) -> Iterable[Document]:
        if isinstance(self._reader, SandhiReader):
            return (_make_line(text) for text, _ in read_printed(path, self._reader.script))
        return self._read(path, self._reader.format, None)

    def _split_for_student(self, document: Document) -> list[Document]:
        """Returns what the student can learn from: lines for sandhi, and no empty parse."""
        if isinstance(self._reader, SandhiReader):
            lines = split_lines(document.text or "", read_typed_words(document))
            texts = standardise(list(map(write_line, lines)))
            return [self._predictor.prepare(_make_line(text)) for text in texts]
        return [document] if self._task == "entities" or document.compounds else []

    def label(self, documents: Sequence[Document], path: Path) -> None:
        """Writes the labelled documents as JSON Lines, through part files that allow resuming."""
        folder, files = path.with_suffix(""), []
        parts = constrained_batches(
            documents, _WORDS_IN_A_PART, get_len=lambda document: len(document.tokens), strict=False
        )
        for part in Tqdm.tqdm(list(parts), desc="labelling"):
            digest = hashlib.sha256(json.dumps(list(map(to_record, part))).encode())
            files.append(folder / f"{digest.hexdigest()[:24]}.jsonl")
            if not files[-1].exists():
                with atomic_write(files[-1]) as file:
                    for document in self._predictor.annotate(part):
                        file.write(
                            self._predictor.dump_line(to_record(self._strip_details(document)))
                        )
        with atomic_write(path, binary=True) as output:
            for part_file in files:
                output.write(part_file.read_bytes())
        shutil.rmtree(folder)

    def _strip_details(self, document: Document) -> Document:
        return replace(document, complete_for=self._complete_for, details={})


def _detect_task(reader: DatasetReader) -> tuple[str, dict[str, Any]]:
    """Returns the task, and the arguments that make a predictor answer as `reader` expects."""
    if isinstance(reader, EntityReader):
        return "entities", {}
    if isinstance(reader, CompoundReader):
        return "compounds", {"script": reader._script}
    if isinstance(reader, SandhiReader):
        return "sandhi", {"script": reader.script, "cut": reader.cut}
    raise InputError("`distillation` needs one of our readers, for entities, compounds or sandhi")


def _list_gold_types(instance: Instance) -> Iterator[str]:
    if "gold" in instance:
        return (span.type for span in instance["gold"].metadata.spans)
    compounds = instance["sentences"].metadata.compounds
    return (span.type for compound in compounds for span in compound.spans)


def _make_line(letters: str) -> Document:
    return text_document(letters, script="slp1")


def _make_fingerprints(document: Document, task: str) -> list[str]:
    """Returns the letters and digits of a prepared record, and then of its longer sentences.

    Two records with one text share a fingerprint, whatever their spacing, case, tokens and script.
    """
    if task == "entities":
        text = PlainText(document.text or " ".join(document.tokens)).text
    else:
        words = to_slp1(document.tokens, document.script or "slp1")
        text = "".join(gap + word for gap, word in zip(gaps(document), [*words, ""], strict=True))
    text = text.casefold()
    pieces = dict.fromkeys(piece for stop in _STOPS for piece in stop.split(text))
    whole, *sentences = (_NO_LETTERS.sub("", piece) for piece in (text, *pieces))
    return [whole, *(sentence for sentence in sentences if len(sentence) >= _FEWEST_LETTERS)]
