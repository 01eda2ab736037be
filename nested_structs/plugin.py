"""Registers every part of ours with AllenNLP, which imports this module at its first look-up."""

import nested_structs.training.trainer  # noqa: F401
