"""A vocabulary's entry."""

from collections.abc import Sequence
from typing import NamedTuple

# Of the concepts that share a name, the one for which it has the greatest weight is meant.
PREFERRED, EXACT, RELATED = 20, 10, 5
HUMAN = 9606


class Concept(NamedTuple):
    """A concept with some of its names. A vocabulary may list one identifier several times."""

    identifier: str
    name: str
    """The preferred name."""
    synonyms: Sequence[str] = ()
    taxon: int = 0
    """The NCBI taxon of a gene, or that of the genes which a species has; 0 for all else."""
    weight: int = EXACT
    """That of each synonym, from 1 to 255."""
    orthologue: str = ""
    """The identifier of a human gene, whose names this gene shares."""
