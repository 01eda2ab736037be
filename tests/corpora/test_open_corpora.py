import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import pytest

from nested_structs.corpora.recipes import craft, genia, litbank, necti
from nested_structs.formats import read_documents
from nested_structs.text.tokens import tokenize

SPLITS = ("train", "dev", "test")
TINY_GENIA = """<set><article><articleinfo><bibliomisc>MEDLINE:1</bibliomisc></articleinfo>
<title><sentence><cons sem="G#protein_molecule">IL-2</cons> rises, then falls.</sentence></title>
<abstract><sentence>It is on.</sentence></abstract></article>
<article><articleinfo><bibliomisc>MEDLINE:2</bibliomisc></articleinfo>
<title><sentence>Cells.</sentence></title>
<abstract><sentence>Two <cons sem="G#RNA_molecule">mRNA</cons>s bind.</sentence></abstract>
</article></set>"""


def records(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def spans(record):
    return [(each["start"], each["end"], each["type"]) for each in record["entities"]]


def mentions(folder):
    return [sum(len(r["entities"]) for r in records(f"{folder}/{s}.jsonl")) for s in SPLITS]


@pytest.fixture
def tiny_genia(tmp_path, monkeypatch):
    monkeypatch.setattr(genia, "SENTENCES", {"train": 1, "dev": 1, "test": 2})
    (tmp_path / genia.XML).write_text(TINY_GENIA)
    (tmp_path / "site").mkdir()
    with tarfile.open(tmp_path / "site" / genia.ARCHIVE, "w:gz") as archive:
        archive.add(tmp_path / genia.XML, f"GENIA_term_3.02/{genia.XML}")
    return tmp_path / "site" / genia.ARCHIVE


def test_genia_downloads_to_the_benchmark(prepare, serve, shared, monkeypatch):
    monkeypatch.setattr(genia, "HOST", serve(shared / "corpora/genia"))
    result = prepare("genia")
    assert result.status == 0
    assert "--pos-model" in result.err
    assert "31 two types" in result.err
    for split in SPLITS:
        ours, theirs = (
            [(each["doc_id"], each["tokens"], spans(each)) for each in records(path)]
            for path in (f"data/genia/{split}.jsonl", shared / f"corpora/genia/{split}.jsonl")
        )
        assert ours == theirs


def test_raw_genia_has_our_tokens_and_every_type(prepare, shared):
    assert prepare("genia", "--raw-text", "--from", shared / "corpora/genia").status == 0
    sentences = records("data/genia_raw/test.jsonl")
    assert len(sentences) == 1854
    recut = sum([s["text"][a:b] for a, b in tokenize(s["text"])] != s["tokens"] for s in sentences)
    assert recut < 10  # Only where a mention ends inside a word.
    abstracts = list(read_documents("data/genia_raw/test_abstracts.jsonl"))
    assert " ".join(each.text for each in abstracts) == " ".join(s["text"] for s in sentences)
    found = [each.surface(span.start, span.end) for each in abstracts for span in each.entities]
    assert found == [entity["text"] for each in sentences for entity in each["entities"]]
    assert len(found) == 5511


def test_raw_abstracts_do_not_show_where_mentions_split_words(prepare, tiny_genia):
    assert prepare("genia", "--raw-text", "--from", tiny_genia, "--out", "raw").status == 0
    sentence = records("raw/test.jsonl")[1]
    assert sentence["tokens"] == ["Two", "mRNA", "s", "bind", "."]
    assert sentence["given_tokens"] is False  # So a model cuts the text itself.
    assert records("raw/test_abstracts.jsonl") == [
        {
            "doc_id": "MEDLINE:2",
            "text": "Cells. Two mRNAs bind.",
            "entities": [{"type": "RNA", "text": "mRNA", "start_char": 11, "end_char": 15}],
        }
    ]
    assert Path("raw/notices.txt").read_text() == (
        "GENIAcorpus3.02.xml, line 6: misaligned: RNA 'mRNA' splits the token 'mRNAs'\n"
    )


def test_genia_is_written_only_if_its_checksum_is_right(prepare, serve, tiny_genia, monkeypatch):
    monkeypatch.setattr(genia, "HOST", serve(tiny_genia.parent))
    result = prepare("genia")
    assert (result.status, "checksum" in result.err, Path("data").exists()) == (1, True, False)
    monkeypatch.setattr(genia, "CHECKSUM", hashlib.sha256(tiny_genia.read_bytes()).hexdigest())
    assert "data/genia/train.jsonl: 1 record, 1 mention" in prepare("genia").out
    assert records("data/genia/train.jsonl")[0]["tokens"] == ["IL-2", "rises,", "then", "falls."]


def test_a_part_of_genia_is_refused(prepare, tmp_path):
    (tmp_path / "part.xml").write_text(TINY_GENIA)
    assert "18,546 sentences, and this has 4" in prepare("genia", "--from", "part.xml").err


def test_a_damaged_archive_is_named(prepare, tiny_genia):
    tiny_genia.write_bytes(tiny_genia.read_bytes()[:-100])
    result = prepare("genia", "--from", tiny_genia)
    assert (result.status, "truncated or damaged" in result.err) == (1, True)


def test_litbank_downloads(prepare, serve, shared, monkeypatch):
    monkeypatch.setattr(litbank, "BOOKS", serve(shared / "corpora/litbank/tsv"))
    monkeypatch.setattr(litbank, "LISTS", serve(shared / "corpora/litbank/splits"))
    assert prepare("litbank").status == 0
    assert mentions("data/litbank") == [11_164, 1_422, 1_326]
    assert [len(records(f"data/litbank/{split}.jsonl")) for split in SPLITS] == [6892, 852, 818]


def test_litbanks_brat_files_agree_with_its_tsv_files(prepare, shared):
    def letters(folder):
        """Each mention by its book, its type and its place among the characters of the tokens."""
        for split in SPLITS:
            position = 0
            for record in records(f"{folder}/{split}.jsonl"):
                for start, end, label in spans(record):
                    first, last = (len("".join(record["tokens"][:n])) for n in (start, end))
                    yield record["doc_id"], position + first, position + last, label
                position += len("".join(record["tokens"]))

    prepare("litbank", "--from", shared / "corpora/litbank", "--out", "tsv")
    result = prepare("litbank", "--from", shared / "corpora/litbank/brat", "--out", "brat")
    tsv, brat = set(letters("tsv")), set(letters("brat"))
    assert (len(tsv), len(brat), len(tsv & brat)) == (13_912, 13_912, 13_891)
    assert "21 misaligned" in result.err
    assert Path("brat/notices.txt").read_text().count("splits the token") == 21


def test_necti_comes_from_bracket_text(prepare, shared):
    assert prepare("necti", "--from", shared / "corpora/necti").status == 0
    for split in (*SPLITS, "ood"):
        lines = (shared / f"corpora/necti/{split}.txt").read_text().splitlines()
        assert [record["parse"] for record in records(f"data/necti/{split}.jsonl")] == lines


def test_necti_downloads(prepare, serve, shared, tmp_path, monkeypatch):
    site = shutil.copytree(shared / "corpora/necti/authors/csv_with_context", tmp_path / "site")
    site.chmod(0o755)
    (site / "train.csv").write_bytes(b",Raw_Tagged\r\n0,<a-b>T6\r\n")
    blob = hashlib.sha1(b"blob 24\0" + (site / "train.csv").read_bytes()).hexdigest()
    monkeypatch.setitem(necti.CHECKSUMS, "train", blob)
    monkeypatch.setattr(necti, "HOST", serve(site))
    assert prepare("necti").status == 0
    for split in ("dev", "test", "ood"):
        lines = (shared / f"corpora/necti/{split}.txt").read_text().splitlines()
        assert [record["parse"] for record in records(f"data/necti/{split}.jsonl")] == lines


def test_necti_says_which_splits_a_folder_lacks(prepare, tmp_path):
    folder = tmp_path / "DepNeCTI" / necti.FOLDER
    folder.mkdir(parents=True)
    (folder / "outofDomain.csv").write_text(",Raw_Tagged\n0,saH <a-b>T6\n")
    assert "train.jsonl is not written" in prepare("necti", "--from", "DepNeCTI").err
    [record] = records("data/necti/ood.jsonl")
    assert (record["text"], record["script"]) == ("saH a-b", "slp1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("genia --from nowhere", "nowhere: there is no such file or folder"),
        ("genia --from .", "holds neither GENIAcorpus3.02.tgz"),
        ("necti --from .", "holds neither the authors' train.csv"),
        ("litbank --from .", "holds no .tsv or .ann file"),
        ("litbank --raw-text", "--raw-text is only for genia"),
        ("genia --splits .", "leave out --splits"),
        ("necti --pos-model x", "leave out --pos-model"),
        ("ace05", "--from your release of LDC2006T06"),
        ("ace04 --from .", "holds no English .apf.xml file"),
        ("kbp17 --from .", "has no public list"),
    ],
)
def test_a_wrong_request_is_explained(prepare, arguments, message):
    result = prepare(*arguments.split())
    assert result.status == 1
    assert message in result.err


