"""Sanskrit with its sandhi undone, with or without its analyses."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cache, lru_cache
from typing import Any, Optional, Union

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Instance

from nested_structs.corpora.recipes.dcs_held_out import HeldOut
from nested_structs.errors import InputError
from nested_structs.formats import read_documents
from nested_structs.morphology.sentences import Reading, Sentence, SentenceField, Word, make_tag
from nested_structs.structures import Document
from nested_structs.structures.brackets import gaps
from nested_structs.structures.sanskrit_words import (
    choose_script,
    foreign_tokens,
    read_words,
    survey_schemes,
)
from nested_structs.text.sanskrit.scripts import script_name, to_slp1
from nested_structs.text.sanskrit.sounds import SANSKRIT_WORD
from nested_structs.text.sanskrit.words import JOINT, STOP, outline

logger = logging.getLogger(__name__)

_MEMBER = "Case=Cpd"
_MOST_WORDS = 256


@DatasetReader.register("nested_morphology")
class MorphologyReader(DatasetReader):
    """Reads records with `analyses`, in any format. Registered as `nested_morphology`.

    A data path is a file. For training it may be an object: `analysed` is the file, and `held_out`
    lists files of compounds that no line is to quote. NeCTIS-OOD's works are then left out too.

    # Parameters

    script : the script of ASCII records that name none; detected by default.
    """

    def __init__(self, script: Optional[str] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._script = script and script_name(script)

    def survey(self, records: Iterable[Any]) -> Iterable[Any]:
        """Detects the scheme of a whole input, unless the reader has a `script`."""
        return records if self._script else survey_schemes(records)

    def _read(self, file_path: Union[str, dict[str, Any]]) -> Iterator[Instance]:
        paths = file_path if isinstance(file_path, dict) else {"analysed": file_path}
        if paths.keys() - {"held_out"} != {"analysed"}:
            raise ConfigurationError("The data path needs `analysed`, and may have `held_out`.")
        held_out = HeldOut.from_files(paths["held_out"]) if paths.get("held_out") else None
        # A corpus has millions of words, so those that are alike share one object.
        make_word, make_reading = cache(Word), cache(_make_reading)
        left_out = 0
        for record in self.survey(read_documents(paths["analysed"], task="morphology")):
            document = self.prepare(record)
            analyses, forms = document.analyses, document.forms or []
            if analyses is None:
                message = (
                    'this record has no "analyses"; use `allennlp predict` for unlabelled text'
                )
                raise InputError(message, document.location)
            if held_out and held_out.covers(forms, document.extra.get("work")):
                left_out += 1
                continue
            for tokens, words in split_sentences(document):
                gold = [make_reading(analyses[n][:3], document.script) for n in tokens]
                if document.segmented is None:  # A treebank marks its members by their features.
                    words = [
                        Word(word.form, word.is_member or _MEMBER in reading.tag)
                        for word, reading in zip(words, gold, strict=True)
                    ]
                yield self.text_to_instance([make_word(*word) for word in words], gold)
        if held_out:
            logger.info(f"Left out {left_out:,} records that are held out.")

    def prepare(self, document: Document, script: Optional[str] = None) -> Document:
        """Returns a copy whose tokens are members and words, with its script and their forms.

        `script` overrides the reader's.
        """
        if not document.given_tokens and document.segmented is None and document.compounds is None:
            prepared = read_words(document, script or self._script)
            prepared.compounds = None
        else:
            prepared = copy(document)
            choose_script(prepared, script or self._script)
        prepared.forms = to_slp1(prepared.tokens, prepared.script or "slp1")
        return prepared

    def text_to_instance(
        self, words: Sequence[Word], gold: Optional[Sequence[Reading]] = None
    ) -> Instance:
        """Makes the instance of one sentence."""
        return Instance({"sentences": SentenceField(Sentence(words, gold))})


def split_sentences(document: Document) -> Iterator[tuple[list[int], list[Word]]]:
    """Yields the numbers and words of a prepared document's Sanskrit tokens, from stop to stop."""
    tokens: list[int] = []
    words: list[Word] = []
    foreign = foreign_tokens(document)
    after = map(_read_gap, gaps(document)[1:])
    for token, (form, (joins, stops)) in enumerate(zip(document.forms or (), after, strict=True)):
        if SANSKRIT_WORD.fullmatch(form) and token not in foreign:
            tokens.append(token)
            words.append(Word(form, joins and token + 1 < len(document.tokens)))
        if words and (stops or len(words) == _MOST_WORDS):
            yield tokens, words
            tokens, words = [], []
    if words:
        yield tokens, words


@lru_cache(maxsize=1024)
def _read_gap(gap: str) -> tuple[bool, bool]:
    """Returns whether what stands between two tokens joins them, and whether it ends a sentence."""
    joins = gap == "ऽ" or JOINT.fullmatch(outline(gap)) is not None
    return joins, not joins and STOP.search(gap) is not None


def _make_reading(fields: tuple[str, str, str], script: str) -> Reading:
    # The lexicon keeps its strings a line each.
    lemma, upos, feats = (" ".join(field.split()) for field in fields)
    return Reading(to_slp1([lemma], script)[0], make_tag(upos, feats))
