import functools
import json
import os
import shutil
import string
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from tests import processes

# Set before torch is imported, and inherited by the processes that tests start.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["TOKENIZERS_PARALLELISM"] = "false"

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).parent.parent / "fixtures"


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora, which are not in the repository."""
    folder = os.environ.get("NESTED_STRUCTS_SHARED")
    if not folder:
        pytest.skip("NESTED_STRUCTS_SHARED is not set")
    return Path(folder)


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def bfloat16(monkeypatch):
    """Autocast on any CPU: oneDNN's LSTM needs AVX-512 for bfloat16, and torch's own does not."""
    import torch

    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    return torch.autocast("cpu", dtype=torch.bfloat16)


@pytest.fixture(scope="session")
def tiny_transformer(tmp_path_factory):
    """A folder with a random BERT (16 wide, 512 positions) whose word pieces are characters."""
    import torch
    from transformers import BertConfig, BertModel

    folder = tmp_path_factory.mktemp("tiny_transformer")
    characters = string.ascii_letters + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    pieces += [f"##{character}" for character in characters]
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    """A folder with a random BART (32 wide, 128 positions) whose word pieces are bytes."""
    import torch
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import BartConfig, BartModel

    folder = tmp_path_factory.mktemp("tiny_bart")
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    merged = [f"Ġ{character}" for character in string.ascii_letters]  # A space, and a letter.
    numbers = {piece: number for number, piece in enumerate(pieces + merged)}
    (folder / "vocab.json").write_text(json.dumps(numbers))
    merges = ["#version: 0.2", *map(" ".join, merged)]
    (folder / "merges.txt").write_text("\n".join(merges) + "\n", encoding="utf-8")
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    config = BartConfig(
        vocab_size=len(numbers),
        d_model=32,
        max_position_embeddings=128,
        dropout=0,
        init_std=0.1,
        **{f"{half}_{key}": sizes[key] for half in ("encoder", "decoder") for key in sizes},
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        BartModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def train_once(tmp_path_factory):
    """Gives the run folder `name`, for which only the first xdist worker to ask calls `train`."""
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent

    def get_run(name, train):
        run = root / name
        with FileLock(root / f"{name}.lock"):
            if not (run / "model.tar.gz").exists():
                shutil.rmtree(run, ignore_errors=True)
                train(run)
        return run

    return get_run


@pytest.fixture(scope="session")
def tiny_run(train_once):
    """Gives the run folder of a briefly trained fixture experiment. Copy it to change it."""

    def train(model, run):
        result = processes.train(model, run, {"trainer.num_epochs": 8})
        assert result.status == 0, result.stderr

    return lambda model: train_once(f"tiny_{model}", functools.partial(train, model))


@pytest.fixture(scope="session")
def allennlp_command():
    """Runs `allennlp ARGUMENTS` in this process, from the root of the repository."""
    from allennlp.commands import main

    def run(*arguments):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(Path(__file__).parent.parent)
            patch.setattr("sys.argv", ["allennlp", *map(str, arguments)])
            main()

    return run


@pytest.fixture(scope="session")
def lhbn_run(allennlp_command, train_once):
    """The run folder of the LHBN fixture experiment."""
    config = "fixtures/lhbn/experiment.jsonnet"
    return train_once("lhbn", lambda run: allennlp_command("train", config, "-s", run))


@pytest.fixture(scope="session")
def sandhi_run(allennlp_command, train_once):
    """The run folder of the sandhi fixture experiment."""
    config = "fixtures/sandhi/experiment.jsonnet"
    return train_once("sandhi", lambda run: allennlp_command("train", config, "-s", run))
