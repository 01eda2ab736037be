import pytest
import torch
from allennlp.data import Batch, Instance, Token, Vocabulary
from allennlp.data.fields import TextField

from nested_structs.baselines.span_scorers import BiaffineSpanScorer, TriaffineSpanScorer
from nested_structs.nn.embedders import CharacterCnn, CharacterLstm
from nested_structs.nn.encoders import FastLstm, SteppedLstm
from nested_structs.nn.indexers import CharacterIndexer


def test_fast_lstm_equals_torchs_bilstm_on_unpadded_sentences():
    torch.manual_seed(0)
    ours, theirs = FastLstm(3, 4, 2), torch.nn.LSTM(3, 4, 2, bidirectional=True)
    for suffix, layers in (("", ours.forwards), ("_reverse", ours.backwards)):
        for depth, layer in enumerate(layers):
            for name, weight in layer.named_parameters():
                getattr(theirs, f"{name[:-1]}{depth}{suffix}").data = weight.data
    inputs, lengths = torch.randn(3, 5, 3), [5, 1, 3]
    states = ours(inputs, torch.arange(5) < torch.tensor(lengths)[:, None])
    for row, length in enumerate(lengths):
        assert torch.allclose(states[row, :length], theirs(inputs[row, :length])[0], atol=1e-6)


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_a_step_equals_torchs(scale):
    torch.manual_seed(0)
    lstm = SteppedLstm(3, 4)
    inputs, hidden, cell = (scale * torch.randn(5, size) for size in (3, 4, 4))
    _, expected = lstm(inputs[None], (hidden[None], cell[None]))
    for ours, [theirs] in zip(lstm.step(inputs, hidden, cell), expected, strict=True):
        assert torch.allclose(ours, theirs, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "build", [lambda v: CharacterCnn(v, 4, 5, [2, 3]), lambda v: CharacterLstm(v, 4, 5)]
)
def test_a_words_vector_does_not_depend_on_its_batch(build):
    indexers = {"characters": CharacterIndexer()}
    sentences = [["ab", "", "ab"], ["abc" * 40, "ba", "c", "ab"]]
    instances = [Instance({"x": TextField(list(map(Token, s)), indexers)}) for s in sentences]
    vocab = Vocabulary.from_instances(instances)
    embedder = build(vocab)

    def embed(instances):
        batch = Batch(instances)
        batch.index_instances(vocab)
        return embedder(**batch.as_tensor_dict()["x"]["characters"])

    alone, together = embed(instances[:1]), embed(instances)
    assert torch.allclose(alone[0], together[0, :3], atol=1e-6)
    assert not torch.allclose(together[1, 1], together[1, 3])


@pytest.mark.parametrize("learns", [True, False])
def test_the_character_cnn_equals_torchs_convolution_of_each_word_alone(learns):
    torch.manual_seed(0)
    cnn = CharacterCnn(Vocabulary(tokens_to_add={"token_characters": "abcdef"}), 4, 5, [1, 3, 4])
    words = [[2, 3, 4, 5, 6], [7], [2, 3], [7], []]
    with torch.set_grad_enabled(learns):
        vectors = cnn(torch.tensor([[word + [0] * (6 - len(word)) for word in words]]))[0]
    for word, vector in zip(words[:-1], vectors, strict=False):
        channels = cnn.embedding(torch.tensor([word])).transpose(1, 2)
        pooled = [layer(channels)[0, :, : len(word)].relu().amax(1) for layer in cnn.convolutions]
        assert torch.allclose(vector, torch.cat(pooled), atol=1e-6)
    assert not vectors[-1].any()


@pytest.mark.parametrize("scorer_class", [BiaffineSpanScorer, TriaffineSpanScorer])
def test_a_spans_score_depends_on_its_own_tokens_alone(scorer_class):
    torch.manual_seed(0)
    scorer, states = scorer_class(4, 3, 5), torch.randn(2, 6, 4)
    scores = scorer(states, 4)
    for start in range(6):
        for width in range(1, min(4, 6 - start) + 1):
            alone = scorer(states[:, start : start + width], width)[:, 0, -1]
            assert torch.allclose(scores[:, start, width - 1], alone, atol=1e-5)
    states[:, 1] += 1
    sees_inside = not torch.allclose(scorer(states, 4)[:, 0, 2], scores[:, 0, 2])
    assert sees_inside == (scorer_class is TriaffineSpanScorer)
