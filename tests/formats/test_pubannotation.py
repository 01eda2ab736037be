import json

import pytest

from nested_structs.formats import read_records

TEXT = "α B and T cells"


def denotation(name, begin, end, label):
    return {"id": name, "span": {"begin": begin, "end": end}, "obj": label}


@pytest.fixture
def read(tmp_path):
    def read(**keys):
        record = {"sourcedb": "PubMed", "sourceid": "12", "text": TEXT, **keys}
        (tmp_path / "in.json").write_text(json.dumps(record, indent=1))
        (outcome,) = read_records(tmp_path / "in.json")
        return outcome

    return read


def test_denotations_are_mentions_with_their_attributes(read):
    relations = [{"id": "R1", "subj": "T1", "pred": "within", "obj": "T2"}]
    document = read(
        denotations=[denotation("T1", 8, 15, "Cell"), denotation("T2", 2, 15, "Cells")],
        attributes=[{"id": "A1", "subj": "T1", "pred": "identifier", "obj": "CL:84"}],
        relations=relations,
    )
    found = [(document.mention_text(s), s.type, s.identifier) for s in document.entities]
    assert found == [("T cells", "Cell", "CL:84"), ("B and T cells", "Cells", None)]
    assert (document.doc_id, document.extra["relations"]) == ("12", relations)
    assert [notice.kind for notice in document.notices] == ["ignored"]


def test_a_mention_in_pieces_is_a_list_or_a_chain(read):
    spans = [{"begin": 2, "end": 3}, {"begin": 10, "end": 15}]
    listed = read(denotations=[{"span": spans, "obj": "Cell"}])
    chained = read(
        denotations=[denotation("T1", 2, 3, "_FRAGMENT"), denotation("T2", 10, 15, "Cell")],
        relations=[{"subj": "T2", "pred": "_lexicallyChainedTo", "obj": "T1"}],
    )
    for document in (listed, chained):
        assert [document.mention_text(span) for span in document.mentions] == ["B cells"]


def test_each_track_is_a_source(read):
    tracks = [{"project": name, "denotations": [denotation("T1", 2, 3, "X")]} for name in "ab"]
    assert [span.source for span in read(tracks=tracks).entities] == ["a", "b"]


def test_no_denotation_means_no_mention(read):
    assert read(denotations=[]).entities == []


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"denotations": [denotation("T1", 2, 99, "X")]}, "outside the record"),
        ({"denotations": [{"span": 3, "obj": "X"}]}, '"begin"'),
        ({"denotations": [denotation("T1", 2, 3, "_FRAGMENT")]}, "chained to no mention"),
        ({"denotations": [], "relations": [{"pred": "_lexicallyChainedTo"}]}, "no denotation's"),
    ],
)
def test_a_fault_is_named(read, keys, cause):
    error = read(**keys)
    assert cause in error.message and error.location.line == 1
