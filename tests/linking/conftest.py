import re

import pytest

from nested_structs.linking.coordinations import Coordinations
from nested_structs.linking.linker import BUILTIN_FILES, Linker, load_builtin
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document
from nested_structs.text.sentences import split_sentences

TYPES = {
    "D": "Disease",
    "C": "Chemical",
    "G": "Gene",
    "S": "Species",
    "V": "Variant",
    "L": "CellLine",
}


@pytest.fixture(scope="session")
def mark():
    """Makes a document of a text in which `{D gout}` is a mention of a disease."""

    def mark(marked):
        text, mentions = "", []
        for place, part in enumerate(re.split(r"\{(\w .*?)\}", marked)):
            if place % 2:
                mentions.append(Mention([(len(text), len(text) + len(part) - 2)], TYPES[part[0]]))
            text += part[2:] if place % 2 else part
        document = set_character_mentions(text_document(text), mentions)
        document.sentences = split_sentences(text, document.offsets)
        return document

    return mark


@pytest.fixture(scope="session")
def link(mark):
    """Gives the text and identifier of each mention, after the built-in steps."""
    builtin = {type_: load_builtin(type_) for type_ in BUILTIN_FILES}

    def link(marked, **own):
        indexes = builtin | own
        [document] = Linker(indexes, "Variant").annotate(
            Coordinations(indexes).annotate([mark(marked)])
        )
        return [(document.mention_text(span), span.identifier) for span in document.mentions]

    return link
