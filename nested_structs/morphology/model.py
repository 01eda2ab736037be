"""Chooses among each word's candidate readings by its context."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import numpy as np
import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder
from allennlp.training.metrics import Metric
from torch import Tensor, nn

from nested_structs.morphology.candidates import EVIDENCE_COLUMNS, ID_COLUMNS, Candidates, Proposer
from nested_structs.morphology.chain import compute_log_partition, compute_marginals
from nested_structs.morphology.lexicon import Lexicon
from nested_structs.morphology.sentences import ENDINGS, FORMS, LEMMAS, TAGS, Reading, Sentence
from nested_structs.nn.counts import PooledCounts
from nested_structs.nn.model import StructuredModel
from nested_structs.scoring.fractions import accuracy_of

_AGREEING = ("Case=", "Gender=", "Number=")
_DIGITS = 4


class Choice(NamedTuple):
    """A word's candidates, and which of them is the likeliest."""

    candidates: Candidates
    best: int
    probabilities: list[float]
    """One for each candidate, and then zeros."""


@Metric.register("nested_morphology_scores")
class MorphologyScores(PooledCounts):
    """The shares of words that are right. Registered as `nested_morphology_scores`.

    `lemmas` counts a right lemma, and `analyses` a right lemma with the right tag. The two that
    start with `unseen_` count only forms that the lexicon lacks. `reachable` is the share of words
    whose right analysis is a candidate.
    """

    def __call__(self, choices: Sequence[Choice], gold: Sequence[Reading]) -> None:
        """Counts one sentence."""
        for (candidates, best, _), right in zip(choices, gold, strict=True):
            found = candidates.readings[best]
            outcomes = {"lemmas": found.lemma == right.lemma, "analyses": found == right}
            if not any(candidates.are_seen):
                outcomes |= {f"unseen_{name}": is_right for name, is_right in outcomes.items()}
            outcomes["reachable"] = right in candidates.readings
            for name, is_right in outcomes.items():
                self.counts[name] += 1
                self.counts[f"right_{name}"] += is_right

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        counts = self.pool(reset)
        names = ("lemmas", "analyses", "unseen_lemmas", "unseen_analyses", "reachable")
        return {name: accuracy_of(counts, name) for name in names}


class MorphologyBatch(NamedTuple):
    """Some sentences, and the candidates of all their words in a row."""

    sentences: list[Sentence]
    candidates: list[Candidates]
    mask: Tensor
    """Shape: (batch, length)"""
    is_candidate: Tensor
    """Shape: (words, most candidates)"""
    ids: Tensor
    """Shape: (candidates, ID_COLUMNS)"""
    evidence: Tensor
    """Shape: (candidates, EVIDENCE_COLUMNS)"""
    places: Tensor
    """Shape: (words, 2). Whether a word is a member of a compound, and whether it follows one."""
    gold: Optional[Tensor]
    """Shape: (candidates,). The right one; or else those that are nearest to being right."""


class Scores(NamedTuple):
    """As `chain` takes them."""

    emissions: Tensor
    transitions: Tensor


