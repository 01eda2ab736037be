import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs import InputError
from nested_structs.rules import Rules
from nested_structs.serving.correcting.mentions import Label, MentionEdit, correct_mentions
from nested_structs.serving.correcting.rules import write_rules
from nested_structs.structures.records import from_record, to_record


def make(text, *mentions, **keys):
    entities = [{"start_char": a, "end_char": b, "type": t, "score": 0.5} for a, b, t in mentions]
    return from_record({"text": text, "entities": entities, **keys})


def mentions_of(document):
    return sorted((*document.characters(s.start, s.end), s.type) for s in document.mentions)


def label(words, type, **link):
    return Label(((0, len(words)),), type, **link)


def mark(document, words, type, at=None, **link):
    """Marks the words at one place, or else everywhere."""
    edit = MentionEdit(words, None, label(words, type, **link), everywhere=at is None)
    return correct_mentions(document, edit, at)[0]


def remove(document, words, type, at=None):
    return correct_mentions(document, MentionEdit(words, label(words, type), None, at is None), at)[
        0
    ]


def test_a_mention_is_added_inside_and_around_others_and_is_a_persons():
    before = make("human IL-2 gene", (6, 15, "DNA"))
    after = mark(mark(before, "IL-2", "protein", 6), "human IL-2 gene", "DNA", 0)
    assert mentions_of(before) == [(6, 15, "DNA")]
    assert [(s.type, s.score, s.source) for s in after.mentions] == [
        ("DNA", None, "person"),
        ("DNA", 0.5, None),
        ("protein", None, "person"),
    ]


def test_a_changed_mention_keeps_the_users_keys_and_may_split_a_token():
    entity = {"start_char": 0, "end_char": 7, "type": "A", "mine": 1, "identifier": "X:1"}
    edit = MentionEdit("antiTNF", label("antiTNF", "A"), Label(((4, 7),), "B", "X:2", "two"))
    after, _ = correct_mentions(from_record({"text": "antiTNF", "entities": [entity]}), edit, 0)
    [record] = to_record(from_record(to_record(after)))["entities"]
    wanted = {"text": "TNF", "type": "B", "mine": 1, "identifier": "X:2", "concept": "two"}
    assert wanted.items() <= record.items()


@pytest.mark.parametrize(
    ("words", "text", "found"),
    [
        ("IL-2", "IL-2, IL-21, xIL-2 and IL-2-like, il-2", ["IL-2", "IL-2"]),
        ("WAS", "WAS was Was", ["WAS"]),
        ("tumor", "Tumor tumor TUMOR tumors", ["Tumor", "tumor"]),
        ("breast cancer", "Breast Cancer; breast\ncancer", ["Breast Cancer", "breast\ncancer"]),
        ("(+)", "a (+) b", ["(+)"]),
        ("北京", "去北京大学", ["北京"]),
    ],
)
def test_everywhere_means_the_same_whole_words(words, text, found):
    after = mark(make(text), words, "A")
    assert [after.mention_text(span) for span in after.mentions] == found


def test_edges_move_everywhere_only_where_the_new_words_stand():
    before = make("T cells, T cells and cells", (2, 7, "A"), (11, 16, "B"), (21, 26, "A"))
    edit = MentionEdit("T cells", Label(((2, 7),), "A"), label("T cells", "A"), everywhere=True)
    after, places = correct_mentions(before, edit, 0)
    assert (mentions_of(after), places) == ([(0, 7, "A"), (9, 16, "A"), (21, 26, "A")], 2)


def test_here_only_the_one_mention_changes():
    before = make("a a", (0, 1, "A"), (0, 1, "B"), (2, 3, "A"))
    assert mentions_of(remove(before, "a", "A", 0)) == [(0, 1, "B"), (2, 3, "A")]
    assert mentions_of(remove(before, "a", "A")) == []


@pytest.mark.parametrize(("words", "type"), [("b", "A"), ("a", " "), ("a", "ignore"), ("", "A")])
def test_an_impossible_edit_is_refused(words, type):
    with pytest.raises(InputError):
        mark(make("a"), words, type, 0)


def rules_for(*records):
    table = io.StringIO()
    left_out = write_rules(records, table)
    return table.getvalue(), left_out


NAMES = ["WAS", "was", "tumor", "breast cancer", "cancer", "-857C", 'a, "b"']


@given(st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(["A", "B", None])), min_size=1))
def test_the_rules_make_the_corrections_again(tmp_path_factory, corrections):
    text = 'WAS was a Tumor: -857C in breast cancer, a, "b" and Cancer or tumor'
    before = after = make(text, (0, 3, "A"), (4, 7, "B"), (33, 39, "A"), (62, 67, "B"))
    for words, type in corrections:
        after = mark(after, words, type, identifier="X:1") if type else remove(after, words, "A")
    table, left_out = rules_for((before, after))
    path = tmp_path_factory.getbasetemp() / "rules.csv"
    path.write_text(table, encoding="utf-8")
    again = from_record(to_record(before))
    Rules(path).annotate([again])
    assert (mentions_of(again), left_out) == (mentions_of(after), [])
    assert {s.identifier for s in again.mentions} == {s.identifier for s in after.mentions}
    assert "\n-" not in table


def test_words_that_are_not_alike_everywhere_get_no_rule():
    month = make("in April", (3, 8, "Gene"))
    gene = make("April binds", (0, 5, "Gene"), checked=True)
    part = make("antiTNF")
    records = [(month, remove(month, "April", "Gene", 3)), (part, mark(part, "TNF", "Gene", 4))]
    assert "April,IGNORE" in rules_for(*records)[0]
    table, left_out = rules_for(*records, (gene, gene))
    assert (len(table.splitlines()), left_out) == (1, ["TNF", "April"])
