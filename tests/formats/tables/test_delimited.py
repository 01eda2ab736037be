import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, read_records, write_documents
from nested_structs.structures import Document, Span
from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.mentions import text_document
from nested_structs.structures.records import to_record

TABLE = 'PMID,Abstract,Year\n007,"IL-2, a ""gene"", rose.",2020\n8,It fell.,2021\n'
RECORDS = [
    {"doc_id": "007", "text": 'IL-2, a "gene", rose.', "PMID": "007", "Year": "2020"},
    {"doc_id": "8", "text": "It fell.", "PMID": "8", "Year": "2021"},
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.csv", **options):
        (tmp_path / name).write_text(content, "utf-8", newline="")
        records = read_records(tmp_path / name, plain_text=True, **options)
        return [each if isinstance(each, InputError) else to_record(each) for each in records]

    return read


@pytest.mark.parametrize("name", ["in.CSV", "no suffix"])
@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        'PMID;Abstract;Year\n007;"IL-2, a ""gene"", rose.";2020\n8;It fell.;2021',
        'PMID\tAbstract\tYear\n007\tIL-2, a "gene", rose.\t2020\n8\tIt fell.\t2021\n',
        'PMID, Abstract, Year\n007, "IL-2, a ""gene"", rose.", 2020\n8, It fell., 2021\n',
        f"Search results,,\n\nExported,2024\n{TABLE},,\n  \n",
        f"sep=,\n{TABLE}",
        f"```csv\n{TABLE}```\n",
        TABLE.replace("\n", ",\n"),
        TABLE.replace("\n8", "\nPMID,Abstract,Year\n8"),
    ],
)
def test_a_table_as_people_save_it(read, content, name):
    assert read(content, name) == RECORDS


def test_obvious_columns_are_named(read, caplog):
    (record,) = read("id,Title,Abstract\n1,On p53,It rose.\n")
    assert record["text"] == "On p53\n\nIt rose."
    assert record["sections"][1] == {"name": "Abstract", "start_char": 8, "end_char": 16}
    assert "the text is 'Title' and 'Abstract'" in caplog.text
    assert "the doc_id is 'id'" in caplog.text


def test_the_only_column_of_prose_is_obvious(read):
    (record,) = read("Title,Authors\nA study of two genes,A B and C D\n")
    assert record["text"] == "A study of two genes"


@pytest.mark.parametrize("text_fields", [[], ["c"]])
def test_otherwise_the_columns_are_listed(read, text_fields):
    with pytest.raises(InputError, match="There are: 'n', 'a', 'b'"):
        read("n,a,b\n1,one two three four,five six seven eight\n", text_fields=text_fields)


def test_named_columns_and_those_that_clash_with_our_keys(read, caplog):
    content = "key,b,text,entities,a,a\nk,Two,other,none,One,again\n"
    (record,) = read(content, "in.txt", text_fields=["a", "B"], id_field="key")
    del record["sections"]
    assert record == {
        **{"doc_id": "k", "text": "One\n\nTwo", "key": "k"},
        **{"text_": "other", "entities_": "none", "a 6": "again"},
    }
    assert "'text' and 'entities' gets a _" in caplog.text


@pytest.mark.parametrize(("ids", "doc_ids"), [("7.0 8.0", "7 8"), ("1.0 1.1", "1.0 1.1")])
def test_identifiers_that_were_saved_as_floats(read, ids, doc_ids):
    records = read("id,text\n" + "".join(f"{each},A\n" for each in ids.split()))
    assert [record["doc_id"] for record in records] == doc_ids.split()


def test_an_empty_cell_is_an_empty_record(read):
    assert [record["text"] for record in read("id,text\n1,\n2\n3,A\n")] == ["", "", "A"]
    assert [record["text"] for record in read('text\nA, b\n""\nC\n')] == ["A, b", "", "C"]


def test_a_cell_may_be_long_and_hold_line_breaks(read):
    text = "A word.\n" * 30_000
    assert [record["text"] for record in read(f'id,text\n1,"{text}"\n2,B\n')] == [text, "B"]


def test_quotes_in_a_tsv_file_may_be_plain_characters(read):
    texts = ['"Smart" drugs', '"Unclosed', "Plain"]
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert [record["text"] for record in read(content, "in.tsv")] == texts


@pytest.mark.parametrize(
    ("row", "cause"), [("2,It rose, then fell", "3 cells for 2"), ('2,"A" b', "check its quotes")]
)
def test_a_bad_row_spoils_only_itself(read, row, cause):
    _, bad, good = read(f"id,text\n1,A\n{row}\n3,C\n", "no suffix")
    assert (bad.location.line, good["text"]) == (3, "C")
    assert cause in bad.message


@pytest.mark.parametrize("content", ["1,It rose at once.\n2,It fell.\n", "It rose at once.\nSo.\n"])
def test_a_first_row_of_data_is_not_taken_for_a_header(read, content):
    with pytest.raises(InputError, match="no row names the columns"):
        read(content)


