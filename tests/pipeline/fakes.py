"""A step whose results show which chunk they were in, and which texts can steer."""

import json
import logging
import os
import signal
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

from hypothesis import strategies as st

from nested_structs import InputError, Pipeline
from nested_structs.formats import read_records
from nested_structs.pipeline import steps as chain
from nested_structs.pipeline.workers import ParallelPipeline

PATIENCE_SECONDS = 120

texts = st.sampled_from(["a", "αβγ δ", "a longer text than the others", "", "bad", None])
records = st.lists(
    st.fixed_dictionaries({"text": texts, "doc_id": st.sampled_from([None, "x", "y"])}),
    min_size=1,
    max_size=25,
)


class Echo:
    task = "entities"

    def prepare(self, document):
        if document.text == "bad":
            raise InputError("this is bad")
        return replace(document)

    def belong_together(self, first, second):
        return first.doc_id is not None and first.doc_id == second.doc_id

    def annotate(self, documents):
        chunk = [document.text for document in documents]
        if "die" in chunk:
            os.kill(os.getpid(), signal.SIGKILL)
        if "exhaust" in chunk:
            raise MemoryError("no room")
        if "warn" in chunk and not hasattr(self, "has_warned"):
            self.has_warned = True
            logging.getLogger("nested_structs.fake").warning("Mind %s", "this")
        return [replace(document, extra={"chunk": chunk}) for document in documents]


def echo():
    return [Echo()]


@contextmanager
def pipeline(workers=1, chunk_tokens=3):
    made = Pipeline(Echo()) if workers == 1 else ParallelPipeline(echo(), [echo] * workers, "fork")
    with closing(made), mock.patch.object(chain, "_CHUNK_TOKENS", chunk_tokens):
        yield made


def read(folder, records):
    path = Path(folder, "in.jsonl")
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return read_records(path, "jsonl")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
