import json

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Token, Vocabulary

from nested_structs.archives import load_archive
from nested_structs.errors import InputError
from nested_structs.nn import pretrained_vectors
from nested_structs.nn.pretrained_vectors import PretrainedVectors, PretrainedVectorsIndexer
from tests.processes import DATA, ROOT, train_arguments

VOCAB = Vocabulary(tokens_to_add={"tokens": ["gene", "rare"]})
WORDS = "model.embedder.token_embedders.words"


def embed(embedder, vocab, *words, **settings):
    indexed = PretrainedVectorsIndexer(**settings).tokens_to_indices(list(map(Token, words)), vocab)
    return embedder(**{key: torch.tensor([ids]) for key, ids in indexed.items()})[0].tolist()


@pytest.fixture
def embedder(tmp_path):
    def read(content):
        (tmp_path / "vectors.txt").write_bytes(content)
        return PretrainedVectors(VOCAB, str(tmp_path / "vectors.txt"), embedding_dim=2)

    return read


@pytest.mark.parametrize(
    "content",
    [b"gene 1 2\nunseen 3 4\n", b"\xef\xbb\xbf3 2\r\ngene 1 2 \r\nunseen 3 4 \r\ngene 0 0\r\n\r\n"],
    ids=["glove", "word2vec"],
)
def test_a_word_has_its_vector_whether_or_not_training_has_it(content, embedder):
    read = embedder(content)
    assert embed(read, VOCAB, "gene", "unseen", "rare", "Gene") == [[1, 2], [3, 4], [0, 0], [0, 0]]
    assert embed(read, VOCAB, "UNSEEN", lowercase_tokens=True) == [[3, 4]]
    assert read(torch.tensor([[2]])).tolist() == [[[1, 2]]]  # As `single_id` gives it.


def test_lines_that_are_no_vectors_are_left_out_and_counted(embedder, caplog):
    read = embedder(b"gene 1 2\n. . . 5 6\nbig 1e9 0\nunseen 3 4\n")
    assert embed(read, VOCAB, ".", "big", "unseen") == [[0, 0], [0, 0], [3, 4]]
    assert "line 2" in caplog.text and "2 in all" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"1 3\ngene 1 2 3\n", "line 2: .*embedding_dim"), (b"", "no whole"), (b"a \xff", "UTF-8")],
)
def test_a_wrong_file_is_refused(content, message, embedder):
    with pytest.raises(InputError, match=message):
        embedder(content)


@pytest.fixture
def settings(tmp_path):
    """Those that give the fixture's LHBN three encoders, each with the vectors of a file."""
    (tmp_path / "vectors.txt").write_text("gene 1 2\nRuritania 3 4\n")
    words = {"type": "pretrained_vectors"}
    vectors = {**words, "embedding_dim": 2, "pretrained_file": str(tmp_path / "vectors.txt")}
    return {
        "dataset_reader.token_indexers": {"words": words},
        "model.embedder": {"token_embedders": {"words": vectors}},
        "model.shared_encoder": [],
        "trainer.num_epochs": 1,
    }


def vectors_in(run, word):
    model = load_archive(run / "model.tar.gz").model
    embedders = [each for each in model.modules() if isinstance(each, PretrainedVectors)]
    assert len({each.table.vectors.data_ptr() for each in embedders}) == 1
    return [embed(each, model.vocab, word)[0] for each in embedders]


def test_the_file_is_read_once_and_outlives_archiving_and_fine_tuning(
    settings, allennlp_command, monkeypatch, tmp_path
):
    read, files = pretrained_vectors._read, []
    monkeypatch.setattr(pretrained_vectors, "_read", lambda *a: files.append(a) or read(*a))
    allennlp_command(*train_arguments("lhbn", tmp_path / "run", settings))
    (tmp_path / "vectors.txt").unlink()
    assert len(files) == 1
    assert vectors_in(tmp_path / "run", "Ruritania") == [[3, 4]] * 3
    assert [1, 2] not in vectors_in(tmp_path / "run", "gene")

    (tmp_path / "new.jsonl").write_text(DATA["lhbn"].read_text().replace("Jurkat", "Ruritania"))
    config = {
        "model": {"type": "from_archive", "archive_file": str(tmp_path / "run")},
        "train_data_path": str(tmp_path / "new.jsonl"),
        "data_loader": {"batch_size": 12},
        "trainer": {"num_epochs": 1, "optimizer": "adam"},
    }
    (tmp_path / "tune.json").write_text(json.dumps(config))
    allennlp_command("train", tmp_path / "tune.json", "-s", tmp_path / "tuned")
    assert vectors_in(tmp_path / "tuned", "Ruritania") == [pytest.approx([3, 4], abs=0.5)] * 3


def test_the_papers_config_has_them_unless_the_user_chose_another_embedder(tmp_path):
    paper = ROOT / "training_config/lhbn_ace05.jsonnet"
    change = "{ features+: { words+: { embedder+: { type: 'embedding' } } } }"
    (tmp_path / "own.jsonnet").write_text(f"(import '{paper}') + {change}")
    for path, indexer in ((paper, "pretrained_vectors"), (tmp_path / "own.jsonnet", "single_id")):
        config = Params.from_file(path).as_flat_dict()
        assert config["dataset_reader.token_indexers.words.type"] == indexer
