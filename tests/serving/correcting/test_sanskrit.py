"""Corrections to the built-in models' answers. No test depends on what those answers are."""

import pytest

from nested_structs import InputError
from nested_structs.serving.correcting.choices import list_choices
from nested_structs.serving.correcting.models import Models
from nested_structs.serving.correcting.sanskrit import SanskritEdit, correct_sanskrit
from nested_structs.structures.records import from_record, to_record

pytestmark = pytest.mark.slow

VERSE = "rājapuruṣo nīlotpaladalaśyāmaḥ |\ntathāpi munipuṅgavam ||"


class Record:
    """A record that passes through JSON after each correction, as it does in the page."""

    def __init__(self, pipeline, text):
        self.models, self.json = Models(pipeline.steps), pipeline(text).to_json()

    def correct(self, kind, key, **fields):
        edit = SanskritEdit(kind, key, fields)
        corrected, self.key = correct_sanskrit(from_record(self.json), edit, self.models)
        self.json = to_record(corrected)
        assert to_record(from_record(self.json)) == self.json
        return self.json

    def offer(self, key):
        return list_choices(from_record(self.json), key, self.models)

    def list_choices(self, key):
        return [choice for section in self.offer(key).sections for choice in section.choices]

    def quote(self, first, last):
        return [self.json["text"][start:end] for start, end in self.json["offsets"][first:last]]


@pytest.fixture
def verse(builtin):
    """Its compounds are of 2, 4 and 2 members."""
    record = Record(builtin("builtin:sanskrit"), VERSE)
    cuts = ["rāja-puruṣaḥ", "nīla-utpala-dala-śyāmaḥ", "tathā api", "muni-puṅgavam"]
    for number, cut in enumerate(cuts):
        record.correct("cut", f"word:{number}", cut=cut)
    return record


def without_places(value):
    if isinstance(value, dict):
        return {k: without_places(v) for k, v in value.items() if k not in ("start", "end")}
    return list(map(without_places, value)) if isinstance(value, list) else value


def test_a_cut_changes_its_word_and_nothing_else(verse):
    verse.correct("tag", "bracket:2:0", tag="K5")
    before, after = verse.json, verse.correct("cut", "word:1", cut=" nīlotpala - dala-śyāmaḥ")
    assert after["segmented"] == "rāja-puruṣaḥ nīlotpala-dala-śyāmaḥ |\ntathā api muni-puṅgavam ||"
    assert verse.quote(2, 5) == ["nīlotpala", "dala", "śyāmaḥ"]
    assert len(after["compounds"][1]["spans"]) in (1, 2) and "<muni-puṅgavam>K5" in after["parse"]
    assert without_places(after["compounds"][::2]) == without_places(before["compounds"][::2])
    assert after["words"][::2] == before["words"][::2]
    assert after["words"][1]["source"] == "person" and "score" not in after["words"][1]
    old, new = before["analyses"], after["analyses"]
    assert (new[:2], new[3:]) == (old[:2], old[4:])


def test_a_fused_vowel_belongs_to_both_segments(verse):
    assert verse.quote(2, 8) == ["nīlo", "otpala", "dala", "śyāmaḥ", "tathā", "āpi"]


def test_a_cut_can_undo_a_compound_and_make_one(verse):
    assert len(verse.correct("cut", "word:0", cut="rājapuruṣaḥ")["compounds"]) == 2
    assert verse.correct("cut", "word:2", cut="tathā-api")["compounds"][1]["spans"]


def test_roman_letters_correct_a_text_in_devanagari(builtin):
    record = Record(builtin("builtin:sanskrit"), "नीलोत्पलदलम्")
    assert record.correct("cut", "word:0", cut="nīla-utpala-dalam")["tokens"] == [
        "नील",
        "उत्पल",
        "दलम्",
    ]
    typed = record.correct("tree", "tree:0", tree="<<nīla-utpala>K1-dalam>T6")
    assert typed["parse"] == "<<नील-उत्पल>K1-दलम्>T6"


def test_a_tag_changes_its_paraphrase_and_nothing_else(verse):
    before = verse.correct("tag", "bracket:0:0", tag="T6")
    assert before["compounds"][0]["spans"][0]["vigraha"] == "rājñaḥ puruṣaḥ"
    after = verse.correct("tag", "bracket:0:0", tag="Km")
    [span] = after["compounds"][0]["spans"]
    assert (span["source"], span["name"]) == ("person", "madhyamapadalopī-karmadhāraya")
    assert span.get("vigraha") != "rājñaḥ puruṣaḥ" and "score" not in span
    assert {key for key in after if after[key] != before[key]} == {"compounds", "parse"}
    assert after["compounds"][1:] == before["compounds"][1:]


