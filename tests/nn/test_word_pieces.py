"""Every family of transformer gets the word pieces of running text. The models are tiny."""

import json

import pytest
import tokenizers
import torch
import transformers
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.data import Token, Vocabulary
from hypothesis import given
from hypothesis import strategies as st

import nested_structs
from nested_structs.entities.reader import EntityReader
from nested_structs.nn.word_pieces import WordPieceIndexer
from nested_structs.structures.records import from_record
from nested_structs.training.expansion.overrides import read_config
from tests.gpu.experiments import FOLDER, Experiment

TEXT = "The IL-2 gene (of T cells), it is on."
SPECIAL = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}
FAMILIES = {"roberta": "Roberta", "xlm-roberta": "XLMRoberta", "modernbert": "ModernBert"}


def make_tokenizer(family):
    made = (
        tokenizers.SentencePieceBPETokenizer()
        if family == "xlm-roberta"
        else tokenizers.ByteLevelBPETokenizer(trim_offsets=family == "roberta")
    )
    specials = list(SPECIAL.values())
    made.train_from_iterator([TEXT, "a b 1 2"] * 2, special_tokens=specials, show_progress=False)
    made.post_processor = tokenizers.processors.RobertaProcessing(
        ("</s>", 2), ("<s>", 0), trim_offsets=family == "roberta", add_prefix_space=False
    )
    names = {f"{name}_token": token for name, token in SPECIAL.items()}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=made._tokenizer, **names)


@pytest.fixture(scope="module", params=["bert", *FAMILIES])
def folder(request, tiny_transformer, tmp_path_factory):
    if request.param == "bert":
        return str(tiny_transformer)
    folder, tokenizer = tmp_path_factory.mktemp("transformer"), make_tokenizer(request.param)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 514}
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": len(tokenizer)}
    ids = {f"{name}_token_id": n for n, name in (*enumerate(["bos", "pad", "eos"]), (0, "cls"))}
    config = getattr(transformers, f"{FAMILIES[request.param]}Config")
    with torch.random.fork_rng([]):
        transformers.AutoModel.from_config(config(**sizes, **ids, sep_token_id=2)).save_pretrained(
            folder
        )
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def indexer(folder):
    return WordPieceIndexer(folder)


def index(indexer, record, **settings):
    reader = EntityReader(transformer_indexer=indexer, **settings)
    [sentence] = reader.sentences([reader.prepare(from_record(record))])
    tokens = sentence.instance["pieces"].tokens
    return tokens, indexer.tokens_to_indices(tokens, Vocabulary())


@pytest.mark.parametrize(
    ("record", "settings"),
    [
        ({"text": TEXT}, {}),
        ({"tokens": TEXT.split()}, {}),
        ({"tokens": TEXT.split()}, {"retokenize": True}),
    ],
)
def test_the_pieces_are_those_of_the_running_text(indexer, record, settings):
    tokens, indexed = index(indexer, record, **settings)
    assert indexed["token_ids"] == indexer._tokenizer(TEXT)["input_ids"]
    for token, (first, last) in zip(tokens, indexed["offsets"], strict=True):
        spelt = indexer._tokenizer.decode(indexed["token_ids"][first : last + 1])
        own = spelt.replace(" ", "").replace("##", "")
        assert own == token.text or (first == last and token.text in own)  # Such as `),`


@given(st.lists(st.sampled_from([*TEXT.split(), "", "\u200b"]), min_size=1, max_size=6))
def test_any_word_has_its_own_pieces_or_none(indexer, words):
    indexed = indexer.tokens_to_indices(list(map(Token, words)), Vocabulary())
    ranges = [each for each in indexed["offsets"] if each != (-1, -1)]
    assert len(ranges) >= sum(word in TEXT.split() for word in words)
    edges = [0, *(edge for first, last in ranges for edge in (first, last + 0.5))]
    assert edges == sorted(set(edges)) and edges[-1] < len(indexed["token_ids"]) - 1


def test_a_special_token_in_the_text_is_text(indexer):
    tokenizer = indexer._tokenizer
    _, indexed = index(indexer, {"text": f"it {tokenizer.pad_token} is"})
    assert tokenizer.pad_token_id not in indexed["token_ids"]


@pytest.mark.parametrize(
    "name",
    [
        "lhbn_genia_base",
        pytest.param("lhbn_genia_context", marks=pytest.mark.slow),
        pytest.param("lhbn_ace05_24gb", marks=pytest.mark.slow),
        pytest.param("depnecti_xlmr_short", marks=pytest.mark.slow),
    ],
)
def test_a_config_trains_and_predicts_with_it(name, folder, tmp_path):
    made = Experiment(name, tmp_path, folder)
    made.config["trainer"] |= {"num_epochs": 1, "cuda_device": -1}
    train_model(Params(made.config), tmp_path / "run")
    record = json.loads(made.dev.read_text().splitlines()[0]) if "lhbn" in name else "rAma-vanam"
    assert made.task in nested_structs.load(tmp_path / "run")(record).to_json()


@pytest.mark.slow
def test_every_config_of_entities_takes_a_transformer_or_says_that_it_cannot():
    for path in [*FOLDER.rglob("lhbn_*.jsonnet"), *FOLDER.glob("baselines/*_entities.jsonnet")]:
        config = read_config(str(path), '{"transformer": "mine"}')
        part = config["model"].get("transformer") or config["model"]["parser"]
        indexer = config["dataset_reader"]["transformer_indexer"]
        assert (part["model_name"], indexer["model_name"], indexer["type"]) == (
            "mine",
            "mine",
            "word_pieces",
        )
    with pytest.raises(RuntimeError, match="no `transformer`"):
        read_config(str(FOLDER / "baselines/crf_tagger.jsonnet"), '{"transformer": "mine"}')
