"""An annotated chunk as the bytes that `predict` writes."""

import gzip
import json
from typing import Any, NamedTuple

from nested_structs.errors import InputError
from nested_structs.pipeline.steps import Chunk
from nested_structs.structures.records import to_record

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Lines(NamedTuple):
    data: bytes
    records: int
    failures: int
    """How many of the records are error records."""
    stopped_by: InputError | None = None
    """The bad record before which the lines end."""


def to_lines(chunk: Chunk, keep_going: bool, compress: bool) -> Lines:
    """Compressed chunks are whole gzip members, which may stand in a row in one file."""
    errors = {n: each for n, each in enumerate(chunk) if isinstance(each, InputError)}
    end = len(chunk) if keep_going else min(errors, default=len(chunk))
    records = (_failure(x) if isinstance(x, InputError) else to_record(x) for x in chunk[:end])
    # JSON can hold half a surrogate pair, which UTF-8 cannot: it goes back as an escape.
    data = "".join(f"{_encode(record)}\n" for record in records).encode(errors="backslashreplace")
    data = gzip.compress(data, compresslevel=6, mtime=0) if compress else data
    return Lines(data, end, len(errors) if keep_going else 0, errors.get(end))


def _failure(error: InputError) -> dict[str, Any]:
    return {"error": str(error), "line": error.location.line if error.location else None}
