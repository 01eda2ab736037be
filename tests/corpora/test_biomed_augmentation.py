import re
from collections import defaultdict
from dataclasses import replace
from random import Random

import pytest

from nested_structs.corpora.recipes import biomed_augmentation
from nested_structs.corpora.recipes.biomed_augmentation import Augmenter
from nested_structs.corpora.recipes.biomed_grammar import Grammar, Marked, read_patterns
from nested_structs.corpora.recipes.biomed_lists import split_name
from nested_structs.corpora.recipes.biomed_screening import Screen
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

TYPES = sorted(biomed_augmentation.WEIGHTS)
NAMES = {
    "disease": "blue tongue fever",
    "chemical": "zorbamide",
    "gene": "ZRB1",
    "species": "quagga",
    "virus": "QV-2",
    "cellline": "QG-7",
    "variant": "c.12A>G",
}
OTHER_SLOTS = (
    "city town region word given_name surname mesh_institution mesh_scale mesh_method mesh_term"
)


def make_sentence(text, complete_for, **names):
    spots = [(re.search(re.escape(name), text).span(), type_) for type_, name in names.items()]
    mentions = [Mention([spot], type_) for spot, type_ in spots]
    return replace(set_character_mentions(text_document(text), mentions), complete_for=complete_for)


def list_mentions(record):
    return [(record.surface(span.start, span.end), span.type) for span in record.mentions]


@pytest.fixture
def grammar():
    names = NAMES | dict.fromkeys(OTHER_SLOTS.split(), "plain")
    return Grammar(read_patterns(), {slot: [[name]] for slot, name in names.items()}, Random(0))


@pytest.fixture
def screen():
    lists = {
        "english": "we saw in it may cox of blue tongue wheezy rose",
        "gene": "cox",
        "chemical": "zorbamide",
    }
    lists = {kind: set(map(split_name, words.split())) for kind, words in lists.items()}
    lists["disease"] = {split_name("blue tongue")}
    corpus = [make_sentence("We saw wheezy rats", ["Disease"], Disease="wheezy")] * 5
    return Screen(corpus, defaultdict(set, lists))


@pytest.mark.parametrize(
    ("text", "in_doubt"),
    [
        ("We saw it in Lombardy in May 2031.", []),
        ("Cox saw it.", []),
        ("We saw wheezy.", ["Disease"]),
        ("We saw blue tongue.", ["Disease"]),
        ("Zorbamide rose.", ["Chemical"]),
        ("XQ7 rose.", [type_ for type_ in TYPES if type_ != "Species"]),
    ],
)
def test_a_sentence_is_completed_for_the_types_that_no_word_could_have(screen, text, in_doubt):
    complete = screen.complete(make_sentence(text, ["Species"]))
    assert [type_ for type_ in TYPES if type_ not in complete] == in_doubt


def test_a_marked_name_raises_no_doubt(screen):
    assert screen.complete(make_sentence("XQ7 rose.", ["Gene"], Gene="XQ7")) == TYPES


def test_every_name_in_made_up_text_is_marked_with_its_type(grammar):
    types = {slot: slot.title() for slot in NAMES} | {"virus": "Species", "cellline": "CellLine"}
    seen = set()
    for slot in ["sentence", "opening", "closing"] * 1000:
        text, mentions = grammar.fill(slot)
        assert not re.search("[{}#@|]", text)
        for kind, name in NAMES.items():
            for place in re.finditer(re.escape(name), text):
                assert (*place.span(), types[kind]) in mentions
                seen.add(kind)
    assert seen == NAMES.keys()


def test_slots_nest_and_an_abbreviation_has_its_long_forms_type():
    patterns = {"top": ["See {Disease:defined}."], "Disease": ["{Species_x} liver rot"]}
    grammar = Grammar(patterns, {"Species_x": [["quagga"]]}, Random(0))
    mentions = (4, 20, "Disease"), (4, 10, "Species"), (22, 25, "Disease")
    assert grammar.fill("top") == Marked("See quagga liver rot (QLR).", mentions)


def test_copies_get_new_names_and_keep_their_people(grammar, screen, monkeypatch):
    settings = {"MADE_UP_SENTENCES": 0, "SWAPPED_SHARE": 1, "TITLE_SHARE": 0, "PHRASE_SHARE": 0}
    for name, value in settings.items():
        monkeypatch.setattr(biomed_augmentation, name, value)
    text = "Rheumatoid arthritis (RA) tires women, and RA lasts."
    spots = (0, 20, "Disease"), (22, 24, "Disease"), (32, 37, "Species"), (43, 45, "Disease")
    real = set_character_mentions(text_document(text), Marked(text, spots).to_mentions())
    real.complete_for = TYPES
    same, copy, *_ = Augmenter(grammar, screen, Random(0)).augment([real])
    assert (same.text, same.mentions) == (text, real.mentions)
    assert same.extra["sampling_weight"] > copy.extra["sampling_weight"] > 0
    assert copy.text == "Blue tongue fever (BTF) tires women, and BTF lasts."
    assert [name for name, _ in list_mentions(copy)] == ["Blue tongue fever", "BTF", "women", "BTF"]
