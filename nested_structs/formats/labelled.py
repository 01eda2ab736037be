"""The records of a file that a model can learn from or be scored on."""

import logging
from collections.abc import Iterator
from typing import Literal, Optional

from nested_structs.errors import InputError
from nested_structs.formats import read_documents
from nested_structs.structures import Document

logger = logging.getLogger(__name__)


def read_labelled(
    path: str, format: Optional[str], labels: Literal["entities", "compounds"]
) -> Iterator[Document]:
    """Yields a file's documents. One without `labels` is refused, one without tokens skipped."""
    records = empty = 0
    for document in read_documents(path, format, task=labels):
        records += 1
        if not document.tokens:
            empty += 1
        elif getattr(document, labels) is None:
            raise InputError(
                f'this record has no "{labels}"; give it an empty list if it has none, '
                "or use `allennlp predict` for unlabelled text",
                document.location,
            )
        else:
            yield document
    if records == empty:
        raise InputError(f"{path} has no record with tokens")
    if empty:
        logger.warning("%s: skipped %d of %d records: no tokens", path, empty, records)
