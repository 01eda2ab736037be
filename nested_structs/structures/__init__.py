"""The data that all tasks share, and pure functions on it."""

from nested_structs.structures.document import (
    Compound,
    Discontinuous,
    Document,
    DocumentOrError,
    Notice,
    Span,
)

__all__ = ["Compound", "Discontinuous", "Document", "DocumentOrError", "Notice", "Span"]
