"""The data that all tasks share, and pure functions on it."""

from nested_structs.structures.analyses import Analysis
from nested_structs.structures.document import (
    Compound,
    Discontinuous,
    Document,
    DocumentOrError,
    Notice,
    Span,
)

__all__ = ["Analysis", "Compound", "Discontinuous", "Document", "DocumentOrError", "Notice", "Span"]
