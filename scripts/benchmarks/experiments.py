"""The benchmarks. Each takes a number of rounds and returns its figures."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import server as clients
from benchmarks.timing import measure, measure_in_turns
from benchmarks.workers import LENGTHS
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

ALLENNLP = [sys.executable, "-m", "allennlp"]
WORKER = [sys.executable, Path(__file__).with_name("workers.py")]
THROUGHPUT = [sys.executable, Path(__file__).with_name("throughput.py")]
IMPORTS = [sys.executable, "-c", "import torch; from transformers import AutoModel"]

SENTENCE = (
    "Expression of the IL-2 receptor alpha gene in activated human T lymphocytes depends on the "
    "binding of NF-kappa B to its promoter."
)

_SPANNING_TREE = "model.use_mst_decoding_for_validation"

Report = dict[str, Any]


def _train_once(config: str, overrides: dict[str, Any] | None = None) -> Path:
    """Returns the run of a shipped config, and trains it first if need be."""
    run = Path(FOLDER if overrides else "runs", Path(config).name)
    if not (run / "model.tar.gz").exists():
        command = [*ALLENNLP, "train", f"training_config/{config}.jsonnet", "-s", str(run)]
        command += ["--recover" if (run / "vocabulary").exists() else "--force"]
        subprocess.run([*command, "-o", json.dumps(overrides or {})], check=True, stdout=sys.stderr)
    return run


def _write_texts(data: Path, copies: int) -> Path:
    """Writes the texts of a corpus, or of a glob of its files, one a line, `copies` times over."""
    path = FOLDER / f"{data.parent.name}-{data.stem.replace('*', 'all')}-{copies}.txt"
    with atomic_write(path) as file:
        file.write("".join(f"{document.text}\n" for document in read_documents(data)) * copies)
    return path


def _predict(model: str, data: Path, *options: object) -> list[object]:
    output = FOLDER / "predictions.jsonl"
    return [*ALLENNLP, "predict", model, data, "--output-file", output, *options]


def _compare(commands: dict[str, list[object]], rounds: int) -> Report:
    """Measures the commands in turns, and the first one's speed against each other's."""
    ours, *peers = (figures := measure_in_turns(commands, rounds)).values()
    for peer in peers:
        peer["ours_is_times_as_fast"] = ours["words_per_second"] / peer["words_per_second"]
    return figures


def entities(rounds: int) -> Report:
    """builtin:genia against spaCy's spancat, on the raw test abstracts."""
    peer = Path("runs/spancat")
    if not (peer / "model").exists():
        subprocess.run([*WORKER, "train_spancat", GENIA, peer], check=True, stdout=sys.stderr)
    commands = {
        "builtin:genia": [*WORKER, "ours", "builtin:genia", ABSTRACTS],
        "spancat": [*WORKER, "spacy_spancat", peer / "model", ABSTRACTS],
    }
    return _compare(commands, rounds)


def compounds(rounds: int) -> Report:
    """builtin:necti against allennlp-models' parser at the paper's size, with each decoder."""
    # Validating with the spanning tree would take longer than the training.
    peer = _train_once("baselines/biaffine_parser", {_SPANNING_TREE: False, "trainer.patience": 2})
    commands = {
        "builtin:necti": [*WORKER, "ours", "builtin:necti", NECTI],
        "biaffine_parser": [*WORKER, "ours", peer, NECTI, json.dumps({_SPANNING_TREE: True})],
        "biaffine_parser_greedy": [*WORKER, "ours", peer, NECTI],
    }
    return _compare(commands, rounds)


def built_in(rounds: int) -> Report:
    """Each built-in model in float32 and with int8, on texts that do not repeat."""
    abstracts, printed = GENIA / "*_abstracts.jsonl", PRINTED.with_stem("*")
    corpora = {
        "genia": abstracts,
        "biomed": abstracts,
        "necti": NECTI.with_stem("*"),
        "sandhi": printed,
        "sanskrit": printed,
    }
    report = {}
    for name, data in corpora.items():
        command = [*THROUGHPUT, f"builtin:{name}", _write_texts(data, 1)]
        commands = {"int8": [*command, json.dumps({"int8": True})], "float32": command}
        report[f"builtin:{name}"] = _compare(commands, rounds)
    return report


def transformer(rounds: int) -> Report:
    """MiniLM with int8 and without, and how much of prediction is not the transformer."""
    # Speed does not need the whole training.
    brief = {"trainer.num_epochs": 1, "dataset_reader.max_instances": 5000}
    run = _train_once("lhbn_genia_minilm", brief)
    command = [*WORKER, "with_transformer", run, SENTENCES]
    return _compare({"int8": [*command, "int8"], "float32": command}, rounds)


def command_line(rounds: int) -> Report:
    """All of `allennlp predict` against the model alone, on a larger file, and with two workers."""
    report = {}
    for model, data, copies in (("builtin:genia", ABSTRACTS, 2), ("builtin:necti", NECTI, 1)):
        tenth, whole = _write_texts(data, copies), _write_texts(data, 10 * copies)
        commands = {
            "model_alone": [*WORKER, "model_alone", model, tenth],
            "predict_a_tenth": _predict(model, tenth),
            "predict": _predict(model, whole),
            "two_workers": _predict(model, whole, "--workers", 2),
        }
        alone, small, large, two = (figures := measure_in_turns(commands, rounds)).values()
        report[model] = {
            **figures,
            "share_of_the_models_speed": 10 * alone["seconds"] / large["process_seconds"],
            "times_as_long_on_ten_times": large["process_seconds"] / small["process_seconds"],
            "two_workers_are_times_as_fast": large["process_seconds"] / two["process_seconds"],
        }
    return report


def server(rounds: int) -> Report:
    """`serve` with 16 clients against the same model without it, and one sentence's wait."""
    data, turns = _write_texts(ABSTRACTS, 3), []
    texts = data.read_text(encoding="utf-8").splitlines()
    for _ in range(rounds):
        direct = measure([*THROUGHPUT, "builtin:genia", data])["words_per_second"]
        with clients.serving("builtin:genia") as running:
            wait = clients.latency(running, SENTENCE)
            served = clients.throughput(running, texts)["words_per_second"]
        turns.append({"without_server": direct, "served": served, "share": served / direct, **wait})
    return {key: statistics.median(turn[key] for turn in turns) for key in turns[0]}


def server_load(rounds: int) -> Report:
    """32 clients for a minute in each round, all against one server."""
    texts = _write_texts(ABSTRACTS, 1).read_text(encoding="utf-8").splitlines()
    with clients.serving("builtin:genia") as running:
        return clients.load_test(running, texts, seconds=60 * rounds)


def long_document(rounds: int) -> Report:
    """All the test abstracts as one document, and that document ten times over."""
    command = [*WORKER, "one_document", "builtin:genia", _write_texts(ABSTRACTS, 1)]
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
    runs = {
        name: _train_once(config, {"trainer.num_epochs": 1}) for name, config in configs.items()
    }
    commands = {name: [*WORKER, "by_length", run, SENTENCES] for name, run in runs.items()}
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
