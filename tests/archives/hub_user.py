"""Runs `allennlp` commands and Python lines from standard input, with a stand-in for the hub.

The hub's client reads its address once, as it is imported, so the tests need this fresh process.
"""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout

import huggingface_hub.constants
from allennlp.commands import main

assert huggingface_hub.constants.ENDPOINT.startswith("http://127.0.0.1:")

for line in sys.stdin:
    request, status = json.loads(line), 0
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as messages:
        try:
            if isinstance(request, str):
                exec(request)
            else:
                sys.argv = ["allennlp", *request]
                main()
        except SystemExit as stop:
            status = stop.code
    print(json.dumps([status, output.getvalue(), messages.getvalue()]), flush=True)
