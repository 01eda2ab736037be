"""The generative model of Yan et al. (2021), which points at words with BART's decoder."""

from inspect import signature
from typing import Any, NamedTuple

import torch
from allennlp.common import cached_transformers
from allennlp.common.checks import ConfigurationError
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from nested_structs.baselines.parsers.charts import IMPOSSIBLE
from nested_structs.baselines.parsers.parser import (
    NO_LABEL,
    Sequences,
    SpanParser,
    Spans,
    gather_vectors,
    group_by_sequence,
    make_feedforward,
    make_integers,
    pad_spans,
)
from nested_structs.errors import InputError

_FIRST, _LAST, _LABEL = _KINDS = range(3)
_STOP = 0
_IGNORED = -100


def linearize(gold: Spans, device: torch.device) -> Tensor:
    """Shape: (batch, steps). Each span's first word, last word and label, and then zeros.

    Words count from 1, so that 0 in the place of a first word stops the sequence.
    """
    starts, ends, labels = pad_spans(gold, device)
    steps = torch.stack([starts + (ends > 0), ends, labels], -1).flatten(1)
    return pad(steps, (0, 1), value=_STOP)


class _Source(NamedTuple):
    """What the decoder reads. Of `keys` and `allowed`, there is one for each kind of step."""

    memory: Tensor
    memory_mask: Tensor
    keys: list[Tensor]
    """Shape: (batch, choices, dim). What its state is compared with, and is fed if chosen."""
    allowed: list[Tensor]
    """Shape: (batch, choices)."""


