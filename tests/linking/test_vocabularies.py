import gzip
import os

import pytest

from nested_structs import InputError
from nested_structs.linking import vocabularies
from nested_structs.linking.index import choose
from nested_structs.linking.vocabularies import load_vocabulary

OBO = r"""format-version: 1.2

[Term]
id: X:1 ! the first
name: mast cell {source="us"}
synonym: "mastocyte" EXACT []
synonym: "the \"fat\" cell" RELATED [X:ref]
synonym: "granulocyte" BROAD []

[Term]
id: X:2
name: old cell
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""
MESH = """<?xml version="1.0"?>
<!DOCTYPE DescriptorRecordSet SYSTEM "absent.dtd">
<DescriptorRecordSet LanguageCode="eng">
<DescriptorRecord DescriptorClass="1">
 <DescriptorUI>D1</DescriptorUI><DescriptorName><String>mast cell</String></DescriptorName>
 <SeeRelatedList><SeeRelatedDescriptor><DescriptorReferredTo><DescriptorUI>D2</DescriptorUI>
  <DescriptorName><String>old cell</String></DescriptorName>
 </DescriptorReferredTo></SeeRelatedDescriptor></SeeRelatedList>
 <ConceptList><Concept PreferredConceptYN="N">
  <TermList><Term><String>mastocyte</String></Term></TermList>
 </Concept></ConceptList>
</DescriptorRecord>
</DescriptorRecordSet>
"""
GENE = "9606\t{}\t{}\t-\t{}\t-\t1\t1p1\ta title\tprotein-coding\t-\t-\tO\t-\t20200101\t-\n"
GENE_INFO = (
    "#tax_id\tGeneID\tSymbol\n"
    + GENE.format(1, "mast cell", "MC1|mastocyte")
    + GENE.format(2, "NEWENTRY", "old cell")
)
TABLE = "Name;Identifier\nmast cell;X:1\nmastocyte;X:1\n"
ENCODINGS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv(vocabularies.CACHE_VARIABLE, str(tmp_path / "cache"))

    def load(*contents, encode=str.encode):
        paths = [tmp_path / f"vocabulary{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(encode(content))
        return load_vocabulary(paths)

    return load


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("content", "identifier"),
    [(OBO, "X:1"), (MESH, "MESH:D1"), (GENE_INFO, "NCBIGene:1"), (TABLE, "X:1")],
    ids=["obo", "mesh", "gene_info", "table"],
)
def test_each_format_gives_its_concepts(load, content, identifier, encoding):
    index = load(content, encode=ENCODINGS[encoding])
    assert choose(index.find("Mastocytes"))[:2] == (identifier, "mast cell")
    assert not any(map(index.find, ["old cell", "granulocyte", "part of", "-"]))


def test_several_files_make_one_vocabulary(load):
    index = load(OBO, "identifier,name\nX:1,labrocyte\nY:1,fat cell\n")
    assert [index.find(name)[0][:2] for name in ("labrocyte", 'the "fat" cell', "fat cell")] == [
        ("X:1", "mast cell"),
        ("X:1", "mast cell"),
        ("Y:1", "fat cell"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs the columns 'identifier' and 'name'"),
        ("id,label\n1,gout\n", "line 1: the table needs the columns"),
        ("identifier,name\n", "holds no concept"),
        ("identifier,name\n1,gout\n,pain\n", "line 3: each row needs an identifier"),
        (f"identifier,name\n{'x' * 201},gout\n", "limit of 200 characters"),
        ("[Term]\nname: gout\n", "line 1: this .Term. has no id"),
        ("[Term]\nid: 1\nname: gout\nsynonym: podagra\n", "line 4: a synonym must stand in quotes"),
        ("<rdf:RDF></rdf:RDF>", "give its .obo file"),
        (MESH[:400], "not well-formed"),
        (GENE_INFO + "9606\t3\n", "line 4: a line of gene_info"),
    ],
    ids=range(10),
)
def test_a_bad_vocabulary_is_refused_with_its_place(load, content, message):
    with pytest.raises(InputError, match=f"vocabulary0.*{message}"):
        load(content)


def test_too_many_names_and_a_pipe_are_refused(load, monkeypatch, tmp_path):
    monkeypatch.setattr(vocabularies, "MAX_NAMES", 1)
    with pytest.raises(InputError, match="limit of 1 names"):
        load(TABLE)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a pipe"):
        load_vocabulary([tmp_path / "pipe"])


def test_a_large_vocabulary_is_indexed_once_until_it_changes(load, monkeypatch, tmp_path):
    monkeypatch.setattr(vocabularies, "_LEAST_CACHED_BYTES", 0)
    built, build = [], vocabularies.build_index
    monkeypatch.setattr(vocabularies, "build_index", lambda *a: built.append(1) or build(*a))
    assert load(TABLE).data == load(TABLE).data
    assert len(built) == 1
    [cached] = (tmp_path / "cache").rglob("*.npz")
    cached.write_bytes(cached.read_bytes()[:100])
    assert load(TABLE).get("X:1")
    assert load(TABLE.replace("X:1", "X:2")).get("X:2")
    assert len(built) == 3


def test_a_cache_that_cannot_be_written_costs_only_time(load, monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(vocabularies, "_LEAST_CACHED_BYTES", 0)
    (tmp_path / "cache").write_text("a file")
    assert load(TABLE).get("X:1")
    assert "The index is not kept" in caplog.text
