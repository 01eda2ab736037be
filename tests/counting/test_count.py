import csv
import io
import json
import random
import sys
from collections import Counter, defaultdict
from itertools import combinations
from xml.etree import ElementTree

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.cli.main import main
from nested_structs.counting import tally
from nested_structs.counting.counts import Query, count_documents
from nested_structs.structures import Document, Span

GOUT = {"type": "Disease", "identifier": "MESH:D006073", "concept": "Gout"}
ASPIRIN = {"type": "Chemical", "identifier": "MESH:D001241", "concept": "Aspirin"}
IRON = {"type": "Chemical", "identifier": "MESH:D007501", "concept": "Iron"}


def record(text, mentions, **keys):
    """`mentions` are pairs of words and keys, in the order of the text."""
    entities, start = [], 0
    for words, mention in mentions:
        start = text.index(words, start)
        entities.append({"start_char": start, "end_char": start + len(words), **mention})
    return {"text": text, "entities": entities, **keys}


ARTICLES = [
    record(
        "Gout\n\nAspirin eased podagra. Iron did not.",
        [("Gout", GOUT), ("Aspirin", ASPIRIN), ("podagra", GOUT), ("Iron", IRON)],
        doc_id="1",
        year=2021,
        mesh=[{"name": "Gout"}, {"name": "Humans"}],
        sections=[
            {"name": "title", "start_char": 0, "end_char": 4},
            {"name": "abstract", "start_char": 6, "end_char": 42, "heading": "RESULTS > Pain"},
        ],
    ),
    record("It was gout. ASA helped.", [("gout", GOUT), ("ASA", ASPIRIN)], doc_id="2", Year="2020"),
    record("Nothing is named.", [], doc_id="3", year=2021, mesh=[{"name": "Humans"}]),
    record("Only gout.", [("gout", GOUT)], doc_id="4"),
]


@pytest.fixture
def count(tmp_path, capsys):
    """Runs the command, and returns its rows, or some cells of each; or its error."""

    def run(records, *options, cells=None):
        path = tmp_path / "in.jsonl"
        path.write_text("".join(json.dumps(each) + "\n" for each in records))
        status = main(["count", str(path), *map(str, options)])
        run.output, run.messages = capsys.readouterr()
        if status:
            return run.messages
        rows = list(csv.DictReader(io.StringIO(run.output), delimiter="\t"))
        return [" ".join(row[name] for name in cells.split()) for row in rows] if cells else rows

    return run


def test_synonyms_are_one_concept(count):
    count(ARTICLES)
    assert count.output.splitlines() == [
        "type\tidentifier\tconcept\tdocuments\tmentions\tpercent",
        "Disease\tMESH:D006073\tGout\t3\t4\t75.0",
        "Chemical\tMESH:D001241\tAspirin\t2\t2\t50.0",
        "Chemical\tMESH:D007501\tIron\t1\t1\t25.0",
    ]


def test_names_without_an_identifier_go_by_their_commonest_spelling(count):
    spellings = ["TNF-α", "tnf‑alpha", "TNF-&#x3b1;", "TNF"]
    records = [record(words, [(words, {"type": "Gene"})]) for words in spellings]
    assert count(records, cells="identifier concept documents") == [" TNF-α 3", " TNF 1"]


def test_a_corpus_may_give_a_mention_several_identifiers_or_a_placeholder(count):
    mentions = [("pain and gout", "D1|D2"), ("gout", "D2"), ("flu", "-1")]
    mentions = [(words, {"type": "D", "identifier": code}) for words, code in mentions]
    found = count([record("pain and gout, flu", mentions)], cells="identifier mentions")
    assert found == ["D2 2", " 1", "D1 1"]


def test_pairs_in_a_document_and_in_a_sentence(count):
    cells = "identifier_1 identifier_2 documents mentions documents_1 documents_2"
    assert count(ARTICLES, "--pairs", cells=cells) == [
        "MESH:D001241 MESH:D006073 2 3 2 3",
        "MESH:D007501 MESH:D006073 1 2 1 3",
        "MESH:D001241 MESH:D007501 1 1 2 1",
    ]
    cells = "concept_1 concept_2 documents sentences"
    assert count(ARTICLES, "--pairs", "--within", "sentence", cells=cells) == ["Aspirin Gout 1 1"]


