"""Documents with nested entities to instances, one for each sentence."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, repeat, tee
from typing import Any, NamedTuple, Optional

import numpy
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Field, Instance, Token, TokenIndexer, Tokenizer
from allennlp.data.fields import TensorField, TextField
from more_itertools import constrained_batches, split_when

from nested_structs.entities.gold import EntitiesField, Gold, align_gold
from nested_structs.entities.tokenizer import PunctuationTokenizer
from nested_structs.entities.windows import Window
from nested_structs.errors import InputError
from nested_structs.formats.labelled import read_labelled
from nested_structs.nn.indexers import shorten_word
from nested_structs.nn.word_pieces import AttachedToken
from nested_structs.structures import Document, Span
from nested_structs.structures.mentions import without_mentions
from nested_structs.structures.sections import sections_of
from nested_structs.text.english import PlainText, normalize_case, normalize_word
from nested_structs.text.pos import load_tagger
from nested_structs.text.sentences import split_sentences
from nested_structs.text.tokens import Offsets, align, compute_joined_offsets, tokenize

logger = logging.getLogger(__name__)

_TREEBANK_MARKS = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "``": '"',
    "''": '"',
}


class Sentence(NamedTuple):
    """The instance of a sentence of a document, or of one window of a long sentence."""

    document: Document
    window: Window
    instance: Instance


@DatasetReader.register("nested_entities")
class EntityReader(DatasetReader):
    """Reads entities from any supported format. Registered as `nested_entities`.

    # Parameters

    token_indexers : the indexers for the model's `embedder`.
    transformer_indexer : the indexer for the model's `transformer`.
    context_words : how many words the transformer sees on each side of a sentence, from its own
        record and from the neighbouring records with the same `doc_id`.
    passage_words : the transformer reads such neighbouring sentences together, in passages of up
        to this many words. A passage is encoded once for all its sentences in a batch.
        `context_words` are then on each side of a passage.
    use_pos : whether tokens carry their part of speech, as `tag_`.
    pos_model : the spaCy pipeline that tags the records that have no `pos`.
    tokenizer : tokenises raw text, in training and in prediction; `punctuation` by default.
    max_words : the most words that the model reads at once. A longer record is split into
        sentences, as raw text always is, and a longer sentence into windows that overlap.
    format : the files' format, where it should not be detected.
    normalize : whether printed English is read in plain spelling, and in its usual case where it is
        set in capitals. The user's text, and the offsets in it, stay as they are.
    retokenize : whether given tokens are read as raw text is: split by `tokenizer`, and into
        sentences. It suits a model that learns from raw text. Mentions are in the given tokens.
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
        retokenize: bool = False,
        passage_words: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not token_indexers and transformer_indexer is None:
            raise ConfigurationError("The reader needs `token_indexers` or `transformer_indexer`.")
        for name, words in {"context_words": context_words, "passage_words": passage_words}.items():
            if words < 0:
                raise ConfigurationError(f"`{name}` must be at least 0, but is {words}.")
            if words and transformer_indexer is None:
                raise ConfigurationError(f"`{name}` needs a `transformer_indexer`.")
        if max_words < 1:
            raise ConfigurationError(f"`max_words` must be at least 1, but is {max_words}.")
        self._token_indexers = token_indexers
        self._transformer_indexer = transformer_indexer
        self._marks_attached = transformer_indexer is not None
        self.context_words = context_words
        self._passage_words = passage_words
        self._use_pos = use_pos
        self._pos_model = pos_model
        self._tokenizer = tokenizer
        self._max_words = max_words
        self.format = format
        self._normalize = normalize
        self._retokenize = retokenize

    def _read(self, file_path: str) -> Iterator[Instance]:
        labelled, ahead = tee(read_labelled(file_path, self.format, "entities"))
        prepared, for_gold = tee(map(self.prepare, ahead))
        golds = self._read_gold(file_path, zip(labelled, for_gold, strict=True))
        for sentence, gold in zip(self.sentences(prepared), golds, strict=True):
            sentence.instance.add_field("gold", EntitiesField(gold))
            yield sentence.instance

    def _read_gold(self, path: str, pairs: Iterable[tuple[Document, Document]]) -> Iterator[Gold]:
        """Yields each window's gold, and at the end warns of the mentions that are unreachable."""
        mentions = unreachable = 0
        example = ""
        for number, (labelled, prepared) in enumerate(pairs):
            sentences = self._read_sentences(prepared)
            windows = [part for sentence in sentences for part in sentence.split(self._max_words)]
            mentions += len(set(labelled.mentions))
            for gold in align_gold(labelled, prepared, windows, (path, number)):
                if gold.unreachable and not example:
                    surface = labelled.surface(gold.unreachable[0].start, gold.unreachable[0].end)
                    example = f"{surface[:60]!r} ({labelled.location})"
                unreachable += len(gold.unreachable)
                yield gold
        if unreachable:
            logger.warning(
                "%s: %d of %d mentions (%.1f%%) start or end inside a token, cross a sentence's "
                "end or have no letter or digit, so they count as missed. The reader's `tokenizer` "
                "decides the tokens. The first is %s.",
                *(path, unreachable, mentions, 100 * unreachable / mentions, example),
            )

    def prepare(self, document: Document) -> Document:
        """Returns a copy with the tokens, forms, sentences and tags for the model, and no entities.

        Training, evaluation and prediction all come this way, and no label has a say in it.
        """
        prepared = without_mentions(document)
        if document.given_tokens or document.text is None:
            prepared.sentences = prepared.sentences or self._split_given_tokens(prepared)
            prepared.forms = list(map(normalize_word, prepared.tokens)) if self._normalize else None
        else:
            self._tokenize_document(prepared, document.text, document.entities is None)
        if self._use_pos and prepared.pos is None and prepared.tokens:
            prepared.pos = self._tag(prepared)
        return prepared

    def _tokenize_document(self, document: Document, text: str, is_unlabelled: bool) -> None:
        """Gives raw text its tokens, their forms and its sentences."""
        plain = PlainText(text) if self._normalize else None
        read = plain.text if plain else text
        # Raw text has the default tokenizer's tokens already, unless its mentions have split some.
        is_tokenized = self._tokenizer is None and is_unlabelled and read == text
        words = (document.offsets or []) if is_tokenized else self._tokenize(read)
        offsets = plain.to_printed(words) if plain else words
        firsts = (bisect_left(offsets, (s.start_char, 0)) for s in sections_of(document))
        starts = [words[first][0] for first in firsts if first < len(words)]
        sentences = split_sentences(read, words, None, starts=starts, printed=self._normalize)
        document.offsets, document.sentences, document.forms = offsets, sentences, None
        if is_tokenized:
            return
        document.forms = [read[start:end] for start, end in words] if plain else None
        if plain and plain.citations:
            _add_unread_tokens(document, plain.citations)
        tokens = [text[start:end] for start, end in document.offsets]
        document.pos = document.pos if tokens == document.tokens else None
        document.tokens = tokens

    def _tokenize(self, text: str) -> Offsets:
        if self._tokenizer is None:
            return tokenize(text)
        if isinstance(self._tokenizer, PunctuationTokenizer):
            return self._tokenizer.offsets(text)
        return align([token.ensure_text() for token in self._tokenizer.tokenize(text)], text)

    def _split_given_tokens(self, document: Document) -> list[tuple[int, int]]:
        size = len(document.tokens)
        if size <= self._max_words and not self._retokenize:
            return [(0, size)] if size else []
        text = document.get_text()
        offsets = document.offsets or compute_joined_offsets(document.tokens)
        starts = [section.start_char for section in sections_of(document)]
        return split_sentences(text, offsets, None, starts=starts, printed=self._normalize)

    def _tag(self, document: Document) -> list[str]:
        if self._pos_model is None:
            raise InputError(
                'the model uses parts of speech, and this record has no "pos": add it, or name a '
                'spaCy pipeline with --overrides \'{"dataset_reader.pos_model": "NAME"}\'',
                document.location,
            )
        return load_tagger(self._pos_model)(document.tokens)

    def belong_together(self, first: Document, second: Document) -> bool:
        """Whether two neighbouring records are context to each other."""
        has_context = self.context_words > 0 or self._passage_words > 0
        return has_context and first.doc_id is not None and first.doc_id == second.doc_id

    def sentences(self, documents: Iterable[Document]) -> Iterator[Sentence]:
        """Yields the instances of prepared documents, in order."""
        for neighbours in split_when(documents, lambda a, b: not self.belong_together(a, b)):
            words: list[Token] = []
            placed, ranges = [], []
            for document in neighbours:
                offset = len(words)
                for sentence in self._read_sentences(document):
                    words += self._make_tokens(sentence, document)
                    for window in sentence.split(self._max_words):
                        start = offset + window.start
                        placed.append((document, window))
                        ranges.append(range(start, start + len(window.words)))
            for place, instance in zip(placed, self.make_instances(words, ranges), strict=True):
                yield Sentence(*place, instance)

    def _read_sentences(self, document: Document) -> Iterator[Window]:
        """Yields the words of each sentence of a prepared document."""
        forms = document.forms or document.tokens
        is_given = document.given_tokens or document.text is None
        position = 0
        for start, end in document.sentences or ():
            words = forms[start:end]
            tokens: Sequence[int] = range(start, end)
            if is_given and self._retokenize:
                split = list(map(self._split_form, words))
                tokens = [token for token, parts in enumerate(split, start) for _ in parts]
                words = [word for parts in split for word in parts]
            elif not is_given and "" in words:
                tokens = [token for token in tokens if forms[token]]
                words = [word for word in words if word]
            if self._normalize:
                words = normalize_case(words)
            if words:
                yield Window(words, tokens, position, (0, len(words)), self._normalize)
            position += len(words)

    def _split_form(self, form: str) -> list[str]:
        if self._tokenizer is None and form.isascii() and form.isalnum():  # Most are, so be quick.
            return [form]
        form = _TREEBANK_MARKS.get(form, form)
        return [form[start:end] for start, end in self._tokenize(form)]

    def _make_tokens(self, window: Window, document: Document) -> list[Token]:
        pos = document.pos if self._use_pos else None
        tags = map(pos.__getitem__, window.tokens) if pos else repeat(None)
        attached = _find_attached(window, document) if self._marks_attached else repeat(False)
        return list(map(_make_token, window.words, tags, attached))

    def make_instances(self, words: list[Token], sentences: list[range]) -> Iterator[Instance]:
        """Yields an instance for each range of `words`. The other words are its context."""
        # A sentence that is longer than a passage stands alone.
        for passage in constrained_batches(sentences, max(self._passage_words, 1), strict=False):
            first = max(passage[0].start - self.context_words, 0)
            in_context = words[first : passage[-1].stop + self.context_words]
            for sentence in passage:
                fields: dict[str, Field] = {"length": _make_integer_field(len(sentence))}
                if self._token_indexers:
                    fields["words"] = TextField(words[sentence.start : sentence.stop])
                if self._transformer_indexer is not None:
                    fields["pieces"] = TextField(in_context)
                    fields["context_length"] = _make_integer_field(sentence.start - first)
                yield Instance(fields)

    def text_to_instance(
        self, tokens: Sequence[str], entities: Optional[Sequence[Span]] = None
    ) -> Instance:
        """Makes the instance of one sentence without context, with a word for each token."""
        prepared = self.prepare(Document(list(tokens)))
        words = normalize_case(prepared.forms) if prepared.forms else prepared.tokens
        window = Window(words, range(len(words)), 0, (0, len(words)), self._normalize)
        (instance,) = self.make_instances(self._make_tokens(window, prepared), [range(len(words))])
        if entities is not None:
            instance.add_field("gold", EntitiesField(Gold(entities, window=window)))
        return instance

    def apply_token_indexers(self, instance: Instance) -> None:
        if self._token_indexers:
            instance["words"].token_indexers = self._token_indexers
        if self._transformer_indexer is not None:
            instance["pieces"].token_indexers = {"transformer": self._transformer_indexer}


