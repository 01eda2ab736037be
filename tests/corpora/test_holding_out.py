from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.corpora.planning.holding_out import hold_out, make_folds
from nested_structs.errors import InputError
from nested_structs.structures import Document, Span


def record(text, label="A", doc_id=None):
    return Document(text.split(), entities=[Span(0, 1, label)] if label else [], doc_id=doc_id)


def texts(documents):
    return {"".join(document.tokens).lower() for document in documents}


def ids(documents):
    return {document.doc_id for document in documents} - {None}


def types(documents):
    return {span.type for document in documents for span in document.entities}


ROWS = st.tuples(st.integers(0, 60), st.sampled_from("AAAB"), st.none() | st.integers(0, 15))


@given(st.lists(ROWS, max_size=40), st.integers(0, 9))
def test_no_text_or_document_is_on_both_sides_and_only_repeats_are_lost(rows, seed):
    documents = [record(f"{'wW'[row % 2]}{n} x", t, d) for row, (n, t, d) in enumerate(rows)]
    documents += [record(f"own{n} x", doc_id=f"own{n}") for n in range(4)]
    kept, held = hold_out(documents, 0.2, seed)
    assert kept
    assert held
    assert not texts(kept) & texts(held)
    assert not ids(kept) & ids(held)
    assert texts(kept + held) == texts(documents)


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_type_reaches_both_sides_and_a_lone_one_is_kept_for_training(seed):
    labels = ["A"] * 95 + ["rare", "rare", "scarce", "scarce", "lone"]
    kept, held = hold_out([record(f"w{n} x", t) for n, t in enumerate(labels)], 0.1, seed)
    assert len(held) == 10
    assert types(held) == {"A", "rare", "scarce"}
    assert types(kept) == set(labels)


def test_the_seed_decides():
    documents = [record(f"w{n} x") for n in range(50)]
    first, again, other = (hold_out(documents, 0.2, seed) for seed in (0, 0, 1))
    assert first == again != other


def test_a_heading_in_every_document_is_left_out_of_dev_and_said_to_be(caplog):
    documents = [
        record(text, label, str(n))
        for n in range(10)
        for text, label in (("Methods", None), (f"w{n} x y z", "A"))
    ]
    kept, held = hold_out(documents, 0.2, 0)
    assert set(Counter(document.doc_id for document in kept).values()) == {2}
    assert len(held) == len(ids(held) - ids(kept)) == 2
    assert "Left out 2" in caplog.text


def test_one_document_is_split_by_its_records_with_a_warning(caplog):
    kept, held = hold_out([record(f"w{n} x", doc_id="book") for n in range(10)], 0.2, 0)
    assert (len(kept), len(held)) == (8, 2)
    assert "same document" in caplog.text


def test_one_text_cannot_be_split():
    with pytest.raises(InputError, match="too few"):
        hold_out([record("a b"), record("A B")], 0.2, 0)


@given(st.lists(ROWS, max_size=40), st.integers(2, 4), st.integers(0, 9))
def test_each_record_is_in_one_fold_which_shares_nothing_with_the_rest(rows, count, seed):
    documents = [record(f"{'wW'[row % 2]}{n} x", t, d) for row, (n, t, d) in enumerate(rows)]
    documents += [record(f"own{n} x", doc_id=f"own{n}") for n in range(4)]
    folds = make_folds(documents, count, seed)
    assert sorted(id(each) for _, held in folds for each in held) == sorted(map(id, documents))
    for rest, held in folds:
        assert held
        assert not texts(rest) & texts(held)
        assert not ids(rest) & ids(held)
        assert texts(rest + held) == texts(documents)


def test_a_heading_in_every_document_does_not_stop_even_folds():
    documents = [record(text, doc_id=str(n)) for n in range(9) for text in ("Methods", f"w{n}")]
    first, second = (make_folds(documents, 3, seed) for seed in (1, 2))
    assert [len(held) for _, held in first] == [6, 6, 6]
    assert first == make_folds(documents, 3, 1) != second