@Model.register("morphology_crf")
class MorphologyCrf(StructuredModel[MorphologyBatch, Scores]):
    """A CRF over the readings that a lexicon proposes. Registered as `morphology_crf`.

    The trainer's callback `count_forms` fills the lexicon.

    # Parameters

    encoder : puts the words in context. Its input size may be left out.
    reading_dim : the size of the vector of a lemma and a tag.
    form_dim : the size of a form's embedding, and of its ending's.
    hidden_dim : the size of the layer that weighs the counts, and the rank of the transitions.
    dropout : the dropout of the encoder's input.
    """

    default_predictor = "nested_morphology"

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: Lazy[Seq2SeqEncoder],
        reading_dim: int = 64,
        form_dim: int = 24,
        hidden_dim: int = 32,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.lexicon = Lexicon()
        self._proposer: Optional[Proposer] = None
        self._metric = MorphologyScores()

        def make_embedding(rows: int, dim: int) -> nn.Embedding:
            return nn.Embedding.from_pretrained(0.1 * torch.randn(rows, dim), freeze=False)

        marks = _number_marks(vocab)
        self.register_buffer("_tag_marks", torch.tensor(marks), persistent=False)
        self.marks = make_embedding(max(map(max, marks)) + 1, reading_dim)
        self.lemmas = make_embedding(vocab.get_vocab_size(LEMMAS), reading_dim)
        self.forms = make_embedding(vocab.get_vocab_size(FORMS), form_dim)
        self.endings = make_embedding(vocab.get_vocab_size(ENDINGS), form_dim)
        size = reading_dim + 2 * form_dim + EVIDENCE_COLUMNS + 2
        self.encoder = encoder.construct(input_size=size, input_dim=size)
        self.dropout = nn.Dropout(dropout)
        self._sizes = [reading_dim, hidden_dim]
        self.query = nn.Linear(self.encoder.get_output_dim() + 2, reading_dim + hidden_dim)
        self.roles = nn.Linear(reading_dim, 3 * hidden_dim)
        self.evidence = nn.Linear(EVIDENCE_COLUMNS, hidden_dim)
        self.output = nn.Linear(hidden_dim, 1)

    @property
    def proposer(self) -> Proposer:
        """The proposer for the lexicon as it now is."""
        if self._proposer is None or self._proposer.forms is not self.lexicon.forms:
            self._proposer = Proposer(self.lexicon, self.vocab)
        return self._proposer

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_proposer": None}

    def read_batch(self, sentences: list[Sentence]) -> MorphologyBatch:
        words = [word for sentence in sentences for word in sentence.words]
        gold = [reading for sentence in sentences for reading in sentence.gold or ()]
        are_bound = [is_bound for sentence in sentences for is_bound in sentence.mark_bound()]
        if self.training:
            candidates = list(map(self.proposer.propose_without, words, gold, are_bound))
        else:
            candidates = list(map(self.proposer.propose, words))
        rows = np.frombuffer(bytearray().join([each.rows for each in candidates]), np.float32)
        rows = rows.reshape(-1, ID_COLUMNS + EVIDENCE_COLUMNS)
        are_right = [x for marks in map(_mark_gold, candidates, gold) for x in marks]

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(self.output.weight.device)

        def make_mask(sizes: list[int]) -> Tensor:
            return tensor(np.arange(max(sizes)) < np.array(sizes)[:, None])

        return MorphologyBatch(
            sentences,
            candidates,
            make_mask([len(sentence.words) for sentence in sentences]),
            make_mask([len(each.readings) for each in candidates]),
            tensor(rows[:, :ID_COLUMNS].astype(np.int64)),
            tensor(rows[:, ID_COLUMNS:].copy()),
            tensor(np.array([[word.is_member for word in words], are_bound], np.float32).T),
            tensor(np.array(are_right)) if gold else None,
        )

    def compute_scores(self, batch: MorphologyBatch) -> Scores:
        forms, endings, lemmas, tags = batch.ids.unbind(1)
        # Shape: (candidates,), the word of each; and (words,), the first candidate of each.
        owners, ranks = batch.is_candidate.nonzero().unbind(1)
        firsts = (ranks == 0).nonzero().squeeze(1)
        by_tag = nn.functional.embedding_bag(
            self._tag_marks, self.marks.weight, mode="sum", padding_idx=0
        )
        # Shape: (candidates, reading_dim)
        readings = by_tag.index_select(0, tags) + self.lemmas(lemmas)

        # The encoder sees a word as the mean of its candidates, by their shares of its uses.
        weighted = torch.cat([readings, batch.evidence], 1) * batch.evidence[:, :1]
        means = weighted.new_zeros(len(firsts), weighted.size(1)).index_add(0, owners, weighted)
        inputs = [means, self.forms(forms[firsts]), self.endings(endings[firsts]), batch.places]
        positions = batch.mask.flatten().nonzero().squeeze(1)
        padded = _place(self.dropout(torch.cat(inputs, 1)), positions, batch.mask.shape)
        encoded = self.encoder(padded, batch.mask).flatten(0, 1).index_select(0, positions)

        queries = self.query(torch.cat([encoded, batch.places], 1)).index_select(0, owners)
        wanted, context = queries.split(self._sizes, 1)
        own, as_neighbour = self.roles(readings).tensor_split([context.size(1)], 1)
        hidden = (self.evidence(batch.evidence) + own + context).relu()
        # The log of a candidate's share is where its score starts from.
        scores = (wanted * readings).sum(1) + self.output(hidden)[:, 0] + 2 * batch.evidence[:, 1]
        left, right = _lay_out(as_neighbour, batch).chunk(2, 3)
        transitions = left[:-1] @ right[1:].transpose(2, 3)
        return Scores(_lay_out_scores(scores.float(), batch), transitions.float())

    def compute_loss(self, scores: Scores, batch: MorphologyBatch) -> Tensor:
        """The negative log likelihood, by word."""
        assert batch.gold is not None
        is_wrong = _lay_out(~batch.gold, batch)
        right = scores.emissions.masked_fill(is_wrong, -torch.inf)
        losses = compute_log_partition(*scores) - compute_log_partition(right, scores.transitions)
        return losses.sum() / len(batch.candidates)

    def decode_scores(self, scores: Scores, batch: MorphologyBatch) -> list[list[Choice]]:
        # Shape: (words, most candidates)
        marginals = compute_marginals(*scores).transpose(0, 1)[batch.mask]
        rounded = marginals.detach().cpu().double().numpy().round(_DIGITS)
        choices = map(Choice, batch.candidates, marginals.argmax(1).tolist(), rounded.tolist())
        return [[next(choices) for _ in sentence.words] for sentence in batch.sentences]

    def report(
        self, found: list[list[Choice]], scores: Scores, batch: MorphologyBatch
    ) -> dict[str, Any]:
        for sentence, choices in zip(batch.sentences, found, strict=True):
            if sentence.gold is not None:
                self._metric(choices, sentence.gold)
        return {"choices": found}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return {} if self.training else self._metric.get_metric(reset)


