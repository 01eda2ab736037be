"""One recipe a benchmark: where it comes from, and how it is split."""

from nested_structs.corpora.catalogue import how_to_prepare

__all__ = ["how_to_prepare"]
