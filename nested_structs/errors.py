"""Mistakes that a user can fix, and the places where they are."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Location:
    """A place in an input file. Lines and columns count from 1."""

    path: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        line = f", line {self.line}" if self.line is not None else ""
        column = f", column {self.column}" if self.column is not None else ""
        return f"{self.path}{line}{column}"


class InputError(ValueError):
    """A user's mistake. Commands print it without a traceback, so it names the cause and fix."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message, location)
        self.message = message
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message

    def to_record(self) -> dict[str, Any]:
        """Returns the error record, which stands in the place of a record that failed."""
        return {"error": str(self), "line": self.location.line if self.location else None}
