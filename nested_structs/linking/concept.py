"""An entry of a vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple


class Concept(NamedTuple):
    identifier: str
    name: str
    """The preferred name."""
    synonyms: Sequence[str] = ()
    taxon: int = 0
    """The NCBI taxon of a gene; 0 for any other concept."""