@pytest.mark.parametrize(
    ("types", "rows"),
    [
        (["disease", "Chemical"], ["Gout Aspirin", "Gout Iron"]),
        (["Chemical"] * 2, ["Aspirin Iron"]),
    ],
)
def test_pairs_between_two_types(count, types, rows):
    assert count(ARTICLES, "--between", *types, cells="concept_1 concept_2") == rows


@pytest.mark.parametrize(
    ("key", "rows"),
    [
        ("year", ["2020 1 100.0", "2021 2 50.0", " 1 100.0"]),
        ("mesh", ["Humans 2 50.0", "Gout 2 100.0", " 2 100.0"]),
        ("section", ["title 1 100.0", "abstract 1 100.0", " 2 66.67"]),
        ("heading", ["Title 1 100.0", "Results 1 100.0", " 2 66.67"]),
    ],
)
def test_counts_by_a_key(count, key, rows):
    assert (
        count(ARTICLES, "--by", key, "--type", "Disease", cells=f"{key} mentions percent") == rows
    )


def test_a_coordination_counts_as_its_concepts_and_mentions_can_be_selected(count):
    text, unlinked = "breast and lung cancer, breast cancer", {"type": "Disease"}
    breast, lung = unlinked | {"identifier": "D1"}, unlinked | {"identifier": "D2", "score": 0.4}
    mentions = [("breast and lung cancer", unlinked), ("lung cancer", lung)]
    article = record(text, [*mentions, ("breast cancer", breast), ("cancer", unlinked)])
    article["discontinuous"] = [{"char_pieces": [[0, 6], [16, 22]], **breast}]
    cells = "concept mentions"
    assert count([article], cells=cells) == ["breast cancer 2", "cancer 1", "lung cancer 1"]
    assert count([article], "--outermost", cells=cells) == ["breast cancer 2", "lung cancer 1"]
    assert count([article], "--min-score", 0.5, cells=cells) == ["breast cancer 2", "cancer 1"]
    assert count(ARTICLES, "--top", 1, cells="concept") == ["Gout", "Aspirin"]


def test_copies_failures_and_unlabelled_records_are_left_out_and_counted(count):
    twice = record("gout", [("gout", GOUT | {"source": "a"}), ("gout", GOUT | {"source": "b"})])
    records = [{"text": "New."}, *ARTICLES, {"error": "damaged", "line": 3}, ARTICLES[0], twice]
    assert count(records, cells="concept documents mentions percent")[0] == "Gout 4 5 80.0"
    for what in ("1 error record", "1 record(s) that have not", "1 record(s) with an earlier"):
        assert what in count.messages


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "b", None]), st.lists(st.sampled_from("pqrs"), max_size=5)),
        min_size=1,
        max_size=6,
    ),
    st.booleans(),
)
def test_counts_are_those_of_brute_force_in_any_order(records, within_sentence):
    documents, places = [], defaultdict(Counter)
    for number, (doc_id, words) in enumerate(records):
        spans = [Span(n, n + 1, "X", identifier=word) for n, word in enumerate(words)]
        documents.append(Document([*words, f"n{number}"], entities=spans, doc_id=doc_id))
        places[doc_id or number, number if within_sentence else 0].update(words)
    random.Random(0).shuffle(documents)
    for size in (1, 2):
        owners, mentions = defaultdict(set), Counter()
        for (owner, _), found in places.items():
            for key in combinations(sorted(found), size):
                owners[key].add(owner)
                mentions[key] += found[key[0]] * (found[key[1]] if size == 2 else 1)
        query = Query(pairs=size == 2, within_sentence=within_sentence and size == 2)
        with count_documents(documents, query) as counts:
            rows = [dict(zip(counts.columns, row, strict=True)) for row in counts.rows()]
        names = ["identifier"] if size == 1 else ["identifier_1", "identifier_2"]
        found = {tuple(map(r.get, names)): (r["documents"], r["mentions"]) for r in rows}
        assert found == {key: (len(owners[key]), mentions[key]) for key in owners}
        assert [r["documents"] for r in rows] == sorted(
            (r["documents"] for r in rows), reverse=True
        )


def verse(parse, lemmas, **keys):
    analyses = [{"lemma": lemma, "upos": "NOUN", "feats": ""} for lemma in lemmas.split()]
    return {"parse": parse, "analyses": analyses, **keys}


