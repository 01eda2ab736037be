"""The benchmarks. Each takes a number of rounds and returns its figures."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks import server as clients
from benchmarks.timing import measure, measure_in_turns
from nested_structs.files import atomic_write
from nested_structs.formats import read_documents

FOLDER = Path("runs/benchmark")
GENIA = Path("data/genia_raw")
ABSTRACTS = GENIA / "test_abstracts.jsonl"
SENTENCES = Path("data/genia/test.jsonl")
NECTI = Path("data/necti/test.jsonl")
PRINTED = Path("data/necti_raw/test.jsonl")
CORPORA = {
    SENTENCES: "genia",
    ABSTRACTS: "genia --raw-text",
    NECTI: "necti",
    PRINTED: "necti --raw-text",
}
TEXTS = {
    "builtin:genia": GENIA / "*_abstracts.jsonl",
    "builtin:biomed": GENIA / "*_abstracts.jsonl",
    "builtin:necti": NECTI,
    "builtin:sandhi": PRINTED,
    "builtin:sanskrit": PRINTED,
}

ALLENNLP = [sys.executable, "-m", "allennlp"]
WORKER = [sys.executable, Path(__file__).with_name("workers.py")]
IMPORTS = [sys.executable, "-c", "import torch; from transformers import AutoModel"]

LENGTHS = (16, 32, 64, 128, 256, 512)
SENTENCE = (
    "Expression of the IL-2 receptor alpha gene in activated human T lymphocytes depends on the "
    "binding of NF-kappa B to its promoter."
)

_SPANNING_TREE = "model.use_mst_decoding_for_validation"
# Speed needs only enough training for a model to find about as many spans as it should.
_BRIEFLY = {"trainer.num_epochs": 1, "dataset_reader.max_instances": 1500}

Report = dict[str, Any]


def _train_once(config: str, overrides: dict[str, Any]) -> Path:
    """Returns the run of a shipped config, and trains it first if need be."""
    run = FOLDER / Path(config).name
    if not (run / "model.tar.gz").exists():
        command = [*ALLENNLP, "train", f"training_config/{config}.jsonnet", "-s", str(run)]
        subprocess.run([*command, "-f", "-o", json.dumps(overrides)], check=True, stdout=sys.stderr)
    return run


def _write_texts(data: Path, copies: int = 1, first: int | None = None) -> Path:
    """Writes the texts of a corpus, or its `first` ones, one a line and `copies` times over."""
    name = f"{data.parent.name}-{data.stem.replace('*', 'all')}-{first or 'all'}-{copies}.txt"
    texts = [document.text for document in islice(read_documents(data), first)]
    with atomic_write(FOLDER / name) as file:
        file.write("".join(f"{text}\n" for text in texts) * copies)
    return FOLDER / name


def _predict(model: str, data: Path, *options: object) -> list[object]:
    output = FOLDER / "predictions.jsonl"
    return [*ALLENNLP, "predict", model, data, "--output-file", output, *options]


def _load(model: object, texts: Path, **options: object) -> list[object]:
    return [*WORKER, "ours", model, texts, json.dumps(options)]


def _compare(commands: dict[str, list[object]], rounds: int) -> Report:
    """Measures the commands in turns, and the first one's speed against each other's."""
    ours, *peers = (figures := measure_in_turns(commands, rounds)).values()
    for peer in peers:
        peer["ours_is_times_as_fast"] = ours["words_per_second"] / peer["words_per_second"]
    return figures


def built_in(rounds: int) -> Report:
    """Each built-in model as it comes and in float32, on texts that do not repeat."""
    report = {}
    for model, data in TEXTS.items():
        texts = _write_texts(data)
        commands = {"int8": _load(model, texts), "float32": _load(model, texts, int8=False)}
        report[model] = _compare(commands, rounds)
    return report


def entities(rounds: int) -> Report:
    """builtin:genia against spaCy's spancat and flat tagger, and a tagger on BERT-base."""
    texts = _write_texts(ABSTRACTS)
    commands = {"builtin:genia": _load("builtin:genia", texts)}
    for component in ("spancat", "ner"):
        if not (run := FOLDER / component).exists():
            train = [*WORKER, "train_spacy_peer", component, GENIA / "train.jsonl", run]
            subprocess.run(train, check=True, stdout=sys.stderr)
        commands[component] = [*WORKER, "spacy_peer", run, texts]
    commands["bert"] = [*WORKER, "bert_peer", _write_texts(ABSTRACTS, first=15)]
    return _compare(commands, rounds)


