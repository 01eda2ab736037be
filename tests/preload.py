"""The slow imports that the processes of `tests.processes` share."""

import torch._dynamo  # noqa: F401 - every optimiser imports it
from allennlp.common.plugins import import_plugins

import nested_structs.parts  # noqa: F401

import_plugins()
