"""Documents with compounds to instances, one a sentence."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, Optional, Union

from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Field, Instance, Token, TokenIndexer
from allennlp.data.fields import TextField
from more_itertools import chunked

from nested_structs.compounds.fields import ArcsField, DocumentField
from nested_structs.compounds.marks import list_marks
from nested_structs.compounds.model import PARTIAL_GOLD
from nested_structs.compounds.typed import attach_constraints, take_constraints
from nested_structs.errors import InputError
from nested_structs.formats.labelled import read_labelled
from nested_structs.morphology.predictor import add_analyses
from nested_structs.nn.indexers import shorten_word
from nested_structs.structures import Compound, Document
from nested_structs.structures.arcs import to_arcs
from nested_structs.structures.brackets import gaps
from nested_structs.structures.compounds import (
    check_compound,
    find_near_compounds,
    shifted,
    with_coarse_labels,
    without_context,
)
from nested_structs.structures.constraints import CONSTRAINTS
from nested_structs.structures.sanskrit_words import (
    choose_script,
    find_compounds,
    read_words,
    survey_schemes,
)
from nested_structs.text.sanskrit import scripts
from nested_structs.text.sanskrit.sounds import plain_member, plain_word
from nested_structs.text.sanskrit.words import STOP

MAX_COMPONENTS = 64
GLOBAL_TOKEN = "GLOBAL"

_GLOBAL = Token(GLOBAL_TOKEN, tag_=GLOBAL_TOKEN, pos_=GLOBAL_TOKEN)
_MARKS = "marks"  # A key of the `details` of a sentence that has lost some of its context.
_MAX_WORDS = 256
_RECORDS_AT_ONCE = 2000
_LARGEST_ENCODED_SIZE = 10
_FARTHEST_ENCODED_EDGE = 4


@DatasetReader.register("nested_compounds")
class CompoundReader(DatasetReader):
    """Reads compounds from any supported format and script. Registered as `nested_compounds`.

    The Global token ends each sentence. For the span encoding, a token's `tag_` tells the size of
    its compound (`C3`, or `CN` for a plain word), and its `pos_` how far it is from both edges.
    A data path may be a list of files. A record with `constraints` need not have all its trees.

    # Parameters

    token_indexers : the indexers for the model's `embedder`.
    labels : `fine` for the labels as they are, or `coarse` for their four classes.
    context : whether the model sees the plain words.
    script : the script of ASCII records that name none; detected by default.
    model_script : the script in which the model sees the words.
    mark_compounds : whether the model sees `<a-`, `b-`, `c>` in place of bare components.
    lossless : whether arcs keep flat and unary brackets, or are the paper's.
    format : the files' format, where it should not be detected.
    plain_spelling : whether the model sees one spelling for `paYca` and `paMca`, `rAjan-` and
        `rAja-`, and the like.
    also_alone : whether a file gives each compound once more, as a sentence of its own.
    analyses : whether tokens carry what the indexer `analysis_marks` needs. A record that has no
        analyses gets those of `builtin:morphology`.
    """

    def __init__(
        self,
        token_indexers: dict[str, TokenIndexer],
        labels: str = "fine",
        context: bool = True,
        script: Optional[str] = None,
        model_script: str = "slp1",
        mark_compounds: bool = False,
        lossless: bool = True,
        format: Optional[str] = None,
        plain_spelling: bool = False,
        also_alone: bool = False,
        analyses: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if labels not in ("fine", "coarse"):
            raise ConfigurationError(f'`labels` must be "fine" or "coarse", not "{labels}".')
        self._token_indexers = token_indexers
        self._labels = labels
        self._context = context
        self._script = script and scripts.script_name(script)
        self._model_script = scripts.script_name(model_script)
        self._mark_compounds = mark_compounds
        self._lossless = lossless
        self.format = format
        self._plain_spelling = plain_spelling
        self._also_alone = also_alone
        self.needs_analyses = analyses

    def _read(self, file_path: Union[str, list[str]]) -> Iterator[Instance]:
        for path in file_path if isinstance(file_path, list) else [file_path]:
            labelled = self.survey(read_labelled(path, self.format, "compounds"))
            for documents in chunked(map(self._prepare_with_gold, labelled), _RECORDS_AT_ONCE):
                if self.needs_analyses:
                    add_analyses(documents)
                for document in documents:
                    yield from self._make_labelled_instances(document)

    def _make_labelled_instances(self, document: Document) -> Iterator[Instance]:
        yield from self.instances(document, labelled=True)
        if self._also_alone:
            known = (c for c in document.compounds or () if c.spans or c.details.get(PARTIAL_GOLD))
            alone = [(compound.start, compound.end) for compound in known]
            yield from self.instances(replace(document, sentences=alone), labelled=True)

    def survey(self, records: Iterable[Any]) -> Iterable[Any]:
        """Detects the scheme of a whole input, unless the reader has a `script`."""
        return records if self._script else survey_schemes(records)

    def prepare(self, document: Document, script: Optional[str] = None) -> Document:
        """A copy with its script, components, forms and sentences, and its compounds unparsed.

        Training, evaluation and prediction all come this way. `script` overrides the reader's.
        """
        document, constraints = take_constraints(document, script or self._script)
        prepared = _split_components(document, script or self._script)
        _check_sizes(prepared)
        prepared.forms = scripts.to_slp1(prepared.tokens, prepared.script or "slp1")
        prepared.sentences = _split_sentences(prepared)
        attach_constraints(prepared, constraints)
        return prepared

    def _prepare_with_gold(self, document: Document) -> Document:
        for compound in document.compounds or ():
            check_compound(compound, document.location)
        prepared = self.prepare(document)
        places = prepared.compounds or []
        # A tree is the whole truth. Without one, constraints are a part of it, and are not given.
        prepared.compounds = [
            given if given.spans else replace(place, details=_as_partial_gold(place))
            for given, place in zip(document.compounds or places, places, strict=True)
        ]
        return prepared

    def instances(
        self, document: Document, labelled: bool = False, context_words: Optional[int] = None
    ) -> Iterator[Instance]:
        """A prepared document's sentences; without gold, only those that hold a compound.

        With `context_words`, they have only so many words on each side of a compound.
        """
        forms, compounds = document.forms or [], document.compounds or []
        for start, end in document.sentences or ():
            first, last = (bisect_left(compounds, at, key=lambda c: c.start) for at in (start, end))
            inside = [
                shifted(compound, -start) if start else compound
                for compound in compounds[first:last]
            ]
            if inside or labelled:
                sentence = Document(forms[start:end], compounds=inside, location=document.location)
                if self.needs_analyses and document.analyses:
                    sentence.script = document.script  # That of the lemmas.
                    sentence.analyses = document.analyses[start:end]
                if context_words is not None:
                    sentence = _narrow_context(sentence, context_words)
                yield self.make_instance(sentence, labelled)

    def text_to_instance(self, document: Document, labelled: bool = False) -> Instance:
        """A document as one sentence. If it is `labelled`, every compound must have its tree."""
        prepared = self._prepare_with_gold(document)
        return self.make_instance(
            replace(prepared, tokens=prepared.forms or [], text=None, offsets=None, segmented=None),
            labelled,
        )

    def make_instance(self, sentence: Document, labelled: bool) -> Instance:
        """Makes the instance of one sentence, whose tokens are SLP1 forms."""
        if self.needs_analyses and sentence.analyses is None:
            sentence = replace(sentence, script="slp1", forms=sentence.tokens)
            add_analyses([sentence])
        if self._labels == "coarse":
            sentence = with_coarse_labels(sentence)
        if not self._context:
            sentence = without_context(sentence)
        fields: dict[str, Field] = {
            "tokens": TextField(self._make_tokens(sentence)),
            "sentences": DocumentField(sentence),
        }
        if labelled:
            fields["arcs"] = ArcsField(to_arcs(_drop_partial_gold(sentence), self._lossless))
        return Instance(fields)

    def _make_tokens(self, sentence: Document) -> list[Token]:
        words = list(map(shorten_word, sentence.tokens))
        positions = [(0, 1)] * len(words)
        for compound in sentence.compounds or ():
            size = compound.end - compound.start
            positions[compound.start : compound.end] = [(before, size) for before in range(size)]
        if self._plain_spelling:
            words = [
                plain_member(word) if before < size - 1 else plain_word(word)
                for word, (before, size) in zip(words, positions, strict=True)
            ]
        if self._model_script != "slp1":
            words = [scripts.from_slp1(word, self._model_script) for word in words]
        marks = [""] * len(words)
        if self.needs_analyses:
            marks = sentence.details.get(_MARKS) or list_marks(sentence)
        tokens = [
            _make_token(word, before, size, self._mark_compounds, own)
            for word, (before, size), own in zip(words, positions, marks, strict=True)
        ]
        return [*tokens, _GLOBAL]

    def apply_token_indexers(self, instance: Instance) -> None:
        instance["tokens"].token_indexers = self._token_indexers


def _narrow_context(sentence: Document, reach: int) -> Document:
    """Leaves out the words that are far from a compound, once their agreement is marked."""
    narrow = without_context(sentence, reach)
    if sentence.analyses:
        marks = list_marks(sentence)
        narrow.details[_MARKS] = [marks[token] for token in find_near_compounds(sentence, reach)]
    return narrow


def _as_partial_gold(place: Compound) -> dict[str, Any]:
    return {PARTIAL_GOLD: place.details[CONSTRAINTS]} if CONSTRAINTS in place.details else {}


def _drop_partial_gold(sentence: Document) -> Document:
    """Returns the sentence with only those compounds that must have their trees."""
    whole = [c for c in sentence.compounds or () if PARTIAL_GOLD not in c.details]
    return (
        sentence
        if len(whole) == len(sentence.compounds or ())
        else replace(sentence, compounds=whole)
    )


@lru_cache(maxsize=2**13)  # Prediction indexes a token once, however many places it has in a batch.
def _make_token(word: str, before: int, size: int, marked: bool, marks: str) -> Token:
    """A word with `before` components before it, in a compound of `size`; a plain word's is 1."""
    if size == 1:
        return Token(word, tag_="CN", pos_="CN", ent_type_=marks)
    if marked:
        word = f"{'' if before else '<'}{word}{'-' if before < size - 1 else '>'}"
    tag, edges = _encode_position(before, size)
    return Token(word, tag_=tag, pos_=edges, ent_type_=marks)


