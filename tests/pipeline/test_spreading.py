import json
from contextlib import closing

import pytest
import torch

import nested_structs
from nested_structs.pipeline import spreading
from tests.pipeline import fakes


@pytest.mark.parametrize(
    ("gpus", "named", "expected"),
    [(2, None, [0, 1, 0]), (4, None, [0, 1, 2]), (2, 1, [1, 1, 1]), (2, -1, [-1, -1, -1])],
)
def test_workers_take_the_gpus_in_turn_and_are_not_forks(gpus, named, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    monkeypatch.setattr(spreading, "ParallelPipeline", lambda *arguments: arguments)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("transformers.logging.set_verbosity_error", lambda: None)
    monkeypatch.setattr("transformers.logging.disable_progress_bar", lambda: None)
    own, starts, method = spreading.spread(lambda device: [device], 3, named)
    assert (own, [start()[0] for start in starts]) == ([-1], expected)
    assert method == ("fork" if named == -1 else "spawn")


class Multiplier(fakes.Echo):
    def annotate(self, documents):
        total = (torch.ones(256, 256) @ torch.ones(256, 256)).sum().item()
        documents[0].extra = {"threads": torch.get_num_threads(), "total": total}
        return documents


def test_workers_share_the_threads_although_the_parent_has_used_them():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        torch.ones(1 << 17).sum()
        with closing(spreading.spread(lambda device: [Multiplier()], 2, -1)) as pipeline:
            assert pipeline("a").extra == {"threads": 2, "total": 256**3}
        assert torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(before)


def test_workers_give_a_models_results_with_its_context(fixtures, monkeypatch):
    monkeypatch.setattr("nested_structs.pipeline.steps._CHUNK_TOKENS", 10)
    lines = (fixtures / "lhbn/sentences.jsonl").read_text().splitlines()[:12]
    records = [json.loads(line) | {"doc_id": str(n // 3)} for n, line in enumerate(lines)]

    def results(workers):
        options = {"overrides": {"dataset_reader.context_words": 4}, "workers": workers}
        with closing(nested_structs.load(fixtures / "archives/lhbn.tar.gz", **options)) as pipeline:
            return [result.to_json() for result in pipeline(records)]

    assert results(2) == results(1)


@pytest.mark.parametrize("workers", [0, -1, "2", 2.0, 100_000])
def test_a_number_of_workers_that_makes_no_sense_is_refused(workers):
    with pytest.raises(nested_structs.InputError, match="workers must be a whole number"):
        nested_structs.load("builtin:genia", workers=workers)
