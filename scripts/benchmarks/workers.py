"""One measurement a process: `python workers.py NAME ARGUMENTS` prints its figures as JSON.

Times are processor time. Words are counted at white space, so that no contender gains from its
tokenizer. Loading is left out, and so is a first, short pass that warms the kernels.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import peers

from nested_structs import Pipeline, load
from nested_structs.formats import read_documents
from nested_structs.structures import Document

Figures = dict[str, float]


def _time(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _measure_speed(predict: Callable[[list[str]], object], texts: str) -> Figures:
    lines = Path(texts).read_text(encoding="utf-8").splitlines()
    predict(lines[:3])
    words = sum(len(line.split()) for line in lines)
    return {"words_per_second": words / _time(lambda: predict(lines))}


def ours(model: str, texts: str, options: str = "{}") -> Figures:
    """From lines of text to lines of JSON, through `load` with these options."""
    pipeline = load(model, **json.loads(options))

    def predict(lines: list[str]) -> None:
        for result in pipeline(lines):
            json.dumps(result.to_json(), ensure_ascii=False)

    return _measure_speed(predict, texts)


def spacy_peer(run: str, texts: str) -> Figures:
    return _measure_speed(peers.load_spacy(run), texts)


def bert_peer(texts: str) -> Figures:
    return _measure_speed(peers.load_bert(), texts)


def train_spacy_peer(component: str, data: str, run: str) -> Figures:
    peers.train_spacy(component, Path(data), Path(run))
    return {}


def _collect_batches(predictor: Any, documents: list[Document]) -> list[dict[str, Any]]:
    """The tensors that the predictor gives its model for these documents."""
    batches: list[dict[str, Any]] = []
    hook = predictor._model.register_forward_pre_hook(
        lambda _model, _args, batch: batches.append(batch), with_kwargs=True
    )
    list(Pipeline(predictor).stream(documents))
    hook.remove()
    return batches


def _time_model(predictor: Any, documents: list[Document]) -> float:
    import torch

    batches = _collect_batches(predictor, documents)
    with torch.no_grad():
        return _time(lambda: [predictor._model(**batch) for batch in batches])


def one_document(model: str, data: str, copies: str) -> Figures:
    pipeline, text = load(model), Path(data).read_text(encoding="utf-8")
    pipeline(text[:2000])
    return {"seconds": _time(lambda: pipeline(text * int(copies)))}


def by_length(model: str, data: str, *lengths: str) -> Figures:
    """The model's microseconds a token, on the same tokens split into sentences of each length."""
    predictor = load(model, overrides={"dataset_reader.max_words": max(map(int, lengths))}).steps[0]
    tokens = [token for document in read_documents(data) for token in document.tokens][:16384]
    figures = {}
    for length in map(int, lengths):
        sentences = [Document(tokens[i : i + length]) for i in range(0, len(tokens), length)]
        figures[str(length)] = 1e6 * _time_model(predictor, sentences) / len(tokens)
    return figures


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