@cache
def _encode_position(before: int, size: int) -> tuple[str, str]:
    first, last = (min(count, _FARTHEST_ENCODED_EDGE) for count in (before, size - 1 - before))
    return f"C{min(size, _LARGEST_ENCODED_SIZE)}", f"{first}|{last}"


def has_next_member(token: Token) -> bool:
    """Whether a token of this reader is a member of a compound, and not its last.

    Stored configs index a token's position by the feature name `pos_`, so it is kept there.
    """
    position = token.pos_ or ""
    return "|" in position and not position.endswith("|0")


def _split_components(document: Document, script: Optional[str]) -> Document:
    """A copy with its script, whose tokens are components and plain words, and with no trees."""
    prepared = copy(document)  # `replace` would have a raw text tokenised, for nothing.
    prepared.details, prepared.given_tokens = dict(document.details), True
    if document.compounds is None and document.segmented is None:
        prepared = read_words(prepared, script)
        if (document.pos or document.analyses) and prepared.tokens != document.tokens:
            prepared.pos = prepared.analyses = None
    else:
        choose_script(prepared, script)
    compounds = find_compounds(prepared) if prepared.compounds is None else prepared.compounds
    prepared.compounds = [Compound(compound.start, compound.end) for compound in compounds]
    return prepared


def _check_sizes(document: Document) -> None:
    for compound in document.compounds or ():
        size = compound.end - compound.start
        if size > MAX_COMPONENTS:
            beginning = "-".join(document.tokens[compound.start : compound.start + 3])
            raise InputError(
                f"the compound {beginning}-... has {size} components, and the most that can be "
                f"parsed is {MAX_COMPONENTS}; divide it with a space",
                document.location,
            )
        check_compound(compound, document.location)


def _split_sentences(document: Document) -> list[tuple[int, int]]:
    """Splits a long record at its stops and lines, between compounds. Any other is one sentence."""
    size = len(document.tokens)
    if size <= _MAX_WORDS:
        return [(0, size)] if size else []
    inside = {
        n for compound in document.compounds or () for n in range(compound.start + 1, compound.end)
    }
    edges = [0]
    for token, gap in enumerate(gaps(document)[1:-1], 1):
        if token not in inside and (token - edges[-1] >= _MAX_WORDS or STOP.search(gap)):
            edges.append(token)
    return list(pairwise([*edges, size]))
