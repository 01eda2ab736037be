"""The arcs that an arc file holds, which are scored as they are even where they form no tree."""


from nested_structs.structures.arcs import Arc, to_arcs
from nested_structs.structures.compounds import with_coarse_labels
from nested_structs.structures.document import Document


def paper_arcs(document: Document) -> list[Arc]:
    return to_arcs(document, lossless=False)


def coarse_document(document: Document) -> Document:
    return with_coarse_labels(document)
