"""A chain of steps from texts to results, for Python and the command line alike."""

from nested_structs.pipeline.frames import to_dataframe
from nested_structs.pipeline.pipeline import Pipeline
from nested_structs.pipeline.result import NestedSpan, Result
from nested_structs.pipeline.steps import Step

__all__ = ["NestedSpan", "Pipeline", "Result", "Step", "to_dataframe"]
