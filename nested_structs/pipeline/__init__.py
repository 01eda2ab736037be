"""A chain of steps from texts to results, for Python and the command line alike."""

from nested_structs.pipeline.pipeline import NestedSpan, Pipeline, Result, to_dataframe
from nested_structs.pipeline.steps import Step

__all__ = ["NestedSpan", "Pipeline", "Result", "Step", "to_dataframe"]
