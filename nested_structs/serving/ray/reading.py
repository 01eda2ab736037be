"""Files of articles as a Ray dataset, with a task a file."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from more_itertools import chunked

from nested_structs.errors import InputError, Location
from nested_structs.files import PathName, find_files
from nested_structs.formats import read_records
from nested_structs.formats.tables.libraries import table_library
from nested_structs.formats.tables.mention_table import escape_surrogates
from nested_structs.serving.arrow import ERROR
from nested_structs.serving.ray.prediction import import_ray
from nested_structs.structures import DocumentOrError

_FORMATS = ("pubmed", "medline", "jats")
# What NCBI publishes beside the articles.
_PAPERWORK = re.compile(r"README.*|.*\.md5|.*_stats\.html")
_ROWS_AT_ONCE = 1_000
# A block is what an actor takes, and what is done again if it dies. Ray sizes blocks by their
# bytes, and would make one of all 30,000 articles of a baseline file.
_BLOCKS_A_FILE = 8
_FEWEST_BLOCKS = 200


def read_articles(source: PathName, format: str = "pubmed") -> Any:
    """Returns a lazy dataset with a row an article.

    A damaged article gives a row with an `error`, and so does the end of a truncated file.

    # Parameters

    source : a file, a folder or a glob that every node sees.
    format : `pubmed`, `medline` or `jats`.
    """
    ray = import_ray()
    if format not in _FORMATS:
        raise InputError(f"the format must be one of {', '.join(_FORMATS)}, not {format!r}")
    paths = find_articles(source)

    class Articles(ray.data.Datasource):  # type: ignore[name-defined]
        def estimate_inmemory_data_size(self) -> None:
            return None

        def get_read_tasks(self, parallelism: int, **_: Any) -> list[Any]:
            unknown = ray.data.block.BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None)
            reads = (partial(read_tables, path, format) for path in paths)
            return [ray.data.ReadTask(read, unknown, _make_schema()) for read in reads]

    blocks = max(_FEWEST_BLOCKS, _BLOCKS_A_FILE * len(paths))
    return ray.data.read_datasource(Articles(), override_num_blocks=blocks)


def read_tables(path: Path, format: str) -> Iterator[Any]:
    """Streams one file as Arrow tables."""
    if not path.exists():  # No fault of the file's: error rows would hide a share of the work.
        message = "this node does not see the file; every node needs it at the same path"
        raise InputError(message, Location(str(path)))
    rows = (
        {"file": escape_surrogates(str(path)), **_make_cells(x)} for x in _read_file(path, format)
    )
    for chunk in chunked(rows, _ROWS_AT_ONCE):
        yield table_library("pyarrow").Table.from_pylist(chunk, _make_schema())


def find_articles(source: PathName) -> list[Path]:
    found = find_files(source)
    paths = [Path(source)] if found is None else found
    paths = [path.absolute() for path in paths if not _PAPERWORK.fullmatch(path.name)]
    if not paths or (found is None and not paths[0].exists()):
        message = "there is no file of articles here; give a local file, folder or glob"
        raise InputError(message, Location(str(source)))
    return paths


def _read_file(path: Path, format: str) -> Iterator[DocumentOrError]:
    outcome = None
    try:
        for outcome in read_records(path, format):
            yield outcome
        if outcome is None:
            yield InputError(f"it holds no article in the format {format}", Location(str(path)))
    except InputError as error:
        yield error


def _make_cells(outcome: DocumentOrError) -> dict[str, Any]:
    if isinstance(outcome, InputError):
        return {ERROR: escape_surrogates(outcome.to_record()[ERROR])}
    return {**outcome.extra, "doc_id": outcome.doc_id, "text": outcome.text}


def _make_schema() -> Any:
    arrow = table_library("pyarrow")
    section = {"name": "string", "start_char": "int64", "end_char": "int64", "heading": "string"}
    return arrow.schema(
        {
            "doc_id": "string",
            "text": "string",
            "sections": arrow.list_(arrow.field("element", arrow.struct(section))),
            "year": "int64",
            "journal": "string",
            "doi": "string",
            "pmcid": "string",
            "file": "string",
            ERROR: "string",
        }
    )