def compounds(rounds: int) -> Report:
    """builtin:necti against allennlp-models' parser at the paper's size, with each decoder."""
    peer = _train_once("baselines/biaffine_parser", _BRIEFLY | {_SPANNING_TREE: False})
    few = _write_texts(NECTI, first=300)
    commands = {
        "builtin:necti": _load("builtin:necti", _write_texts(NECTI)),
        "biaffine_parser": _load(peer, few, overrides={_SPANNING_TREE: True}),
        "biaffine_parser_greedy": _load(peer, few),
    }
    return _compare(commands, rounds)


def transformer(rounds: int) -> Report:
    """LHBN on MiniLM, with int8 and without."""
    run, texts = _train_once("lhbn_genia_minilm", _BRIEFLY), _write_texts(ABSTRACTS, first=30)
    return _compare({"int8": _load(run, texts, int8=True), "float32": _load(run, texts)}, rounds)


def command_line(rounds: int) -> Report:
    """All of `allennlp predict` on a file, on ten copies of it, and on those with two workers."""
    commands = {
        "once": _predict("builtin:genia", _write_texts(ABSTRACTS)),
        "ten_times": _predict("builtin:genia", tenfold := _write_texts(ABSTRACTS, 10)),
        "two_workers": _predict("builtin:genia", tenfold, "--workers", 2),
    }
    return measure_in_turns(commands, rounds)


def server(rounds: int) -> Report:
    """`serve` with 16 clients against the same model without it, and one sentence's wait."""
    data, turns = _write_texts(ABSTRACTS, 3), []
    texts = data.read_text(encoding="utf-8").splitlines()
    for _ in range(rounds):
        direct = measure(_load("builtin:genia", data))["words_per_second"]
        with clients.serving("builtin:genia") as running:
            wait = clients.latency(running, SENTENCE)
            served = clients.throughput(running, texts)["words_per_second"]
        turns.append({"without_server": direct, "served": served, "share": served / direct, **wait})
    return {key: statistics.median(turn[key] for turn in turns) for key in turns[0]}


def server_load(rounds: int) -> Report:
    """32 clients for a minute in each round, all against one server."""
    texts = _write_texts(ABSTRACTS).read_text(encoding="utf-8").splitlines()
    with clients.serving("builtin:genia") as running:
        return clients.load_test(running, texts, seconds=60 * rounds)


def long_document(rounds: int) -> Report:
    """All the test abstracts as one document, and that document ten times over."""
    command = [*WORKER, "one_document", "builtin:genia", _write_texts(ABSTRACTS)]
    figures = measure_in_turns({"once": [*command, 1], "ten_times": [*command, 10]}, rounds)
    return {
        **figures,
        "times_as_long": figures["ten_times"]["seconds"] / figures["once"]["seconds"],
    }


def start_up(rounds: int) -> Report:
    """The first prediction and `inspect`, against importing torch and transformers."""
    with atomic_write(FOLDER / "one.jsonl") as file:
        print(json.dumps({"text": "The IL-2 gene is on."}), file=file)
    commands = {
        "imports": IMPORTS,
        "first_prediction": _predict("builtin:genia", FOLDER / "one.jsonl"),
        "inspect": [Path(sys.executable).with_name("nested-structs"), "inspect", SENTENCES],
    }
    figures = measure_in_turns(commands, rounds)
    imports = figures["imports"]["process_seconds"]
    return {
        name: {**each, "times_the_imports": each["process_seconds"] / imports}
        for name, each in figures.items()
    }


def sentence_length(rounds: int) -> Report:
    """The cost of a token as sentences grow, for LHBN and a span classifier on the same encoder."""
    from matplotlib.figure import Figure

    configs = {"LHBN": "lhbn_genia_lstm", "Biaffine span classifier": "baselines/biaffine_entities"}
    briefly = _BRIEFLY | {"dataset_reader.max_instances": 4000, "warmup_steps": 10}
    runs = {name: _train_once(config, briefly) for name, config in configs.items()}
    commands = {
        name: [*WORKER, "by_length", run, SENTENCES, *LENGTHS] for name, run in runs.items()
    }
    figures = measure_in_turns(commands, rounds)

    plot = Figure(figsize=(6, 3.4), layout="constrained")
    axes = plot.subplots()
    for name, each in figures.items():
        axes.plot(LENGTHS, [each[str(length)] for length in LENGTHS], marker="o", label=name)
    axes.set(xlabel="Tokens in a sentence", ylabel="Microseconds a token", ylim=(0, None))
    axes.legend(frameon=False)
    with atomic_write(FOLDER / "sentence_length.png", binary=True) as file:
        plot.savefig(file, dpi=110)
    return figures


ALL: dict[str, Callable[[int], Report]] = {
    each.__name__: each
    for each in (
        built_in,
        entities,
        compounds,
        transformer,
        command_line,
        server,
        server_load,
        long_document,
        start_up,
        sentence_length,
    )
}