def test_a_new_bracket_keeps_those_that_it_does_not_cross(verse):
    verse.correct("tree", "tree:1", tree="<<<nīla-utpala>K4-dala>T6-śyāmaḥ>K4")
    spans = verse.correct("group", "tree:1", first="3", last="2")["compounds"][1]["spans"]
    assert [(span["start"], span["end"]) for span in spans] == [(2, 6), (2, 4), (4, 6)]
    assert ([span["type"] for span in spans[:2]], verse.key) == (["K4", "K4"], "bracket:1:2")
    assert "<nīla-utpala-<dala-śyāmaḥ>" in verse.correct("ungroup", "bracket:1:1")["parse"]


def test_a_typed_tree_may_leave_brackets_and_tags_to_the_model(verse):
    spans = verse.correct("tree", "tree:1", tree="nīla-<utpala-dala>K5-śyāmaḥ")["compounds"][1][
        "spans"
    ]
    assert [(s["start"], s["end"], s["type"]) for s in spans if "source" in s] == [(3, 5, "K5")]
    assert (spans[0]["start"], spans[0]["end"]) == (2, 6) and "score" in spans[0]


def test_an_analysis_changes_its_compounds_paraphrase_and_nothing_else(verse):
    before = verse.correct("tag", "bracket:0:0", tag="Bs6")
    fields = {"lemma": "puruṣa", "upos": "NOUN", "Case": "Nom", "Gender": "Masc", "Number": "Plur"}
    after = verse.correct("analysis", "token:1", **fields)
    feats = "Case=Nom|Gender=Masc|Number=Plur"
    assert after["analyses"][1] == {
        "lemma": "puruṣa",
        "upos": "NOUN",
        "feats": feats,
        "source": "person",
    }
    assert after["compounds"][0]["spans"][0]["vigraha"].endswith("yeṣām")
    assert (after["analyses"][2:], after["compounds"][1:]) == (
        before["analyses"][2:],
        before["compounds"][1:],
    )


@pytest.mark.parametrize("key", ["word:1", "tree:1", "bracket:1:0", "token:2"])
def test_each_choice_can_be_made_and_is_then_the_current_one(verse, key):
    choices, start = verse.list_choices(key), verse.json
    assert len(choices) > 1 and sum(choice.is_current for choice in choices) == 1
    assert [tab.label for tab in verse.offer(key).tabs] == ["Cut", "Tree", "Tag", "Analysis"]
    for choice in choices[1], choices[-1]:
        verse.json = start
        verse.correct(choice.edit.kind, key, **choice.edit.fields)
        assert [each.edit for each in verse.list_choices(key) if each.is_current] == [choice.edit]


def test_tags_are_offered_with_their_names_and_paraphrases(verse):
    tags = {choice.tag: choice for choice in verse.list_choices("bracket:0:0")}
    assert (tags["T6"].words, tags["T6"].paraphrase) == ("ṣaṣṭhī-tatpuruṣa", "rājñaḥ puruṣaḥ")
    assert tags["T3"].paraphrase == "rājñā puruṣaḥ" and len(tags) > 40


def test_a_long_record_is_corrected_far_from_its_start(builtin):
    record = Record(builtin("builtin:sanskrit"), "\n".join([VERSE] * 30))
    before = record.json
    after = record.correct("cut", "word:117", cut="nīla-utpaladala-śyāmaḥ")
    last = len(after["compounds"]) - 2
    assert after["compounds"][:last] == before["compounds"][:last]
    assert "utpaladala" in record.list_choices(f"tree:{last}")[1].words
    assert len(record.list_choices("word:117")) > 1


@pytest.mark.parametrize(
    ("kind", "key", "fields", "cause"),
    [
        ("cut", "word:0", {"cut": "gacchati"}, "not the letters of rājapuruṣo"),
        ("cut", "word:0", {"cut": "rāja--puruṣaḥ"}, "one hyphen or space"),
        ("cut", "word:0", {"cut": "<b>"}, "only letters"),
        ("cut", "word:9", {"cut": "a"}, "no such answer"),
        ("tree", "tree:0", {"tree": "<rāja-putraḥ>T6"}, "must be of rāja-puruṣaḥ"),
        ("tree", "tree:0", {"tree": "<rāja-puruṣaḥ>T9"}, "no tag 'T9'"),
        ("tree", "tree:0", {"tree": "<rāja-puruṣaḥ"}, "never closed"),
        ("group", "tree:1", {"first": "1", "last": "1"}, "two or more members"),
        ("group", "tree:0", {"first": "1", "last": "2"}, "two or more members"),
        ("ungroup", "bracket:0:0", {}, "outermost bracket"),
        ("analysis", "token:0", {"lemma": " "}, "needs a lemma"),
    ],
)
def test_an_impossible_correction_is_refused_with_its_cause(verse, kind, key, fields, cause):
    with pytest.raises(InputError, match=cause):
        verse.correct(kind, key, **fields)