VERSES = [
    verse("<rāja-puruṣaḥ>T6 vanam", "rājan puruṣa vana", doc_id="2.1"),
    verse(
        "<rāja-puruṣam>T6 <<rāja-vana>T6-puruṣaḥ>T7", "rājan puruṣa rājan vana puruṣa", verse="1.9"
    ),
    verse("<rāja-puruṣāḥ>K1", "rājan puruṣa"),
]


def test_sanskrit_has_compounds_tags_and_lemmas_with_their_verses(count):
    assert count(VERSES, "--top", 2, cells="type form analysis documents mentions verses") == [
        "compound rāja-puruṣa <rāja-puruṣa>T6; <rāja-puruṣa>K1 3 3 2.1; 1.9; 3",
        "compound rāja-vana-puruṣa <<rāja-vana>T6-puruṣa>T7 1 1 1.9",
        "tag T6 ṣaṣṭhī-tatpuruṣa 2 3 2.1; 1.9",
        "tag K1 viśeṣaṇa-pūrvapada-karmadhāraya 1 1 3",
        "lemma puruṣa NOUN 3 4 2.1; 1.9; 3",
        "lemma rājan NOUN 3 4 2.1; 1.9; 3",
    ]
    pairs = count(VERSES, "--between", "lemma", "lemma", cells="form_1 form_2 documents")
    assert pairs == ["puruṣa rājan 3", "puruṣa vana 2", "rājan vana 2"]


FORMULA = [record("-857C/T", [("-857C/T", {"type": "Variant"})], year="=1+1")]


def test_files_keep_text_as_text_and_numbers_as_numbers(count, tmp_path):
    for suffix in ("csv", "xlsx", "jsonl"):
        count(FORMULA, "--by", "year", "-o", tmp_path / f"out.{suffix}")
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "'=1+1,Variant,,'-857C/T,1,1,100.0"
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in cells] == ["=1+1", "Variant", None, "-857C/T", 1, 1, 100]
    assert cells[0].data_type == "s"
    assert json.loads((tmp_path / "out.jsonl").read_text())["concept"] == "-857C/T"


def test_a_terminal_gets_the_commonest_rows_in_columns(count, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    words = [f"\x1b[2J\ud83d{number}" for number in range(12)]
    count([{"tokens": [word], "entities": [{"start": 0, "end": 1, "type": "X"}]} for word in words])
    lines = count.output.splitlines()
    assert len(lines) == 11 and len(set(map(len, lines))) == 1 and "\x1b" not in count.output
    assert "10 of 12 rows" in count.messages


@pytest.mark.parametrize(
    ("records", "options", "labels"),
    [
        (ARTICLES, [], ["Disease", "Gout", "Iron", "documents, of 4"]),
        (ARTICLES, ["--pairs"], ["Aspirin + Gout"]),
        (ARTICLES, ["--by", "year"], ["Aspirin", "documents", "2021"]),
        (ARTICLES, ["--by", "mesh"], ["Gout (Disease)", "Humans (2)", "50"]),
        ([verse("<राज-पुरुषः>T6", "राजन् पुरुष")], [], ["rāja-puruṣa", "T6 ṣaṣṭhī-tatpuruṣa"]),
        ([record("$\x1b<a$", [("$\x1b<a$", {"type": "X"})])], [], ["$\ufffd<a$"]),
    ],
)
def test_charts_name_what_they_show(count, tmp_path, records, options, labels):
    count(records, *options, "--plot", tmp_path / "chart.svg")
    assert set(labels) <= set(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        ([{"text": "Raw."}], [], "there are no labels to count"),
        (
            ARTICLES,
            ["--by", "date"],
            "no record has a value for 'date'. Their keys are: year, mesh",
        ),
        (ARTICLES, ["-o", "counts.docx"], "must end in .csv"),
        (ARTICLES, ["--type", "Drug", "--plot", "x.png"], "The types are: Chemical, Disease"),
        ([*ARTICLES, *VERSES], [], "line 5: entities and Sanskrit cannot be counted together"),
        (ARTICLES, ["--pairs"], "one document has 3 items to pair, and the limit is 2"),
    ],
)
def test_mistakes_are_explained(count, monkeypatch, records, options, message):
    monkeypatch.setattr(tally, "MAX_ITEMS_TO_PAIR", 2)
    assert message in count(records, *options)


def test_the_input_is_not_overwritten(count, tmp_path):
    assert "is also an input" in count(ARTICLES, "-o", tmp_path / "in.jsonl")
