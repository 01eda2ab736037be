import random

import pytest
import torch
from allennlp.data import Batch, Instance, Token, Vocabulary
from allennlp.data.fields import MetadataField, TensorField, TextField
from allennlp.data.token_indexers import (
    PretrainedTransformerMismatchedIndexer,
    SingleIdTokenIndexer,
    TokenCharactersIndexer,
)
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.nn.batching import batches
from nested_structs.nn.character_ngrams import CharacterNgramsIndexer
from nested_structs.nn.indexers import CharacterIndexer
from nested_structs.training.samplers import PieceBucketSampler

SENTENCES = st.lists(st.lists(st.text("abC", min_size=1), min_size=1, max_size=6), max_size=8)


def instances_of(sentences, indexers):
    return [
        Instance(
            {
                "words": TextField(list(map(Token, words)), indexers),
                "length": TensorField(torch.tensor(len(words))),
                "note": MetadataField(words),
            }
        )
        for words in sentences
    ]


def as_lists(value):
    if isinstance(value, dict):
        return {key: as_lists(each) for key, each in value.items()}
    return (value.dtype, value.tolist()) if isinstance(value, torch.Tensor) else value


@pytest.mark.parametrize(
    "indexer",
    [
        SingleIdTokenIndexer(lowercase_tokens=True),
        SingleIdTokenIndexer(start_tokens=["<s>"]),
        SingleIdTokenIndexer(token_min_padding_length=4),
        TokenCharactersIndexer(min_padding_length=2),
        CharacterNgramsIndexer(),
    ],
)
@given(sentences=SENTENCES, most_words=st.integers(1, 30), most_rows=st.none() | st.integers(1, 3))
def test_batches_hold_what_allennlp_would_make(indexer, sentences, most_words, most_rows):
    indexers = {"tested": indexer, "characters": CharacterIndexer(namespace="letters")}
    vocab = Vocabulary.from_instances(instances_of(sentences[::2], indexers))
    seen = []
    for rows, tensors in batches(instances_of(sentences, indexers), vocab, most_words, most_rows):
        theirs = Batch(instances_of([sentences[row] for row in rows], indexers))
        theirs.index_instances(vocab)
        assert as_lists(tensors) == as_lists(theirs.as_tensor_dict())
        assert len(rows) == 1 or tensors["words"]["characters"]["characters"][..., 0].numel() <= (
            most_words
        )
        assert len(rows) <= (most_rows or len(sentences))
        seen += rows
    assert sorted(seen) == list(range(len(sentences)))


def test_sentences_go_together_by_word_pieces_and_not_by_words(tiny_transformer):
    indexers = {"pieces": PretrainedTransformerMismatchedIndexer(str(tiny_transformer))}
    sentences = [["a" * 20], ["a"], ["a" * 10] * 2, ["a", "a"]]
    instances, vocab = instances_of(sentences, indexers), Vocabulary()
    assert [rows for rows, _ in batches(instances, vocab, 100, 2)] == [[1, 3], [0, 2]]
    sampled = PieceBucketSampler(batch_size=2, padding_noise=0).get_batch_indices(instances)
    assert sorted(sampled) == [[0, 2], [1, 3]]


def test_noise_moves_the_sentences_of_a_passage_together():
    passages = [[letter] * 3 for letter in "abcdefgh"]
    instances = instances_of([p for p in passages for _ in "12"], {"w": SingleIdTokenIndexer()})
    Batch(instances).index_instances(Vocabulary())
    sampler = PieceBucketSampler(batch_size=4, padding_noise=0.5)
    random.seed(0)
    first, second = (sorted(sampler.get_batch_indices(instances)) for _ in "12")
    assert first != second
    for a, b, c, d in first + second:
        assert (a // 2, c // 2) == (b // 2, d // 2)
