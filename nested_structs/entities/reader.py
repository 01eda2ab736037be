"""Documents with nested entities to instances, one a sentence."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import tee
from typing import Any, NamedTuple, Optional

import numpy
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Field, Instance, Token, TokenIndexer, Tokenizer
from allennlp.data.fields import TensorField, TextField
from more_itertools import split_when

from nested_structs.entities.gold import EntitiesField, Gold, lay_over
from nested_structs.entities.tokenizer import PunctuationTokenizer
from nested_structs.errors import InputError
from nested_structs.formats.labelled import read_labelled
from nested_structs.nn.indexers import both_ends
from nested_structs.structures import Document, Span
from nested_structs.structures.mentions import without_mentions
from nested_structs.structures.sections import sections_of
from nested_structs.text.english import PlainText, plain_word, usual_case
from nested_structs.text.pos import load_tagger
from nested_structs.text.sentences import shortened, split_sentences
from nested_structs.text.tokens import Offsets, align, joined_offsets, tokenize

logger = logging.getLogger(__name__)

_token = lru_cache(maxsize=2**16)(Token)


class Sentence(NamedTuple):
    """The instance of the sentence that begins at token `start` of a document."""

    document: Document
    start: int
    instance: Instance


@DatasetReader.register("nested_entities")
class EntityReader(DatasetReader):
    """Reads entities from any supported format. Registered as `nested_entities`.

    # Parameters

    token_indexers : the indexers for the model's `embedder`.
    transformer_indexer : the indexer for the model's `transformer`.
    context_words : how many words the transformer sees on each side of a sentence, from its own
        record and from the neighbouring records with the same `doc_id`.
    use_pos : whether tokens carry their part of speech, as `tag_`.
    pos_model : the spaCy pipeline that tags the records that have no `pos`.
    tokenizer : cuts raw text; `punctuation` by default.
    max_words : a longer record is read as several sentences, and so is any raw text.
    format : the files' format, where it should not be detected.
    normalize : whether printed English is read in plain spelling, and in its usual case where it is
        set in capitals. The user's text, and the offsets in it, stay as they are.
    """

    def __init__(
        self,
        token_indexers: Optional[dict[str, TokenIndexer]] = None,
        transformer_indexer: Optional[TokenIndexer] = None,
        context_words: int = 0,
        use_pos: bool = False,
        pos_model: Optional[str] = None,
        tokenizer: Optional[Tokenizer] = None,
        max_words: int = 256,
        format: Optional[str] = None,
        normalize: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not token_indexers and transformer_indexer is None:
            raise ConfigurationError("The reader needs `token_indexers` or `transformer_indexer`.")
        if context_words and transformer_indexer is None:
            raise ConfigurationError("`context_words` needs a `transformer_indexer`.")
        self._token_indexers = token_indexers
        self._transformer_indexer = transformer_indexer
        self.context_words = context_words
        self._use_pos = use_pos
        self._pos_model = pos_model
        self._tokenizer = tokenizer
        self._max_words = max_words
        self.format = format
        self._normalize = normalize

    def _read(self, file_path: str) -> Iterator[Instance]:
        labelled, ahead = tee(read_labelled(file_path, self.format, "entities"))
        prepared, for_gold = tee(map(self.prepare, ahead))
        golds = _golds(file_path, zip(labelled, for_gold, strict=True))
        for sentence, gold in zip(self.sentences(prepared), golds, strict=True):
            sentence.instance.add_field("gold", EntitiesField(gold))
            yield sentence.instance

    def prepare(self, document: Document) -> Document:
        """A copy with the tokens, sentences and tags that the model reads, and no entities.

        Training, evaluation and prediction all come this way, and no label has a say in it.
        """
        prepared = without_mentions(document)
        if document.given_tokens or document.text is None:
            prepared.sentences = self._split(prepared)
            prepared.forms = list(map(plain_word, prepared.tokens)) if self._normalize else None
        else:
            self._cut(prepared, document.text, document.entities is None)
        if prepared.forms and self._normalize:
            by_sentence = (prepared.forms[start:end] for start, end in prepared.sentences or ())
            prepared.forms = [form for forms in by_sentence for form in usual_case(forms)]
        if self._use_pos and prepared.pos is None and prepared.tokens:
            prepared.pos = self._tags(prepared)
        return prepared

    def _cut(self, document: Document, text: str, is_unlabelled: bool) -> None:
        """Gives raw text its tokens, their forms and its sentences."""
        plain = PlainText(text) if self._normalize else None
        read = plain.text if plain else text
        # Raw text was read with the default tokenizer, and then cut at the edges of its mentions.
        is_cut = self._tokenizer is None and is_unlabelled and read == text
        offsets = (document.offsets or []) if is_cut else self._offsets(read)
        document.offsets = plain.printed_offsets(offsets) if plain else offsets
        tokens = [text[start:end] for start, end in document.offsets]
        document.pos = document.pos if tokens == document.tokens else None
        document.tokens = tokens
        document.forms = [read[start:end] for start, end in offsets] if plain else None
        firsts = (bisect_left(document.offsets, (s.start_char, 0)) for s in sections_of(document))
        starts = [offsets[first][0] for first in firsts if first < len(offsets)]
        document.sentences = split_sentences(
            read, offsets, self._max_words, starts=starts, printed=self._normalize
        )

    def _offsets(self, text: str) -> Offsets:
        if self._tokenizer is None:
            return tokenize(text)
        if isinstance(self._tokenizer, PunctuationTokenizer):
            return self._tokenizer.offsets(text)
        return align([token.ensure_text() for token in self._tokenizer.tokenize(text)], text)

    def _split(self, document: Document) -> list[tuple[int, int]]:
        size = len(document.tokens)
        given = document.sentences
        if size <= self._max_words:
            return given or ([(0, size)] if size else [])
        text = " ".join(document.tokens) if document.text is None else document.text
        offsets = document.offsets or joined_offsets(document.tokens)
        if given:
            return shortened(given, text, offsets, self._max_words)
        starts = [section.start_char for section in sections_of(document)]
        return split_sentences(
            text, offsets, self._max_words, starts=starts, printed=self._normalize
        )

    def _tags(self, document: Document) -> list[str]:
        if self._pos_model is None:
            raise InputError(
                'the model uses parts of speech, and this record has no "pos": add it, or name a '
                'spaCy pipeline with --overrides \'{"dataset_reader.pos_model": "NAME"}\'',
                document.location,
            )
        return load_tagger(self._pos_model)(document.tokens)

    def belong_together(self, first: Document, second: Document) -> bool:
        """Whether two neighbouring records are context to each other."""
        return self.context_words > 0 and first.doc_id is not None and first.doc_id == second.doc_id

    def sentences(self, documents: Iterable[Document]) -> Iterator[Sentence]:
        """The sentences of prepared documents, in order."""
        for neighbours in split_when(documents, lambda a, b: not self.belong_together(a, b)):
            words = [word for document in neighbours for word in self._words(document)]
            offset = 0
            for document in neighbours:
                for start, end in document.sentences or ():
                    instance = self._instance(words, offset + start, offset + end)
                    yield Sentence(document, start, instance)
                offset += len(document.tokens)

    def _words(self, document: Document) -> list[Token]:
        forms = map(both_ends, document.forms or document.tokens)
        if self._use_pos and document.pos:
            return [_token(form, tag_=tag) for form, tag in zip(forms, document.pos, strict=True)]
        return list(map(_token, forms))

    def _instance(self, words: list[Token], start: int, end: int) -> Instance:
        fields: dict[str, Field] = {"length": _integer(end - start)}
        if self._token_indexers:
            fields["words"] = TextField(words[start:end])
        if self._transformer_indexer is not None:
            first = max(start - self.context_words, 0)
            fields["pieces"] = TextField(words[first : end + self.context_words])
            fields["context_length"] = _integer(start - first)
        return Instance(fields)

    def text_to_instance(
        self, tokens: Sequence[str], entities: Optional[Sequence[Span]] = None
    ) -> Instance:
        """One sentence without context."""
        words = self._words(self.prepare(Document(list(tokens))))
        instance = self._instance(words, 0, len(words))
        if entities is not None:
            instance.add_field("gold", EntitiesField(Gold(entities, tokens=tokens)))
        return instance

    def apply_token_indexers(self, instance: Instance) -> None:
        if self._token_indexers:
            instance["words"].token_indexers = self._token_indexers
        if self._transformer_indexer is not None:
            instance["pieces"].token_indexers = {"transformer": self._transformer_indexer}


def _integer(value: int) -> TensorField:
    return TensorField(numpy.array(value, dtype=numpy.int64))


def _golds(path: str, documents: Iterable[tuple[Document, Document]]) -> Iterator[Gold]:
    """Each sentence's gold, from documents as labelled and as prepared; and at last, the loss."""
    mentions = unreachable = 0
    example = ""
    for number, (labelled, prepared) in enumerate(documents):
        for gold in lay_over(labelled, prepared, (path, number)):
            if gold.unreachable and not example:
                span = gold.unreachable[0]
                example = f"{labelled.surface(span.start, span.end)[:60]!r} ({labelled.location})"
            mentions += len(gold.spans) + len(gold.missed)
            unreachable += len(gold.unreachable)
            yield gold
    if unreachable:
        logger.warning(
            "%s: %d of %d mentions (%.1f%%) start or end inside a token, cross a sentence's end "
            "or have no letter or digit, so they count as missed. The reader's `tokenizer` cuts "
            "the tokens. The first is %s.",
            *(path, unreachable, mentions, 100 * unreachable / mentions, example),
        )
