import gzip
import json
import pickle
import time
from datetime import date

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nested_structs.errors import InputError, Location
from nested_structs.pipeline.pipeline import Pipeline
from nested_structs.rules import Rules, matching
from nested_structs.rules.matching import NameMatcher
from nested_structs.rules.table import Rule
from nested_structs.structures import Document
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document
from nested_structs.text.tokens import tokenize

HEADER = "pattern,type,identifier,regex,case_sensitive"


@pytest.fixture
def rules(tmp_path):
    def make(*rows, header=HEADER):
        path = tmp_path / "rules.csv"
        path.write_text("\n".join([header, *rows, ""]), "utf-8")
        return Rules(path)

    return make


def apply(step, text, **model_mentions):
    """Returns the mentions after the step, where a model had found `type=words`."""
    mentions = [
        Mention([(text.index(words), text.index(words) + len(words))], label, 0.5)
        for label, words in model_mentions.items()
    ]
    document = set_character_mentions(text_document(text), mentions)
    step.annotate([document])
    return [(document.mention_text(span), span.type) for span in document.mentions]


def test_a_rule_adds_retypes_and_removes(rules):
    step = rules("silkworm,Species", "covid-19,Disease", "April,IGNORE")
    text = "In April, COVID-19 spared the silkworm's p53."
    assert apply(step, text, Gene="April", Chemical="COVID-19", Protein="p53") == [
        ("COVID-19", "Disease"),
        ("silkworm", "Species"),
        ("p53", "Protein"),
    ]


def test_mentions_within_and_around_a_match_stay(rules):
    step = rules("IL-2 receptor,IGNORE", "receptor alpha,Part")
    found = apply(
        step, "the IL-2 receptor alpha", A="IL-2", B="IL-2 receptor", C="the IL-2 receptor"
    )
    assert found == [("the IL-2 receptor", "C"), ("IL-2", "A"), ("receptor alpha", "Part")]


def test_a_mention_carries_the_rules_identifier_concept_and_file(rules):
    step = rules(
        "T2DM,Disease,MESH:D003924,Type 2 diabetes", header="Pattern,Type,Identifier,Concept"
    )
    (span,) = Pipeline(pickle.loads(pickle.dumps(step)))("They had t2dm.").spans
    assert (span.text, span.identifier, span.concept) == ("t2dm", "MESH:D003924", "Type 2 diabetes")
    assert span.source.endswith("rules.csv") and span.score == 1


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        ("IL-1", "IL-12, IL-1b, xIL-1 and il-1-driven", ["il-1"]),
        ("IL-2", "IL–2, IL‑2 and IL - 2", ["IL–2", "IL‑2", "IL - 2"]),
        ("Crohn's disease", "Crohn’s\u00a0\n disease", ["Crohn’s\u00a0\n disease"]),
        ("lung cancer", "The lung\n\nCancer is rare.", []),
        ("Sjögren", "SJO\u0308GREN, not Sjogren", ["SJO\u0308GREN"]),
        ("Straße", "İ STRASSE ß straße", ["STRASSE", "straße"]),
        ("fibrosis", "cystic ﬁbrosis", ["ﬁbrosis"]),
        ("Ca2+", "Ca²⁺ and Ca2", ["Ca²⁺"]),
        ("a.b*", "axb a.b* a.bb", ["a.b*"]),
        ("'-857C/T", "TNF -857C/T", ["-857C/T"]),
        ("NA", "the NA gene", ["NA"]),
        ("肺癌", "他有肺癌了", ["肺癌"]),
    ],
)
def test_a_name_matches_whole_tokens_whatever_their_case_and_typography(
    rules, pattern, text, found
):
    assert [words for words, _ in apply(rules(f"{pattern},X"), text)] == found


def test_given_tokens_are_never_split(rules):
    document = Document(["IL-2-mediated", "IL-2", "gene", "rs12"], entities=[])
    rules("IL-2,Gene", "il-2 GENE,DNA", r"IL-\d,Regex,,true", r"rs\d+,Variant,,true").annotate(
        [document]
    )
    assert [(span.start, span.end, span.type) for span in document.entities] == [
        (1, 3, "DNA"),
        (1, 2, "Gene"),
        (1, 2, "Regex"),
        (3, 4, "Variant"),
    ]


@settings(max_examples=100)
@given(
    st.lists(st.text("aAb- ", min_size=1, max_size=5).filter(str.strip), max_size=6),
    st.text("aAb- ", max_size=20),
)
def test_names_match_as_by_brute_force(names, text):
    def split(string):
        return [string[start:end].lower() for start, end in tokenize(string)]

    words = split(text)
    expected = [
        (start, end, name)
        for name in names
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if words[start:end] == split(name)
    ]
    matcher = NameMatcher(Rule(name, "X", None, None, False, False, Location("")) for name in names)
    found = [(m.start, m.end, m.rule.pattern) for m in matcher.find(text, tokenize(text))]
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize(
    ("row", "text", "found"),
    [
        (r"NCT\d{8},X,,TRUE", "NCT03548935 nct03548935 NCT035489351", ["NCT03548935"]),
        (r"NCT\d{8},X,,yes,no", "nct03548935", ["nct03548935"]),
        (r"(?i)rs\d+,X,,1", "RS12 hours12", ["RS12"]),
        ("IL-1|IL-12,X,,true", "IL-12 and IL-1", ["IL-12", "IL-1"]),
        ("Cox(?= regression),X,,true", "Cox and Cox regression", ["Cox"]),
        (r"\s*\w+mab\s*,X,,true", "gave  rituximab  daily", ["rituximab"]),
        (r"(?x) p \d+  # a protein,X,,true", "p53", ["p53"]),
        (r"(\w)\1,X,,true", "ab aa", ["aa"]),
        ("z*,X,,true", "a b", []),
    ],
)
def test_regular_expressions_match_whole_tokens(rules, row, text, found):
    assert [words for words, _ in apply(rules(row), text)] == found


