import logging
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.errors import InputError, Location
from nested_structs.structures.mentions import text_document
from nested_structs.structures.records import from_record, to_record
from nested_structs.structures.sanskrit_words import read_words, survey_schemes
from nested_structs.structures.verses import find_verse
from nested_structs.text.sanskrit import languages
from nested_structs.text.sanskrit.scripts import from_slp1

# Alone, the first two could be in almost any scheme.
LINES = ["sa rAjA", "tatra vane", "kfzRaH SizyEH saha gaNgAtIre tizWati", "gaReSaM pUjayati ca"]


def read(texts, file="verses.txt"):
    records = [text_document(text, Location(file, n)) for n, text in enumerate(texts, 1)]
    return [read_words(record) for record in survey_schemes(records)]


def list_foreign(document):
    return [passage["text"] for passage in document.details.get("not_sanskrit", ())]


@pytest.mark.parametrize("scheme", ["slp1", "hk", "itrans", "velthuis", "wx", "iast"])
def test_the_whole_input_decides_the_scheme(scheme):
    lines = ["Typed from the second edition", "", *(from_slp1(line, scheme) for line in LINES)]
    assert [document.script for document in read(lines)] == [scheme] * 6


def test_the_scheme_is_named_once_for_each_file(caplog):
    records = [
        text_document(from_slp1(line, scheme), Location(f"{scheme}.txt", n))
        for scheme in ("hk", "wx")
        for n, line in enumerate(LINES * 100, 1)
    ]
    with caplog.at_level(logging.INFO):
        schemes = [record.usual_scheme for record in survey_schemes(records)]
    assert schemes == ["hk"] * 400 + ["wx"] * 400
    assert [message.partition(". ")[0] for message in caplog.messages] == [
        "hk.txt: the text is read as Harvard-Kyoto",
        "wx.txt: the text is read as WX",
    ]


def test_a_survey_keeps_errors_in_place_and_waits_for_nothing_after_a_pause():
    items = [text_document("kRSNaH"), InputError("bad"), None]

    def pipe():
        yield from items
        raise AssertionError("The writer is waiting for its answers.")

    surveyed = survey_schemes(pipe())
    assert [next(surveyed) for _ in items] == items


def test_a_line_that_is_plainly_in_another_scheme_is_read_in_that():
    odd = from_slp1(" ".join(LINES), "wx")
    *usual, last = read([*(from_slp1(line, "hk") for line in LINES * 5), odd])
    assert ({document.script for document in usual}, last.script) == ({"hk"}, "wx")


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Printed at Poona, with a well-known commentary.", "all"),
        ("This verse of Kālidāsa is quoted by Mammaṭa", "all"),
        ("Input by Rama Varma", "all"),
        ("Der König ging in den Wald", "all"),
        ("राजा वन में रहता था", "all"),
        ("Царь пошёл в лес", "all"),
        ("% rAmAyaNa bAlakANDa", ["rAmAyaNa bAlakANDa"]),
        ("nṛpo vanaṃ gataḥ (the king went to the forest) iti", ["the king went to the forest"]),
        ("The word राजपुरुषः is common", ["The word", "is common"]),
        ("nṛpo gataḥ\nThe king has gone\nsa tiṣṭhati", ["The king has gone"]),
        ("sa me nAma vada", []),
        ("का वार्ता के जनाः को भवान्", []),
    ],
)
def test_what_is_not_sanskrit_is_listed_and_is_no_compound(text, foreign):
    document = read_words(text_document(text))
    assert list_foreign(document) == ([text.rstrip(".")] if foreign == "all" else foreign)
    assert document.compounds == []
    assert any(notice.kind == "not_sanskrit" for notice in document.notices) == bool(foreign)
    assert from_record(to_record(document)).details == document.details


@given(
    st.lists(st.tuples(st.integers(-8, 8), st.sampled_from([" ", " ("])), min_size=1, max_size=6)
)
def test_the_languages_of_a_line_are_those_of_its_best_path(words):
    evidence, gaps = zip(*words, strict=True)

    def score(path):
        changes = [gap for gap, a, b in zip(gaps[1:], path, path[1:], strict=False) if a != b]
        costs = {" ": languages._COST_AT_SPACE, " (": languages._COST_AT_BREAK}
        gain = sum(weight for weight, is_foreign in zip(evidence, path, strict=True) if is_foreign)
        return gain - sum(map(costs.get, changes)) - path[0] * languages._COST_OF_FOREIGN_LINE

    best = max(map(score, product([False, True], repeat=len(words))))
    assert score(languages._decode_line(evidence, gaps)) == best


@pytest.mark.parametrize(
    ("text", "verses"),
    [
        ("nṛpo gataḥ // Abc_1.2 //", "Abc_1.2 Abc_1.2"),
        ("नृपो गतः ॥ १२ ॥", "१२ १२"),
        ("nRpo gataH || 3||", "3 3"),
        ("nṛpo || MBh 1,2.3 || gataḥ || MBh 1,2.4", "MBh 1,2.3 MBh 1,2.4"),
        ("Abc_1a nṛpo\nAbc_1b gataḥ", "Abc_1a Abc_1b"),
        ("01,002.003a nṛpo gataḥ", "01,002.003a 01,002.003a"),
        ("nṛpo 12 gataḥ", "mine mine"),
    ],
)
def test_each_word_knows_its_verse(text, verses):
    document = read_words(text_document(text, doc_id="mine"))
    assert len(document.tokens) == 2
    assert f"{find_verse(document, 0)} {find_verse(document, 1)}" == verses
