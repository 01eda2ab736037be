"""Nested named entities and nested Sanskrit compounds, as an AllenNLP plugin."""

from nested_structs.errors import InputError
from nested_structs.pipeline import NestedSpan, Pipeline, Result, Step, to_dataframe
from nested_structs.pipeline.loading import load

__all__ = ["InputError", "NestedSpan", "Pipeline", "Result", "Step", "load", "to_dataframe"]
__version__ = "0.2.0"
