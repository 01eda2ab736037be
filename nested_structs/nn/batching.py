"""Instances to batches of tensors, without AllenNLP's cost for each instance."""

from collections.abc import Iterator, Sequence
from typing import Any, Optional

import numpy
import torch
from allennlp.data import Field, Instance, TextFieldTensors, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer

from nested_structs.nn.indexers import WordIndexer


def measure_padded_length(field: Field) -> int:
    """An indexed field's length in a batch: in word pieces, where it has them."""
    if isinstance(field, TextField):  # Its padding lengths tell how wide a word's row is too.
        return max(
            len(rows) for indexed in field._indexed_tokens.values() for rows in indexed.values()
        )
    return max(field.get_padding_lengths().values(), default=0)


def batches(
    instances: Sequence[Instance], vocab: Vocabulary, most_words: int, most_rows: Optional[int]
) -> Iterator[tuple[list[int], dict[str, Any]]]:
    """Batches of like length: the numbers of their instances, and the model's arguments.

    The instances have the same fields and indexers. Where they have word pieces, those are counted.
    """
    if not instances:
        return
    joinable = {name for name, field in instances[0].fields.items() if _can_join(field)}
    lengths = [
        max(
            len(field) if name in joinable else _index_and_measure(field, vocab)
            for name, field in instance.fields.items()
        )
        for instance in instances
    ]
    for rows in group_by_length(lengths, most_words, most_rows):
        columns = {name: [instances[row][name] for row in rows] for name in instances[0].fields}
        tensors = {
            name: _index_jointly(fields, vocab) if name in joinable else _stack_fields(fields)
            for name, fields in columns.items()
        }
        yield rows, tensors


def group_by_length(
    lengths: list[int], most_words: int, most_rows: Optional[int]
) -> Iterator[list[int]]:
    """Yields the numbers of rows of like length: `most_words` at most, with their padding."""
    rows: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if rows and ((len(rows) + 1) * lengths[row] > most_words or len(rows) == most_rows):
            yield rows
            rows = []
        rows.append(row)
    if rows:
        yield rows


def _index_and_measure(field: Field, vocab: Vocabulary) -> int:
    field.index(vocab)
    return measure_padded_length(field)


def _can_join(field: Field) -> bool:
    return isinstance(field, TextField) and all(map(_is_local, field.token_indexers.values()))


def _is_local(indexer: TokenIndexer) -> bool:
    """Whether the indexer gives one row for each word, whatever stands around its sentence."""
    if getattr(indexer, "indexes_joined_sentences", False):
        return True
    if type(indexer) is SingleIdTokenIndexer:
        return not (
            indexer._start_tokens or indexer._end_tokens or indexer._token_min_padding_length
        )
    return type(indexer).tokens_to_indices is WordIndexer.tokens_to_indices


def _stack_fields(fields: list[Field]) -> Any:
    lengths = [field.get_padding_lengths() for field in fields]
    longest = {key: max(sizes.get(key, 0) for sizes in lengths) for key in set().union(*lengths)}
    return fields[0].batch_tensors([field.as_tensor(longest) for field in fields])


def _index_jointly(fields: list[TextField], vocab: Vocabulary) -> TextFieldTensors:
    """Indexes the words of all the texts at once, and deals the rows back.

    A reader makes one `Token` for all of a word's places, and most indexers need see it only once.
    """
    tokens = [token for field in fields for token in field.tokens]
    identities = numpy.fromiter(map(id, tokens), numpy.int64, len(tokens))
    _, firsts, places = numpy.unique(identities, return_index=True, return_inverse=True)
    distinct = [tokens[first] for first in firsts.tolist()]
    lengths = numpy.array([len(field) for field in fields])
    mask = numpy.arange(lengths.max()) < lengths[:, None]

    def index(indexer: TokenIndexer) -> dict[str, torch.Tensor]:
        needs_context = getattr(indexer, "indexes_joined_sentences", False)
        text = TextField(tokens if needs_context else distinct, {"only": indexer})
        text.index(vocab)
        sources = numpy.full(mask.shape, len(text))
        sources[mask] = numpy.arange(len(tokens)) if needs_context else places
        tensors = text.as_tensor(text.get_padding_lengths())["only"]
        return {key: _deal_rows(rows, torch.from_numpy(sources)) for key, rows in tensors.items()}

    return {name: index(indexer) for name, indexer in fields[0].token_indexers.items()}


def _deal_rows(rows: torch.Tensor, sources: torch.Tensor) -> torch.Tensor:
    """Puts the row that each of `sources` names in its place. One past the last is padding."""
    padded = torch.cat([rows, rows.new_zeros(1, *rows.shape[1:])])
    return padded.index_select(0, sources.flatten()).view(*sources.shape, *rows.shape[1:])