@lru_cache(maxsize=2**16)
def _make_token(word: str, tag: Optional[str], is_attached: bool) -> Token:
    """Returns one token for all of a word's places, which batching then indexes once."""
    return (AttachedToken if is_attached else Token)(shorten_word(word), tag_=tag)


def _find_attached(window: Window, document: Document) -> Iterator[bool]:
    """Yields whether each word of a sentence follows the last one with no space between."""
    offsets = document.offsets
    yield False
    for last, token in pairwise(window.tokens):
        yield last == token or (offsets is not None and offsets[last][1] == offsets[token][0])


@lru_cache(maxsize=2**10)
def _make_integer_field(value: int) -> TensorField:
    return TensorField(numpy.array(value, dtype=numpy.int64))


def _add_unread_tokens(document: Document, marks: Offsets) -> None:
    """Adds tokens with an empty form at `marks`, each in the sentence of the token before it."""
    offsets = document.offsets or []
    forms = dict(zip(offsets, document.forms or (), strict=True))
    document.offsets = sorted([*offsets, *marks])
    document.forms = [forms.get(token, "") for token in document.offsets]
    later = (document.sentences or [])[1:]
    starts = [bisect_left(document.offsets, offsets[start]) for start, _ in later]
    document.sentences = list(pairwise([0, *starts, len(document.offsets)]))
