"""`python -m nested_structs.cli.allennlp.timing MODEL DATA OUTPUT [PACKAGE ...]`, for `reproduce`.

It writes how many words the model predicted, and in how much processor time. Loading the model and
reading the file are left out, and so is a first, short pass that warms the kernels.
"""

import json
import sys
import time
from itertools import islice

from allennlp.common.plugins import import_plugins
from allennlp.common.util import import_module_and_submodules

from nested_structs.errors import InputError
from nested_structs.files import atomic_write
from nested_structs.formats import read_documents
from nested_structs.pipeline.loading import load

_WARMING_RECORDS = 16


def main(model: str, data: str, output: str, *packages: str) -> None:
    import_plugins()
    for package in packages:
        import_module_and_submodules(package)
    pipeline = load(model)
    documents = list(read_documents(data, task=pipeline.task))
    list(pipeline.stream(islice(documents, _WARMING_RECORDS)))
    words, start = 0, time.process_time()
    for outcome in pipeline.stream(documents):
        if isinstance(outcome, InputError):
            raise outcome
        words += len(outcome.tokens)
    seconds = time.process_time() - start
    with atomic_write(output) as file:
        json.dump({"words": words, "seconds": seconds}, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