def test_a_table_without_text_is_no_part_of_a_corpus_folder(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "A"}\n')
    (tmp_path / "types.csv").write_text("type,meaning\nDNA,a piece of a genome\nRNA,its copy\n")
    assert [document.text for document in read_documents(tmp_path)] == ["A"]


def written(tmp_path, *documents):
    losses = write_documents(documents, tmp_path / "out.csv", "csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file)), losses


def test_a_row_a_mention(tmp_path):
    spans = [Span(4, 5, "Gene", 0.5), Span(3, 6, "Disease", 0.25)]
    first = text_document("It rose. No BRCA1 cancer.", doc_id="d", entities=spans)
    unspaced = Document(["a", "b"], entities=[Span(1, 2, "X")])
    rows, losses = written(tmp_path, first, text_document("Nothing"), unspaced)
    assert [",".join(row[:9]) for row in rows] == [
        "doc_id,start_char,end_char,type,text,score,depth,parent,sentence",
        "d,9,24,Disease,No BRCA1 cancer,0.25,0,,No BRCA1 cancer.",
        "d,12,17,Gene,BRCA1,0.5,1,No BRCA1 cancer,No BRCA1 cancer.",
        "3,2,3,X,b,,0,,a b",
    ]
    assert not losses


def test_a_row_a_bracket(tmp_path):
    rows, _ = written(tmp_path, parse_brackets("iti <<a-b>T6-c>Bs"))
    assert [row[1:9] for row in rows[1:]] == [
        ["4", "9", "Bs", "a-b-c", "", "0", "", "iti a-b-c"],
        ["4", "7", "T6", "a-b", "", "1", "a-b-c", "iti a-b-c"],
    ]


@pytest.mark.parametrize("mark", "=+-@")
def test_a_formula_stays_text(tmp_path, mark):
    document = text_document(f"{mark}A1", doc_id=f" {mark}1", entities=[Span(0, 2, mark)])
    (_, row), losses = written(tmp_path, document)
    assert [row[n] for n in (0, 3, 4, 8)] == [f"' {mark}1", f"'{mark}", *[f"'{mark}A1"] * 2]
    assert list(losses.values()) == [4]


STRAY = ['"Quiet gout is rare.', "Aspirin helps.", 'The scar measured 3"', "Insulin helps."]


def numbered(texts, delimiter):
    return f"id{delimiter}text\n" + "".join(f"{n}{delimiter}{t}\n" for n, t in enumerate(texts))


@pytest.mark.parametrize("name", ["in.tsv", "no suffix"])
@pytest.mark.parametrize("before", [0, 5_000])
def test_stray_quotes_join_no_rows_of_a_tsv_file(read, caplog, name, before):
    texts = ["It rose and fell."] * before + STRAY
    assert [record["text"] for record in read(numbered(texts, "\t"), name)] == texts
    assert caplog.text.count("a quote here is read as text") == 1


def test_stray_quotes_join_no_cells_of_a_tsv_file(read):
    (record,) = read('note\ttext\tyear\n"Quiet\tIt is 3"\t2020\n', "in.tsv")
    assert record == {"text": 'It is 3"', "note": '"Quiet', "year": "2020"}


def test_a_tsv_file_that_quotes_nothing_keeps_a_whole_quotation(read):
    texts = ['"It rose."', 'A "smart" drug']
    assert [record["text"] for record in read(numbered(texts, "\t"), "in.tsv")] == texts


@pytest.mark.parametrize("delimiter", ",;")
def test_stray_quotes_in_a_csv_file_are_refused_by_line(read, delimiter):
    bad, *others = read(numbered(STRAY, delimiter))
    assert bad.location.line == 2
    assert "closes on line 4" in bad.message and "--format csv-strict" in bad.message
    assert [record["text"] for record in others] == STRAY[1:]
    joined, _ = read(numbered(STRAY, delimiter), format="csv-strict")
    assert joined["text"].count("\n") == 2


def test_an_unclosed_quote_spoils_only_its_row(read):
    bad, *others = read('id,text\n1,"Open\n2,Plain\n3,"Two\nlines"\n4,Last\n')
    assert bad.location.line == 2
    assert [record["text"] for record in others] == ["Plain", "Two\nlines", "Last"]


@pytest.mark.parametrize(
    "text",
    [
        "Title\nIn short, it rose.",
        "Title\n2,4-dinitrophenol is toxic.",
        "Title\n1,000 patients took part.",
        "One\n\nTwo,three\n\nFour",
    ],
)
def test_a_cell_of_several_lines_is_no_stray_quote(read, text):
    assert [record["text"] for record in read(f'id,text\n1,"{text}"\n2,B\n')] == [text, "B"]


@settings(deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.lists(st.sampled_from(['"', ", ", "; ", "\n", "NA ", "a", "3"])), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read(read, pieces, delimiter, quoting):
    texts = list(map("".join, pieces))
    writer = csv.writer(content := io.StringIO(), delimiter=delimiter, quoting=quoting)
    writer.writerows([("id", "text"), *enumerate(texts)])
    assert [record["text"] for record in read(content.getvalue())] == texts


def test_an_unquoted_na_is_missing_where_strings_are_quoted(read):
    first, second = read('"","gene","text"\n"1",NA,"NA"\n"2","a ""b"", NA",NA\n')
    assert (first["gene"], first["text"]) == (None, "NA")
    assert (second["gene"], second["text"]) == ('a "b", NA', "")


def test_elsewhere_na_is_missing_only_from_prose(read):
    (record,) = read("gene,title,abstract\nNA,On influenza,NA\n")
    assert (record["gene"], record["text"]) == ("NA", "On influenza")
    assert [record["text"] for record in read("text\nHA\nNA\n")] == ["HA", "NA"]


@pytest.mark.parametrize("task", [None, "entities", "compounds", "sandhi"])
@pytest.mark.parametrize(
    "content",
    [
        "atha kathā|\nrāmo vanaṃ gacchati sītayā saha|\nlakṣmaṇo 'pi tatra eva gacchati|\n",
        "rAmaH|sItA ca\nvanaM gacchati|tatra sukhena ciraM vasati\npunaH|ayodhyAM prati saH eti\n",
        "rAmaH vane|sItA ca||1||\ntatra vasati|saH tayA saha sukhena||2||\npunaH eti|saH||3||\n",
        "text|\nrAmaH|\nsItA|\n",
        "aspirin,ibuprofen\ngout,pain of the lower back\nflu,cancer of the left lung\n",
        "d1\tAspirin helps\nd2\tIt rose and then it fell\nd3\tIt fell and then it rose\n",
    ],
)
def test_weak_evidence_makes_no_table(read, content, task):
    records = read(content, "in.txt", task=task)
    assert [record["text"] for record in records] == content.splitlines()


@pytest.mark.parametrize("header", ["id|note", "patient,note", "patient\tnote"])
def test_an_evident_header_makes_a_table(read, header):
    mark = header[-5]
    records = read(f"{header}\np1{mark}It rose at once\np2{mark}It fell at last\n", "in.txt")
    assert [record["text"] for record in records] == ["It rose at once", "It fell at last"]


def test_the_first_item_of_a_list_is_not_lost_as_a_header(read):
    with pytest.raises(InputError, match="If 'aspirin' is the header"):
        read("aspirin\nibuprofen\n")
    assert read("drug\nibuprofen\n", text_fields=["drug"]) == [{"text": "ibuprofen"}]


def test_a_table_of_segmented_sanskrit_is_labelled(read):
    content = "id\tprinted\tsegmented\tmetre\n7\tdevālayam\tdeva-ālayam\tnone\n"
    (record,) = read(content, "in.tsv")
    assert (record["doc_id"], record["text"], record["metre"]) == ("7", "devālayam", "none")
    assert (record["segmented"], record["tokens"]) == ("deva-ālayam", ["deva", "ālayam"])


@pytest.mark.parametrize("missing", ["NaN", "nan", "<NA>", "#N/A", "NULL", "None", "\\N"])
def test_other_programs_missing_values_are_no_prose(read, missing):
    first, second = read(f'note,title,abstract\n{missing},On flu,{missing}\n,,"{missing}"\n')
    assert (first["note"], first["text"], second["text"]) == (missing, "On flu", missing)


def test_the_row_numbers_of_rs_write_table_have_no_name(read):
    content = '"pmid"\t"abstract"\n"1"\t11\tNA\n"2"\t12\t"Iron helps."\n'
    found = [(record["doc_id"], record["text"]) for record in read(content, "in.tsv")]
    assert found == [("11", ""), ("12", "Iron helps.")]


def test_a_text_that_a_comma_has_split_is_not_taken_for_row_numbers(read):
    (error,) = read("id,text\n1,It rose, and then it fell\n")
    assert "3 cells for 2 columns" in error.message


@pytest.mark.parametrize(
    "content",
    [
        "doc1,Aspirin helps\ndoc2,Iron helps with most cases of anemia\n",
        "gout,Colchicine helps most people\nanemia,Iron helps in most cases\n",
    ],
)
def test_a_first_record_is_not_lost_as_the_header(read, content):
    with pytest.raises(InputError, match=r"no row names the columns.*helps.* is the header"):
        read(content)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("columns", [["id", "text"], ["text", "id"]])
@pytest.mark.parametrize("text", ["The dose,\nthe time;and\tso,on", 'A "b",c\n2,d;e\t3'])
def test_a_cell_whose_lines_hold_delimiters_is_one_cell(read, delimiter, columns, text):
    content = io.StringIO()
    writer = csv.DictWriter(content, columns, delimiter=delimiter)
    writer.writeheader()
    writer.writerows([{"id": 1, "text": f"Aims\t;and,{text}"}, {"id": 2, "text": "It fell."}])
    found = [record["text"] for record in read(content.getvalue())]
    assert found == [f"Aims\t;and,{text}", "It fell."]
