"""The shipped configs, with made-up data in place of their corpora and word vectors."""

import functools
import json
from itertools import cycle, islice

from _jsonnet import evaluate_snippet

from tests.processes import ROOT

FOLDER = ROOT / "training_config"
FIXTURES = ROOT / "fixtures"
FINE_TUNED = {"fine_tuning_biomed": "entities", "fine_tuning_necti": "compounds"}
NAMES = [
    *sorted(
        path.relative_to(FOLDER).as_posix().removesuffix(".jsonnet")
        for path in FOLDER.rglob("*.jsonnet")
        if path.name != "tables.jsonnet" and not path.name.startswith("ensemble_")
    ),
    *FINE_TUNED,
]
# What torch can have of such a card, in GiB.
ROOM = {"lhbn_ace05_16gb": 14, "lhbn_ace05_24gb": 21.5, "lhbn_ace05_small": 3}
_TINY = {"bits": 8, "entries": 20, "rank": 2, "hidden_size": 8, "num_filters": 8, "size": 500}


def shipped(name):
    if name in FINE_TUNED:
        archive = f"builtin:{name.rpartition('_')[2]}"
        fields = f"archive:: '{archive}', task:: '{FINE_TUNED[name]}', data:: ''"
        program = f"(import 'fine_tuning.libsonnet') + {{ {fields} }}"
    else:
        program = f"import '{name}.jsonnet'"
    return json.loads(evaluate_snippet(str(FOLDER / "snippet"), program))


class Experiment:
    """A config for two short epochs. Given a tiny transformer, it is tiny all through."""

    def __init__(self, name, folder, tiny_transformer=None):
        self.config, self._folder, self._transformer = shipped(name), folder, tiny_transformer
        self.task = FINE_TUNED.get(name) or self.config["dataset_reader"]["type"].split("_")[-1]
        self.data, self.dev = folder / "train.txt", folder / "dev.txt"
        # Tiny: four sentences. Otherwise: some 25 words a sentence, and one of some 125.
        joined = [1] * 4 if tiny_transformer else [4] * 1023 + [18]
        lines, self.words = _SENTENCES[self.task](joined)
        self.data.write_text("".join(lines), encoding="utf-8")
        self.dev.write_text("".join(lines[: 2 if tiny_transformer else 50]), encoding="utf-8")

        if str(self.config["model"].get("archive_file")).startswith("runs/"):
            self.config["model"]["archive_file"] = "builtin:necti"  # The second stage of a recipe.
            self._transformer = None  # Its sizes are the archive's.
        self._change(self.config)
        train = self.config["train_data_path"]
        compounds = str(FIXTURES / "sandhi/compounds.txt")
        is_sandhi = isinstance(train, dict) and "printed" in train
        train = {"printed": str(self.data), "nectis": compounds} if is_sandhi else str(self.data)
        self.config |= {"train_data_path": train, "validation_data_path": str(self.dev)}
        if "distillation" in self.config:
            teacher, text = FIXTURES / "archives/lhbn.tar.gz", FIXTURES / "articles/pubmed.xml"
            self.config["distillation"] |= {"teacher": str(teacher), "unlabelled": str(text)}
        self.config["data_loader"].pop("batches_per_epoch", None)
        self.config["trainer"] |= {"num_epochs": 2, "use_amp": True}
        self.path = folder / "config.json"
        self.path.write_text(json.dumps(self.config))

    def _change(self, node):
        for child in node.values() if isinstance(node, dict) else node:
            if isinstance(child, dict | list):
                self._change(child)
        if isinstance(node, list):
            return
        if self._transformer:
            self._shrink(node)
        if "warmup_steps" in node:
            node["warmup_steps"] = 1
        if node.get("type") == "type_weighted_bucket":
            node["weights"] = {"protein": 1}
        if node.get("pretrained_file"):
            is_corpus = node["pretrained_file"].endswith(".jsonl")
            vectors = functools.partial(self._vectors, node["embedding_dim"])
            node["pretrained_file"] = str(self.data) if is_corpus else vectors()
        if "pretrained_files" in node:
            node["pretrained_files"] = dict.fromkeys(node["pretrained_files"], self._vectors(1))

    def _shrink(self, node):
        for key, value in node.items():
            if type(value) is int and (key in _TINY or key.endswith("_dim")):
                node[key] = _TINY.get(key, 8)
            elif key in ("batch_size", "max_tokens"):
                node[key] = 2 if key == "batch_size" else max(value // 50, 16)
            elif key == "model_name":
                node[key] = str(self._transformer)
        if node.get("type") == "crf_tagger":
            node["encoder"]["input_size"] = 16

    def _vectors(self, dim):
        path = self._folder / f"vectors_{dim}.txt"
        words = ["gene", "cells", "rAma", "vana"]
        path.write_text("".join(f"{word}{f' {n / 4}' * dim}\n" for n, word in enumerate(words, 1)))
        return str(path)


def _fixture(name):
    return cycle((FIXTURES / name).read_text(encoding="utf-8").splitlines())


def _entities(joined):
    records, lines, words = map(json.loads, _fixture("lhbn/sentences.jsonl")), [], 0
    for count in joined:
        tokens, entities = [], []
        for record in islice(records, count):
            for entity in record["entities"]:
                entities.append(
                    entity | {key: entity[key] + len(tokens) for key in ("start", "end")}
                )
            tokens += record["tokens"]
        pos = [token[0] for token in tokens]
        lines.append(json.dumps({"tokens": tokens, "pos": pos, "entities": entities}) + "\n")
        words += len(tokens)
    return lines, words


def _compounds(joined):
    sentences = _fixture("depnecti/train.txt")
    lines = [" ".join(islice(sentences, count)) + "\n" for count in joined]
    return lines, len("".join(lines).replace("-", " ").split())


def _sandhi(joined):
    lines = [line + "\n" for line in islice(_fixture("sandhi/train.jsonl"), sum(joined))]
    return lines, sum(len(json.loads(line)["text"].split()) for line in lines)


def _morphology(joined):
    size = max(sum(joined), 24)  # With fewer sentences, no word has candidates to choose from.
    lines = [line + "\n" for line in islice(_fixture("morphology/train.jsonl"), size)]
    return lines, sum(len(json.loads(line)["analyses"]) for line in lines)


_SENTENCES = {
    "entities": _entities,
    "compounds": _compounds,
    "sandhi": _sandhi,
    "morphology": _morphology,
}