def _number_marks(vocab: Vocabulary) -> list[list[int]]:
    """Lists for each tag the marks whose vectors make up its own, padded with zeros.

    They are the tag itself, its parts, and the features in which words agree. Those of a tag that
    fine-tuning adds come last.
    """
    numbers = {"": 0}
    rows = []
    for index in range(vocab.get_vocab_size(TAGS)):
        tag = vocab.get_token_from_index(index, TAGS)
        parts = tag.split("|")
        agreement = " ".join(part for part in parts if part.startswith(_AGREEING))
        marks = dict.fromkeys([tag, *parts, agreement])
        rows.append([numbers.setdefault(mark, len(numbers)) for mark in marks])
    width = max(map(len, rows))
    return [row + [0] * (width - len(row)) for row in rows]


def _mark_gold(candidates: Candidates, gold: Reading) -> list[bool]:
    """Marks the right candidate; or else those with the right tag; or else all."""
    if gold in candidates.readings:
        return [reading == gold for reading in candidates.readings]
    has_tag = [reading.tag == gold.tag for reading in candidates.readings]
    return has_tag if any(has_tag) else [True] * len(has_tag)


def _place(rows: Tensor, positions: Tensor, shape: Sequence[int], fill: float = 0) -> Tensor:
    """Puts rows at flat positions of a tensor whose first dimensions are `shape`."""
    placed = rows.new_full((int(np.prod(shape)), *rows.shape[1:]), fill)
    return placed.index_copy_(0, positions, rows).unflatten(0, tuple(shape))


def _lay_out(rows: Tensor, batch: MorphologyBatch, fill: float = 0) -> Tensor:
    """From the shape (candidates, ...) to (length, batch, most candidates, ...)."""
    (size, length), most = batch.mask.shape, batch.is_candidate.size(1)
    sentences, steps = batch.mask.nonzero().unbind(1)
    owners, ranks = batch.is_candidate.nonzero().unbind(1)
    positions = (steps * size + sentences)[owners] * most + ranks
    return _place(rows, positions, (length, size, most), fill)


def _lay_out_scores(scores: Tensor, batch: MorphologyBatch) -> Tensor:
    """As `_lay_out`, with scores of 0 beyond a sentence's end, which favour no path."""
    return _lay_out(scores, batch, -torch.inf).masked_fill(~batch.mask.T[..., None], 0)
