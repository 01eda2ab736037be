"""The slow imports that the processes of `tests.processes` share."""

import contextlib

from allennlp.common.plugins import import_plugins

import_plugins()
with contextlib.suppress(ImportError):
    import torch._dynamo  # noqa: F401
