from collections import defaultdict
from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from nested_structs.scoring.report import score
from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.document import Compound, Discontinuous, Document, Span
from nested_structs.structures.records import from_record
from nested_structs.viewer import to_html


class Page(HTMLParser):
    """The records' text, their marks, and the characters that lie in each bar."""

    def __init__(self, html):
        super().__init__()
        self.path, self.tags, self.marks, self.text = [], set(), [], ""
        self.covered, self.counts = defaultdict(set), {}
        self.in_gaps = set()
        self.feed(html)
        assert self.path == []

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.path.append(dict(attributes))
        if "data-label" in self.path[-1]:
            self.marks.append(self.path[-1])
        if tag == "input":
            self.path.pop()

    def handle_endtag(self, tag):
        self.path.pop()

    def handle_data(self, data):
        if self.path and "data-counter" in self.path[-1]:
            self.counts[self.path[-1]["data-counter"]] = int(data)
        if any(tag.get("class") == "ns-text" for tag in self.path):
            characters = range(len(self.text), len(self.text) + len(data))
            for tag in self.path:
                if "data-label" in tag:
                    self.covered[tag["data-label"]].update(characters)
                if "ns-gap" in tag.get("class", ""):
                    self.in_gaps.update(characters)
            self.text += data

    @property
    def labels(self):
        return [mark["data-label"] for mark in self.marks]


def draw(document, gold=None):
    return Page(to_html([document], gold and [gold], fragment=True))


edges = st.lists(st.integers(0, 7), min_size=2, max_size=2, unique=True).map(sorted)


@given(st.lists(edges, max_size=8))
def test_bars_cover_their_own_characters_and_never_collide(extents):
    entities = [Span(*extent, f"t{number}") for number, extent in enumerate(extents)]
    page = draw(Document(list("abcdefg"), entities=entities))
    assert page.text == "a b c d e f g"
    assert page.covered == {s.type: set(range(2 * s.start, 2 * s.end - 1)) for s in entities}
    begun = [mark["data-label"] for mark in page.marks if "ns-begins" in mark["class"]]
    assert sorted(begun) == sorted(page.covered)
    level = {m["data-label"]: int(m["style"].split("--level:")[1][0]) for m in page.marks}
    for one, characters in page.covered.items():
        for other, others in page.covered.items():
            if characters < others:
                assert level[one] < level[other]
            elif one != other and characters & others:
                assert level[one] != level[other]


def test_text_types_and_names_stay_text():
    odd = "<b>\"'&amp;</script>"
    extra = {"directions": {odd: 0.5}, odd: odd}
    entities = [Span(0, 1, odd, extra=extra, identifier=odd, concept=odd, source=odd)]
    page = draw(Document([odd], entities=entities, doc_id=odd))
    assert (page.text, page.labels) == (odd, [odd])
    assert "b" not in page.tags


def test_no_control_character_is_written():
    odd = "a\x1b]0;b\x07\x9b\ud800"
    document = Document([odd], entities=[Span(0, 1, odd, extra={odd: odd})], doc_id=odd)
    assert set(to_html([document])).isdisjoint("\x1b\x07\x9b\ud800")


def test_two_sources_of_one_place_have_a_bar_each_and_count_once():
    found = Document(["a"], entities=[Span(0, 1, "A", source=name) for name in ("x", "runs/y")])
    assert sorted(draw(found).labels) == ["A · x", "A · y"]
    judged = draw(found, Document(["a"], entities=[Span(0, 1, "A")]))
    assert sorted(judged.labels) == ["✓ A · x", "✓ A · y"]
    assert judged.counts["right"] == 1


def test_sources_with_one_file_name_keep_their_folders():
    found = Document(["a"], entities=[Span(0, 1, "A", source=name) for name in ("x/m", "y/m")])
    assert sorted(draw(found).labels) == ["A · x/m", "A · y/m"]


def test_a_piece_tells_all_that_its_mention_carries():
    link = {"identifier": "MESH:D1", "concept": "Tumour", "source": "mine"}
    gap = Discontinuous(((0, 1), (2, 3)), "A", 0.25, {"name": 0}, **link)
    first, _, second = draw(Document(list("abc"), entities=[], discontinuous=[gap])).marks
    told = ["a … c", "score 0.250", "identifier: MESH:D1", "concept: Tumour", "source: mine"]
    assert first["title"].split("\n")[1:] == second["title"].split("\n")[1:] == [*told, "name: 0"]


spans = st.builds(lambda extent, type_: Span(*extent, type_), edges, st.sampled_from("AB"))
gaps = st.builds(Discontinuous, st.just(((0, 1), (3, 5))), st.sampled_from("AB"))
mentions = st.lists(spans | gaps, max_size=6)


@given(mentions, mentions, st.sampled_from([None, ["A"]]))
def test_the_counts_are_those_of_score(expected, found, complete_for):
    gold, predicted = (Document(list("abcdefg"), complete_for=complete_for) for _ in range(2))
    gold.set_mentions([Span(5, 7, "A"), *expected])
    predicted.set_mentions(found)
    report, counts = score([gold], [predicted], samples=0), draw(predicted, gold).counts
    assert {kind: counts[kind] for kind in report["errors"]} == report["errors"]
    assert counts["right"] == report["right"]
    names = ("right", "gold", "predicted")
    shown = [[counts[f"{name}:{n}"] for name in names] for n in range(2) if f"gold:{n}" in counts]
    assert sorted(shown) == sorted([row[n] for n in names] for row in report["by_type"].values())