@pytest.mark.parametrize(
    ("rows", "text", "found"),
    [
        (["April,IGNORE", "APRIL,Gene"], "April APRIL april", [("APRIL", "Gene")]),
        (["WAS,Gene,,,true"], "WAS was", [("WAS", "Gene")]),
        (["Cox,Gene", "Cox(?= model),ignore,,true"], "Cox model", []),
        (
            ["insulin,Gene", "insulin,Drug", "insulin,Drug"],
            "insulin",
            [("insulin", "Gene"), ("insulin", "Drug")],
        ),
        (["p53,Gene", "p53,Gene,NCBIGene:7157"], "p53", [("p53", "Gene")]),
    ],
)
def test_rules_for_one_place_are_settled(rules, rows, text, found):
    assert apply(rules(*rows), text) == found


def test_a_runaway_regular_expression_is_stopped_and_named(rules, monkeypatch):
    monkeypatch.setattr(matching, "SECONDS_FOR_A_TEXT", 0.05)
    step = rules("gout,Disease", "(a|aa)+b$,X,,true")
    with pytest.raises(InputError, match=r"rules.csv, line 3: the regular expression .* stopped"):
        apply(step, "a" * 60 + "b!")


@pytest.mark.parametrize(
    ("rows", "header", "message"),
    [
        (["gout,Disease", "(a,X,,true"], HEADER, r"line 3: '\(a' is no regular expression"),
        (["gout"], HEADER, "line 2: the rule for 'gout' has no type"),
        ([",Disease"], HEADER, "line 2: the rule has no pattern"),
        (["\u200b,Disease"], HEADER, "line 2: the pattern .* has nothing visible"),
        (["gout,Disease,,maybe"], HEADER, "line 2: 'regex' must be true, false or empty"),
        (["1,2-diol,Chemical"], "pattern,type", "line 2: the row has 3 cells for 2 columns"),
        (["asthma,Disease"], "gout,Disease", "line 1: the table needs the columns 'pattern' and"),
        (["gout,Disease"], "pattern,label", "needs the columns .* it has 'pattern', 'label'"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(rules, rows, header, message):
    with pytest.raises(InputError, match=message):
        rules(*rows, header=header)


ROWS = [
    {"pattern": "1,2-diol", "type": "Chemical", "identifier": None, "regex": False},
    {"pattern": r"p\d{1,2}|q;", "type": "Gene", "identifier": 7157, "regex": True},
]


def save_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in [["My rules"], [], list(ROWS[0]), *(list(row.values()) for row in rows)]:
        book.active.append(row)
    book.save(path)


SEMICOLONS = (
    'Pattern;Type;Identifier;Regex\r\n1,2-diol;Chemical;;\r\n;;;\r\n"p\\d{1,2}|q;";Gene;7157;x'
)
TABS = "pattern\ttype\tidentifier\tregex\n1,2-diol\tChemical\np\\d{1,2}|q;\tGene \t7157\tTrue\n"
SAVERS = {
    "rules.csv": lambda path: path.write_text(SEMICOLONS, "utf-8-sig"),
    "rules.txt": lambda path: path.write_text(TABS, "utf-16"),
    "rules.tsv.gz": lambda path: path.write_bytes(gzip.compress(TABS.encode())),
    "rules.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, ROWS))),
    "rules.json": lambda path: path.write_text(json.dumps(ROWS, indent=1)),
    "rules.xlsx": lambda path: save_workbook(path, ROWS),
    "rules.parquet": lambda p: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), p),
}


@pytest.mark.parametrize("name", SAVERS)
def test_rules_are_read_from_any_table(tmp_path, name):
    SAVERS[name](tmp_path / name)
    spans = Pipeline(Rules(tmp_path / name))("1,2-diol binds p53.").spans
    assert [(span.text, span.type, span.identifier) for span in spans] == [
        ("1,2-diol", "Chemical", None),
        ("p53", "Gene", "7157"),
    ]


def test_a_name_that_a_spreadsheet_made_a_date_is_refused(tmp_path):
    save_workbook(tmp_path / "rules.xlsx", [{"pattern": date(2026, 9, 2), "type": "Gene"}])
    with pytest.raises(InputError, match="line 4: 'pattern' holds the date 02 September"):
        Rules(tmp_path / "rules.xlsx")


def test_a_type_that_is_the_models_but_for_capitals_is_pointed_out(rules, caplog):
    apply(rules("asthma,disease"), "gout and asthma", Disease="gout")
    assert "has the type 'disease'" in caplog.text


def test_matching_takes_no_longer_with_many_names(rules):
    def measure(step):
        started = time.process_time()
        apply(step, "The name7 protein binds others. " * 2_000)
        return time.process_time() - started

    few = measure(rules("name7 protein,Gene"))
    assert measure(rules(*(f"name{n} protein,Gene" for n in range(10_000)))) < 5 * few + 0.2