def test_genia_can_keep_its_coordinations(prepare, tiny_genia):
    parts = '<cons lex="a*">Resting</cons> <cons lex="*B*">B</cons> or <cons lex="*T*">T</cons>'
    whole = (
        f'<cons sem="(OR G#cell_type G#cell_line)">{parts} <cons lex="*cell">cells</cons></cons>'
    )
    odd = '<cons sem="(AND G#DNA_N/A G#DNA_N/A)"><cons lex="x*">x</cons> and y</cons>'
    Path("genia.xml").write_text(TINY_GENIA.replace("It is on", f"{whole} have {odd}"))
    result = prepare("genia", "--coordinations", "--from", "genia.xml")
    [record] = records("data/genia_coordinations/dev.jsonl")
    assert [(each["pieces"], each["type"]) for each in record["discontinuous"]] == [
        ([[0, 2], [4, 5]], "cell_type"),
        ([[0, 1], [3, 5]], "cell_line"),
    ]
    assert "1 coordination" in result.err and record["entities"] == []
    assert "only for genia" in prepare("litbank", "--coordinations").err


@pytest.fixture
def tiny_craft(tmp_path):
    root = tmp_path / "unpacked/CRAFT"
    files = {name: f"{number}\n" for number, name in enumerate(craft.LISTS.values())}
    annotation = (
        '<annotation><mention id="m"/><span start="0" end="1"/><span start="8" end="13"/>'
        '</annotation><classMention id="m"><mentionClass id="GO:1">x</mentionClass></classMention>'
    )
    for name in craft.list_files(["0", "1", "2"]):
        content = f'<annotations textSource="">{annotation * ("GO_CC" in name)}</annotations>'
        files[name] = "B and T cells" if name.endswith(".txt") else content
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return root


