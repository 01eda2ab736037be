"""Sanskrit with its sandhi undone in; each token's lemma and morphology out."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, Optional

import torch
from allennlp.common.util import JsonDict
from allennlp.models import Model
from allennlp.predictors import Predictor

from nested_structs.archives.loading import load_archive
from nested_structs.morphology.model import Choice
from nested_structs.morphology.reader import MorphologyReader, split_sentences
from nested_structs.morphology.sentences import Reading, Sentence
from nested_structs.nn.batching import group_by_length
from nested_structs.nn.predictor import DocumentPredictor, check_k_best
from nested_structs.structures import Analysis, Document
from nested_structs.structures.analyses import analysis_record
from nested_structs.text.sanskrit.scripts import from_slp1, script_name, script_of_word

BUILTIN_ANALYSER = "builtin:morphology"


@Predictor.register("nested_morphology")
class MorphologyPredictor(DocumentPredictor):
    """Gives each token its analysis, in the text's script. Registered as `nested_morphology`.

    # Parameters

    script : the script of ASCII records that have no `script` key; detected by default.
    k_best : how many analyses to list for each token, in records that have no `k_best` key.
    """

    task = "morphology"
    _dataset_reader: MorphologyReader

    def __init__(
        self,
        model: Model,
        dataset_reader: MorphologyReader,
        frozen: bool = True,
        script: Optional[str] = None,
        k_best: Optional[int] = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        self._script = script and script_name(script)
        self._k_best = check_k_best(k_best)
        self.lexicon = model.lexicon

    def predict(self, text: str, **keys: Any) -> JsonDict:
        """Returns the record for one text. `keys` may be `script` and `k_best`."""
        return self.predict_json({"text": text, **keys})

    def survey(self, records: Iterable[Any]) -> Iterable[Any]:
        """Detects the scheme of the whole input."""
        return records if self._script else self._dataset_reader.survey(records)

    def prepare(self, document: Document) -> Document:
        self.get_k_best(document)
        return self._dataset_reader.prepare(document, self._script)

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        """Replaces the analyses of documents that have their `script` and `forms`."""
        parts = [list(split_sentences(document)) for document in documents]
        chosen = iter(self._choose([Sentence(words) for part in parts for _, words in part]))
        for document, sentences in zip(documents, parts, strict=True):
            script, k = document.script or "slp1", self.get_k_best(document)
            found = {
                token: _make_analysis(choice, script_of_word(document.tokens[token], script), k)
                for tokens, _ in sentences
                for token, choice in zip(tokens, next(chosen), strict=True)
            }
            document.analyses = [
                found.get(number) or _analyse_other(token)
                for number, token in enumerate(document.tokens)
            ]
        return list(documents)

    def _choose(self, sentences: list[Sentence]) -> list[list[Choice]]:
        choices: list[list[Choice]] = [[] for _ in sentences]
        lengths = [len(sentence.words) for sentence in sentences]
        for rows in group_by_length(lengths, self.batch_words, self.batch_size):
            with torch.no_grad():
                output = self._model([sentences[row] for row in rows])
            for row, found in zip(rows, output["choices"], strict=True):
                choices[row] = found
        return choices


@cache
def load_analyser() -> MorphologyPredictor:
    """Loads the built-in analyser, which all the steps of a process share, on the CPU."""
    archive = load_archive(BUILTIN_ANALYSER)
    analyser = MorphologyPredictor(archive.model, archive.dataset_reader)
    analyser.source = BUILTIN_ANALYSER
    return analyser


def add_analyses(documents: Iterable[Document]) -> None:
    """Has the built-in analyser fill in the prepared documents that have no analyses."""
    if lacking := [document for document in documents if document.analyses is None]:
        load_analyser().annotate(lacking)


def _make_analysis(choice: Choice, script: str, k: Optional[int]) -> Analysis:
    best = _describe(choice, choice.best, script)
    if k is None:
        return best
    ranks = sorted(
        range(len(choice.candidates.readings)),
        key=lambda rank: (rank != choice.best, -choice.probabilities[rank]),
    )
    others = [analysis_record(_describe(choice, rank, script)) for rank in ranks[:k]]
    return best._replace(extra={"k_best": others})


def _describe(choice: Choice, rank: int, script: str) -> Analysis:
    (readings, are_seen, _), _, probabilities = choice
    lemma, upos, feats = _spell(readings[rank], script)
    return Analysis(lemma, upos, feats, probabilities[rank], not are_seen[rank])


@lru_cache(maxsize=2**13)
def _spell(reading: Reading, script: str) -> tuple[str, str, str]:
    upos, _, feats = reading.tag.partition("|")
    return from_slp1(reading.lemma, script), upos, feats


def _analyse_other(token: str) -> Analysis:
    """Returns the analysis of a token that is no Sanskrit word."""
    if any(map(str.isalpha, token)):
        return Analysis(token, "X", "Foreign=Yes")
    return Analysis(token, "NUM" if any(map(str.isdigit, token)) else "PUNCT")
