"""What a person has done to a record: whether they checked it, and which labels they gave."""

from nested_structs.structures.document import Document
from nested_structs.structures.fields import PREFIX

CHECKED = "checked"
"""The key of a record that says whether a person has checked all of its labels."""
PERSON = "person"
"""The `source` of a mention, a bracket, a cut or an analysis that a person gave or confirmed."""


def has_labels(document: Document) -> bool:
    """Returns whether a record says what it holds, as entities, trees, analyses or a cut."""
    if any(part is not None for part in (document.entities, document.segmented, document.analyses)):
        return True
    return document.compounds is not None and all(c.spans for c in document.compounds)


def get_checked(document: Document) -> bool | None:
    """Returns whether a person has checked a record, or `None` if it does not say."""
    return document.extra.get(choose_checked_key(document))


def set_checked(document: Document, is_checked: bool) -> None:
    """Notes in a record whether a person has checked it."""
    document.extra[choose_checked_key(document)] = is_checked


def choose_checked_key(document: Document) -> str:
    """Returns the flag's key. The plain one is the user's where its value cannot be ours."""
    value = document.extra.get(CHECKED, False)
    is_ours = value is False or (value is True and has_labels(document))
    return CHECKED if is_ours and PREFIX + CHECKED not in document.extra else PREFIX + CHECKED
