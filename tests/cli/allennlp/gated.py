"""A package to include: its predictor has small chunks, and can be held at the text "wait"."""

import os
import resource
from pathlib import Path
from types import SimpleNamespace

from allennlp.predictors import Predictor

from nested_structs.entities.predictor import EntityPredictor
from nested_structs.pipeline import steps as chain
from nested_structs.pipeline import workers
from tests.pipeline.fakes import wait_until

chain._CHUNK_TOKENS = 12
if platform := os.environ.get("PLATFORM"):
    workers.sys = SimpleNamespace(platform=platform)


@Predictor.register("gated")
class Gated(EntityPredictor):
    def annotate(self, documents):
        if room := int(os.environ.get("ROOM", 0)):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        if (gate := os.environ.get("GATE")) and any(each.text == "wait" for each in documents):
            Path(gate, str(os.getpid())).touch()
            wait_until(lambda: False)
        return super().annotate(documents)
