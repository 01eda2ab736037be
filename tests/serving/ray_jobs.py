"""Runs every job of test_ray.py on one cluster of two nodes, and leaves the results in a folder.

It has a process to itself, since Ray changes the environment, the logging and the signal handlers.
"""

import json
import logging
import os
import re
import signal
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pyarrow.parquet as pq
from benchmarks.local_ray import local_cluster

from nested_structs import InputError
from nested_structs.serving.ray import predict, prediction, read_articles

BLOCK_ROWS, BATCH_ROWS = 8, 4
FATAL_BATCH = 4  # The second of a block, so that the actor has finished one block and half another.


class Doomed(prediction.Predict):
    """Notes each batch. The first actor to reach its `FATAL_BATCH` is killed before it answers."""

    batches = 0

    def __call__(self, table, **options):
        import ray
        import torch

        output = super().__call__(table, **options)
        self.batches += 1
        note = {
            "node": ray.get_runtime_context().get_node_id(),
            "pid": os.getpid(),
            "threads": torch.get_num_threads(),
            "ids": table["id"].to_pylist(),
        }
        (folder / f"batch-{time.monotonic_ns():020}-{os.getpid()}").write_text(json.dumps(note))
        # The actor that starts first must not do all the work.
        while len({path.name.split("-")[2] for path in folder.glob("batch-*")}) < 2:
            time.sleep(0.1)
        if self.batches == FATAL_BATCH:
            try:
                (folder / "victim").symlink_to(str(os.getpid()))
            except FileExistsError:
                return output
            os.kill(os.getpid(), signal.SIGKILL)
        return output


def with_a_death(ray):
    table = pq.read_table(folder / "records.parquet")
    blocks = [table.slice(start, BLOCK_ROWS) for start in range(0, len(table), BLOCK_ROWS)]
    archive = folder / "model.tar.gz"
    # A node has three CPUs, and so room for one of these actors.
    options = {"actors": 2, "num_cpus": 2, "batch_size": BATCH_ROWS}
    with patch.object(prediction, "Predict", Doomed):
        tagged = predict(ray.data.from_arrow(blocks), archive, "abstract", **options)
    archive.unlink()  # No node has the driver's disk.
    tagged.write_parquet(str(folder / "survived"))


def from_the_docs():
    page = (Path(__file__).parents[2] / "docs/guides/clusters.md").read_text(encoding="utf-8")
    with (folder / "printed").open("w") as printed, redirect_stdout(printed):
        for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
            if "/shared/" in code:
                exec(code.replace("/shared/", f"{folder}/"), {})


def mistakes():
    articles = read_articles(folder / "pubmed")
    calls = {
        "model": {"model": "builtin:gneia"},
        "archive": {"model": folder / "absent.tar.gz"},
        "column": {"text_field": "body"},
        "numbers": {"text_field": "year"},
        "overrides": {"overrides": {"model.no.such": 1}},
        "cuda_device": {"cuda_device": 0},
        "workers": {"workers": 2},
        "int8": {"int8": True, "num_gpus": 1},
    }
    messages = {}
    for name, arguments in calls.items():
        try:
            predict(articles, **{"model": "builtin:genia", **arguments})
        except InputError as error:
            messages[name] = str(error)
    prediction.logger.addHandler(logging.FileHandler(folder / "warnings"))
    for actors in (5, 6):
        predict(articles, "builtin:genia", actors=actors)
    (folder / "mistakes.json").write_text(json.dumps(messages))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with local_cluster(3, 3):
        import ray

        with_a_death(ray)
        from_the_docs()
        mistakes()