def test_gold_gives_each_span_its_verdict():
    gold = Document(list("abcdef"), entities=[Span(0, 1, "A"), Span(1, 2, "A"), Span(2, 4, "C")])
    found = Document(list("abcdef"), entities=[Span(0, 1, "A"), Span(1, 2, "B"), Span(3, 4, "C")])
    assert draw(found, gold).labels == ["✓ A", "B ≠ gold A", "↔ gold C", "↔ C"]


@given(st.lists(edges, max_size=4))
def test_a_discontinuous_mention_is_one_bar_with_one_label(extents):
    entities = [Span(*extent, f"t{number}") for number, extent in enumerate(extents)]
    broken = [Discontinuous(((0, 1), (2, 4), (6, 7)), "A")]
    page = draw(Document(list("abcdefg"), entities=entities, discontinuous=broken))
    own = [mark["class"] for mark in page.marks if mark["data-label"] == "A"]
    assert ["ns-begins" in classes for classes in own] == [True] + [False] * (len(own) - 1)
    assert page.covered["A"] == set(range(13))
    assert page.covered["A"] - page.in_gaps == {0, 4, 5, 6, 12}


def test_a_unary_chain_keeps_its_order():
    assert draw(parse_brackets("<<<a-b>T6>Bs6-c-d>Di")).labels == ["Di", "Bs6", "T6"]


def test_a_wrong_tree_has_the_gold_tree_beside_it():
    found, gold = "<<a-b>K1-c>T6 <d-e>U", "<a-<b-c>Di>T6 <d-e>U"
    labels = draw(parse_brackets(found), parse_brackets(gold)).labels
    assert labels == ["✓ T6", "+ K1", "T6", "− Di", "✓ U"]


def test_the_gold_tree_keeps_its_own_cuts(verse):
    page = draw(verse, parse_brackets("<rāja-<puru-ṣaḥ>K1>T6 asti tathā api"))
    assert page.labels == ["✓ T6", "T6", "− K1"]
    assert page.text == "rāja-puruṣaḥrāja-puru-ṣaḥ asti |tathā api ||"


def test_words_that_are_cut_otherwise_have_the_gold_beside_them():
    found, gold = (from_record({"text": "abc d", "segmented": s}) for s in ("ab c d", "ab-c d"))
    assert draw(found, gold).text == "ab cab-c d"
    assert draw(gold, gold).text == "ab-c d"


def test_gold_trees_are_drawn_beside_a_segmenters_mistake(verse):
    found = from_record({"text": verse.text, "segmented": "rājapuruṣaḥ asti |\ntathā api ||"})
    assert draw(found, verse).labels == ["T6"]


def test_a_printed_line_and_a_meaning_stay_text(verse):
    verse.compounds[0].spans[0].details.update(name="<b>", gloss="<b>", vigraha="<b>")
    verse.text = "<b>" * 10
    assert "b" not in draw(verse).tags


def test_the_legend_is_for_brackets_alone():
    assert "ṣaṣṭhī-tatpuruṣa" in to_html([parse_brackets("<a-b>T6")])
    assert "ṣaṣṭhī" not in to_html([Document(["a"], entities=[Span(0, 1, "T6")])])


def test_brackets_that_cross_are_drawn_as_bars():
    compound = Compound(0, 3, (Span(0, 2, "X"), Span(1, 3, "Y")))
    page = draw(Document(list("abc"), compounds=[compound]))
    assert (page.text, page.covered) == ("a-b-c", {"X": {0, 1, 2}, "Y": {2, 3, 4}})


def test_unlabelled_and_empty_records_are_drawn():
    assert draw(Document(["a", "b"])).text == "a b"
    assert draw(Document([], "", [], entities=[])).text == ""
    assert "0 records" in to_html([])


def test_a_doubtful_answer_and_a_persons_are_told_from_the_rest():
    spans = [Span(0, 1, "A", 0.14), Span(1, 2, "A", 0.92), Span(2, 3, "A", source="person")]
    marks = draw(Document(list("abc"), entities=spans)).marks
    states = [{"ns-doubt", "ns-person"}.intersection(mark["class"].split()) for mark in marks]
    assert states == [{"ns-doubt"}, set(), {"ns-person"}]
    assert [mark["data-span"] for mark in marks] == ["mention:0", "mention:1", "mention:2"]


def test_a_types_colour_is_the_same_in_every_text():
    def find_hue(*types):
        spans = [Span(n, n + 1, type_) for n, type_ in enumerate(types)]
        return draw(Document(list("abc"), entities=spans)).marks[0]["style"].split(";")[0]

    assert find_hue("mine", "other", "other") == find_hue("mine") != find_hue("other")


def test_the_legend_explains_what_a_paraphrase_lacks(verse):
    details = verse.compounds[0].spans[0].details
    assert "genitive" not in to_html([verse])
    details["vigraha"] = "rāja{6} puruṣaḥ"
    assert "{6} The word should be in the genitive" in to_html([verse])
    details.update(vigraha="", name="ṣaṣṭhī-tatpuruṣa")
    assert "A tag has no set paraphrase" in to_html([verse])
