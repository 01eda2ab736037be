import gzip
import pickle

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Batch, Instance, Token, Vocabulary
from allennlp.data.fields import TextField

from nested_structs.compounds import fasttext
from nested_structs.compounds.fasttext import SanskritFastText
from nested_structs.errors import InputError
from nested_structs.nn.adapters import LoraTransformer
from nested_structs.nn.character_ngrams import CharacterNgramsEmbedder, CharacterNgramsIndexer


def test_a_word_is_the_scaled_sum_of_its_known_ngrams():
    indexers = {"ngrams": CharacterNgramsIndexer(min_length=2, max_length=2)}
    known, unknown = (
        Instance({"words": TextField([Token(word) for word in words], indexers)})
        for words in (["ab"], ["xy", "abx", ""])
    )
    vocab = Vocabulary.from_instances([known])
    batch = Batch([known, unknown])
    batch.index_instances(vocab)
    embedder = CharacterNgramsEmbedder(vocab, 4, dropout=0.5).eval()
    vectors = embedder(**batch.as_tensor_dict()["words"]["ngrams"])
    [table] = embedder.parameters()
    rows = [vocab.get_token_index(ngram, "ngrams") for ngram in ("^a", "ab")]
    assert torch.allclose(vectors[1, 1], table[rows].sum(0) / 2**0.5)
    assert not vectors[1, [0, 2]].any()


def test_a_very_long_word_does_not_widen_the_batch():
    indexer = CharacterNgramsIndexer(min_length=2, max_length=2)
    vocab = Vocabulary(tokens_to_add={"ngrams": ["^a", "ab", "ba", "b$"]})
    rows = indexer.tokens_to_indices([Token("ab" * 20_000), Token("ab" * 50)], vocab)["ngrams"]
    assert rows[0].tolist() == rows[1].tolist()


def test_cached_words_follow_the_vocabulary_and_can_be_pickled():
    indexer = CharacterNgramsIndexer(min_length=2, max_length=2)
    vocab = Vocabulary(tokens_to_add={"ngrams": ["^a"]})
    assert len(indexer.tokens_to_indices([Token("a")], vocab)["ngrams"][0]) == 1
    vocab.add_token_to_namespace("a$", "ngrams")
    for each in (indexer, pickle.loads(pickle.dumps(indexer))):
        assert len(each.tokens_to_indices([Token("a")], vocab)["ngrams"][0]) == 2


@pytest.fixture
def vocab():
    return Vocabulary(tokens_to_add={"tokens": ["rAma", "vana", "gfha"]})


def test_vectors_in_any_script_are_read(vocab, tmp_path):
    (tmp_path / "a.vec").write_text("3 2\nराम 1 0\ngṛha -1 0\nother 5 5\n", encoding="utf-8")
    weight = SanskritFastText(vocab, 2, str(tmp_path / "a.vec")).weight
    assert weight[2, 0] == -weight[4, 0] > 0
    assert weight[2, 1] == weight[4, 1] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("rAma 1 2 3\n", "set `embedding_dim`"),
        ("rAma 1 2\nvana 1 2 3\n", "cannot be read"),
        ("2 2\nrAma 1 2\n", "end of input"),
        ("rAma 1 x\n", "string to float"),
        ("other 1 2\n", "no word"),
    ],
)
def test_bad_vectors_are_refused(vocab, tmp_path, content, message):
    (tmp_path / "a.vec").write_text(content)
    with pytest.raises(InputError, match=message):
        SanskritFastText(vocab, 2, str(tmp_path / "a.vec"))


def test_vectors_are_read_from_a_url(vocab, tmp_path, monkeypatch):
    """AllenNLP's cache names a download by a hash, which says nothing of its format."""
    download, url = tmp_path / "3fa9.c01d", "https://example.org/cc.sa.300.vec.gz?download=1"
    monkeypatch.setattr(fasttext, "cached_path", {url: str(download)}.__getitem__)
    download.write_bytes(gzip.compress(b"2 2\nrAma 1 0\nvana -1 0\n"))
    weight = SanskritFastText(vocab, 2, url).weight
    assert weight[2, 0] == -weight[3, 0] > 0
    download.write_text("<html>")
    for bad, cause in ((url, "cannot be read"), (url + "0", "cannot be downloaded")):
        with pytest.raises(InputError, match=f"^https://example.org.*{cause}"):
            SanskritFastText(vocab, 2, bad)


def test_a_binary_model_gives_vectors_to_words_that_it_lacks(vocab, tmp_path):
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText([["राम", "वन"]], vector_size=4, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "a.bin"))
    weight = SanskritFastText(vocab, 4, str(tmp_path / "a.bin")).weight.detach()
    expected = torch.tensor(model.wv["राम"] - model.wv["गृह"])
    assert torch.cosine_similarity(weight[2] - weight[4], expected, dim=0) > 0.999


def test_vectors_trained_on_a_corpus_are_reproducible(vocab, fixtures):
    corpus = str(fixtures / "depnecti/train.txt")
    first, second = (SanskritFastText(vocab, 4, corpus).weight[2:] for _ in range(2))
    assert torch.equal(first, second)


def test_only_the_adapters_are_trained(tiny_transformer):
    embedder = LoraTransformer(str(tiny_transformer), rank=2)
    trained = [name for name, weight in embedder.named_parameters() if weight.requires_grad]
    assert len(trained) == 4
    assert all(".adapter_" in name for name in trained)
    with pytest.raises(ConfigurationError, match="no linear layer"):
        LoraTransformer(str(tiny_transformer), layers=["q_proj"])


@pytest.mark.parametrize("rate", [0.0, 0.5])
def test_the_adapted_transformer_takes_its_dropout(tiny_transformer, rate):
    settings = {"hidden_dropout_prob": rate, "attention_probs_dropout_prob": rate}
    embedder = LoraTransformer(str(tiny_transformer), transformer_kwargs=settings)
    assert {each.p for each in embedder.modules() if isinstance(each, torch.nn.Dropout)} == {rate}