def test_a_mention_of_craft_has_its_ontology_as_its_type(prepare, tiny_craft):
    assert prepare("craft", "--from", tiny_craft.parent).status == 0
    [article] = records("data/craft/test.jsonl")
    assert (article["doc_id"], article["text"], article["entities"]) == ("2", "B and T cells", [])
    [mention] = article["discontinuous"]
    assert (mention["type"], mention["identifier"], mention["text"]) == ("GO_CC", "GO:1", "B cells")


def test_a_part_of_craft_is_refused(prepare, tiny_craft):
    (tiny_craft / "articles/txt/1.txt").unlink()
    assert "such as articles/txt/1.txt" in prepare("craft", "--from", tiny_craft).err
    assert "craft-ids-train.txt" in prepare("craft", "--from", tiny_craft / "articles").err


@pytest.mark.slow
def test_craft_downloads_to_its_official_split(prepare, serve, shared, tmp_path, monkeypatch):
    shutil.unpack_archive(shared / "corpora/craft/craft.tar.xz", tmp_path, filter="data")
    monkeypatch.setattr(craft, "HOST", serve(tmp_path / "CRAFT"))
    assert prepare("craft").status == 0
    splits = [records(f"data/craft/{split}.jsonl") for split in SPLITS]
    assert list(map(len, splits)) == [60, 7, 30]
    gapped = [sum(len(each.get("discontinuous", ())) for each in split) for split in splits]
    assert (gapped, sum(gapped) + sum(mentions("data/craft"))) == ([1110, 154, 682], 95_733)