@SpanParser.register("pointer_seq2seq")
class PointerSeq2Seq(SpanParser):
    """Writes spans in the order in which they open, greedily. Registered as `pointer_seq2seq`.

    A span's score is the product of the probabilities of its first word, last word and label.

    # Parameters

    model_name : a BART on the Hugging Face hub, or a folder. The reader's indexer is its
        `word_pieces`, with no `max_length`.
    """

    has_encoder = True
    finds_crossing = True

    def __init__(self, num_labels: int, model_name: str) -> None:
        super().__init__()
        self.bart = cached_transformers.get(model_name, make_copy=True).train()
        config = self.bart.config
        if not (config.is_encoder_decoder and hasattr(config, "max_position_embeddings")):
            raise ConfigurationError(f"`pointer_seq2seq` needs a BART, and {model_name} is none.")
        self.keys = make_feedforward(config.d_model, config.d_model, config.d_model)
        # The row of NO_LABEL stands for the stop.
        self.labels = nn.Parameter(torch.randn(num_labels, config.d_model) * config.init_std)
        self._most_steps: int = config.max_position_embeddings

    def score(self, sequences: Sequences) -> _Source:
        pieces, sentence = self._pieces(sequences), sequences.sentence
        ids, memory_mask = pieces["token_ids"], pieces["wordpiece_mask"].long()
        memory = self.bart.encoder(input_ids=ids, attention_mask=memory_mask)[0]
        keys = (self.keys(memory) + self.bart.get_input_embeddings()(ids)) / 2
        # Shape: (batch, length) each. A word with no pieces is at -1, and takes the opening one.
        edges = sequences.select(pieces["offsets"], sequences.context_length).clamp(min=0).unbind(2)
        labels = self.labels.expand(len(sentence), -1, -1)
        words = [torch.cat([labels[:, :1], keys[sentence[:, None], edge]], 1) for edge in edges]
        is_word = [pad(sequences.mask, (1, 0), value=may_stop) for may_stop in (True, False)]
        is_label = torch.arange(len(self.labels), device=ids.device) != NO_LABEL
        allowed = [*is_word, is_label.expand(len(sentence), -1)]
        return _Source(memory[sentence], memory_mask[sentence], [*words, labels], allowed)

    def loss(self, scores: _Source, lengths: list[int], gold: Spans) -> Tensor:
        targets = linearize(gold, scores.memory.device)
        if targets.size(1) > self._most_steps:
            raise InputError(
                f"a sentence has {targets.size(1) // 3} spans, and the decoder writes at most "
                f"{self._most_spans}: lower the reader's `max_words`"
            )
        fed = [gather_vectors(scores.keys[kind], targets[:, kind:-1:3]) for kind in _KINDS]
        inputs = torch.cat([self._opening(scores), torch.stack(fed, 2).flatten(1, 2)], 1)
        hidden = self._decoder(scores, inputs, use_cache=False).last_hidden_state
        targets = targets.masked_fill(pad(targets[:, :-1] == _STOP, (1, 0)), _IGNORED)
        losses = [
            cross_entropy(
                _compute_logits(
                    hidden[:, kind::3], scores.keys[kind], scores.allowed[kind]
                ).flatten(0, 1),
                targets[:, kind::3].flatten(),
                ignore_index=_IGNORED,
                reduction="sum",
            )
            for kind in _KINDS
        ]
        return torch.stack(losses).sum()

    def decode(self, scores: _Source, lengths: list[int], rooted: bool) -> Spans:
        """Only what can follow in the order is chosen, and at most two spans for each word."""
        inputs, cache = self._opening(scores), None
        is_renamed = "cache" in signature(self.bart.decoder.forward).parameters
        name = "cache" if is_renamed else "past_key_values"

        def choose(kind: int, possible: Tensor) -> tuple[Tensor, Tensor]:
            nonlocal inputs, cache
            output = self._decoder(scores, inputs, use_cache=True, **{name: cache})
            allowed = scores.allowed[kind] & possible
            logits = _compute_logits(output.last_hidden_state, scores.keys[kind], allowed)
            chance, choice = logits.softmax(-1).max(-1)
            inputs, cache = gather_vectors(scores.keys[kind], choice), output[name]
            return chance, choice

        device = inputs.device
        words = torch.arange(max(lengths) + 1, device=device)
        # Shape: (batch, 1)
        rows, sizes = make_integers([*enumerate(lengths)], device).split(1, dim=1)
        first, last, is_done = torch.ones_like(sizes), sizes + 1, sizes < 0
        spans: list[tuple[Tensor, ...]] = []
        for number in range(min(2 * max(lengths), self._most_spans)):
            is_whole, before = rooted and number == 0, first
            later = (words >= first + (first == last)) | (words == _STOP)
            of_first, first = choose(_FIRST, words == 1 if is_whole else later)
            is_done = is_done | (first == _STOP) | (number >= 2 * sizes)
            if spans and is_done.all():
                break
            closing = (words >= first) & ((first > before) | (words < last))
            of_last, last = choose(_LAST, words == sizes if is_whole else closing)
            of_label, label = choose(_LABEL, ~is_done)
            label = label.masked_fill(is_done, NO_LABEL)
            spans.append((rows, first - 1, last, label, of_first * of_last * of_label))
        return group_by_sequence(len(lengths), *map(torch.cat, zip(*spans, strict=True)))

    @property
    def _most_spans(self) -> int:
        return (self._most_steps - 1) // 3

    def _pieces(self, sequences: Sequences) -> dict[str, Tensor]:
        [pieces, *others] = (sequences.pieces or {"": {}}).values()
        if others or "offsets" not in pieces or "segment_concat_mask" in pieces:
            raise ConfigurationError(
                "`pointer_seq2seq` needs the reader to have one indexer, a "
                "`word_pieces` with no `max_length`."
            )
        if (count := pieces["token_ids"].size(1)) > self._most_steps:
            raise InputError(
                f"a sentence has {count} word pieces, and the model reads at most "
                f"{self._most_steps}: divide it"
            )
        return pieces

    def _opening(self, source: _Source) -> Tensor:
        ids = torch.full_like(source.memory_mask[:, :1], self.bart.config.bos_token_id)
        return self.bart.get_input_embeddings()(ids)

    def _decoder(self, source: _Source, inputs: Tensor, **caching: Any) -> Any:
        return self.bart.decoder(
            inputs_embeds=inputs,
            encoder_hidden_states=source.memory,
            encoder_attention_mask=source.memory_mask,
            **caching,
        )


def _compute_logits(hidden: Tensor, keys: Tensor, allowed: Tensor) -> Tensor:
    """Shape: (batch, steps, choices)."""
    return (hidden @ keys.transpose(1, 2)).float().masked_fill(~allowed[:, None], IMPOSSIBLE)
