import json

import pytest
from allennlp.common.checks import ConfigurationError
from allennlp.data.token_indexers import SingleIdTokenIndexer

from nested_structs.entities.reader import EntityReader
from nested_structs.entities.tokenizer import PunctuationTokenizer
from nested_structs.errors import InputError
from nested_structs.formats import read_documents
from nested_structs.structures import Discontinuous, Span
from nested_structs.structures.records import from_record, to_record


@pytest.fixture
def read(tmp_path):
    def read(records, **arguments):
        path = tmp_path / "data.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return list(EntityReader({"words": SingleIdTokenIndexer()}, **arguments).read(path))

    return read


def texts(field):
    return "".join(token.text for token in field)


def test_context_comes_from_the_same_document_alone(read):
    rows = [("ab", "x"), ("c", "x"), ("def", "x"), ("g", "y"), ("h", None), ("i", None)]
    records = [{"tokens": list(words), "doc_id": name, "entities": []} for words, name in rows]
    instances = read(records, transformer_indexer=SingleIdTokenIndexer(), context_words=2)
    assert [texts(i["words"]) for i in instances] == ["ab", "c", "def", "g", "h", "i"]
    assert [texts(i["pieces"]) for i in instances] == ["abcd", "abcde", "bcdef", "g", "h", "i"]
    assert [int(i["context_length"].tensor) for i in instances] == [0, 2, 2, 0, 0, 0]


@pytest.mark.parametrize(
    ("context_words", "pieces", "before"),
    [
        (0, ["abc", "abc", "defg", "hi", "hi", "j"], [0, 2, 0, 0, 1, 0]),
        (1, ["abcd", "abcd", "cdefgh", "ghi", "ghi", "j"], [0, 2, 1, 1, 2, 0]),
    ],
)
def test_a_passage_holds_whole_sentences_of_one_document(read, context_words, pieces, before):
    rows = [("ab", "x"), ("c", "x"), ("defg", "x"), ("h", "x"), ("i", "x"), ("j", "y")]
    records = [{"tokens": list(words), "doc_id": name, "entities": []} for words, name in rows]
    settings = {"context_words": context_words, "passage_words": 3}
    instances = read(records, transformer_indexer=SingleIdTokenIndexer(), **settings)
    assert [texts(i["words"]) for i in instances] == [words for words, _ in rows]
    assert [texts(i["pieces"]) for i in instances] == pieces
    assert [int(i["context_length"].tensor) for i in instances] == before


@pytest.mark.parametrize("setting", ["context_words", "passage_words"])
def test_context_needs_a_transformer_and_a_size(read, setting):
    with pytest.raises(ConfigurationError, match=f"`{setting}` needs a `transformer_indexer`"):
        read([], **{setting: 3})
    with pytest.raises(ConfigurationError, match=f"`{setting}` must be at least 0, but is -1"):
        read([], transformer_indexer=SingleIdTokenIndexer(), **{setting: -1})


def test_a_text_is_read_as_sentences_with_their_own_entities(read):
    entity = {"start_char": 13, "end_char": 17, "type": "protein"}
    first, second = read([{"text": "It rose. The IL-2-mediated rise.", "entities": [entity]}])
    assert first["gold"].metadata.spans == []
    assert second["gold"].metadata.spans == [Span(1, 4, "protein")]


def test_empty_records_are_skipped_and_counted(read, caplog):
    assert len(read([{"tokens": []}, {"tokens": ["a"], "entities": []}, {"text": ""}])) == 1
    assert "skipped 2 of 3 records" in caplog.text


def test_unlabelled_records_and_missing_pos_name_their_line(read):
    good = {"tokens": ["a"], "pos": ["DT"], "entities": []}
    with pytest.raises(InputError, match=r'line 2: this record has no "entities"'):
        read([good, {"tokens": ["a"]}])
    with pytest.raises(InputError, match=r"line 2: the model uses parts of speech"):
        read([good, {"tokens": ["a"], "entities": []}], use_pos=True)


def test_the_configured_tagger_fills_in_missing_pos(read, tmp_path):
    import spacy

    tagger = spacy.blank("en")
    tagger.add_pipe("attribute_ruler").add([[{}]], {"TAG": "NN"})
    tagger.to_disk(tmp_path / "tagger")
    records = [{"tokens": ["a"], "pos": ["DT"], "entities": []}, {"tokens": ["b"], "entities": []}]
    instances = read(records, use_pos=True, pos_model=str(tmp_path / "tagger"))
    assert [instance["words"][0].tag_ for instance in instances] == ["DT", "NN"]


def test_marks_stay_inside_words_only_between_letters_and_digits():
    tokens = PunctuationTokenizer("-").tokenize("-IL-2-mediated a/b x- -y")
    assert [t.text for t in tokens] == ["-", "IL-2-mediated", "a", "/", "b", "x", "-", "-", "y"]


def test_a_section_starts_a_sentence_though_only_a_space_comes_before_it(tmp_path):
    (tmp_path / "in").write_text("7|t|On p53\n7|a|It rose. It fell.\n")
    (document,) = read_documents(tmp_path / "in")
    reader = EntityReader({"words": SingleIdTokenIndexer()})
    assert reader.prepare(document).sentences == [(0, 2), (2, 5), (5, 8)]


def test_normal_forms_leave_the_text_alone_and_survive_a_record():
    text = (
        "<italic>Fos</italic> a TNF\u2011α<sup>+</sup> p21<sup>Cip1</sup> cell. WE SAW CD4 CELLS."
    )
    reader = EntityReader({"words": SingleIdTokenIndexer()}, normalize=True)
    prepared = reader.prepare(from_record({"text": text}))
    read = [" ".join(sentence.window.words) for sentence in reader.sentences([prepared])]
    assert read == ["Fos a TNF - alpha + p21Cip1 cell .", "We saw CD4 cells ."]
    assert (prepared.text, prepared.surface(2, 5)) == (text, "TNF\u2011α")
    prepared.entities = [Span(1, 2, "A")]
    assert from_record(to_record(prepared)) == prepared


def test_given_tokens_are_split_only_with_retokenize(read):
    tokens = ["-LRB-", "IL-2", "-RRB-", "rose.", "It", "fell"]
    record = {"tokens": tokens, "pos": list("abcdef"), "entities": [span_record(1, 2)]}
    [whole] = read([record])
    assert [token.text for token in whole["words"]] == tokens
    first, second = read([record], retokenize=True, use_pos=True)
    assert [token.text for token in first["words"]] == ["(", "IL", "-", "2", ")", "rose", "."]
    assert "".join(token.tag_ for token in first["words"]) == "abbbcdd"
    assert (first["gold"].metadata.spans, texts(second["words"])) == ([Span(1, 4, "A")], "Itfell")


def test_a_mention_at_a_seam_is_gold_in_both_windows_and_scored_in_one(read):
    record = {"tokens": list("abcdefghijkl"), "entities": [span_record(5, 7)]}
    first, second = read([record], max_words=8)
    assert (texts(first["words"]), texts(second["words"])) == ("abcdefgh", "efghijkl")
    golds = first["gold"].metadata, second["gold"].metadata
    assert [gold.spans for gold in golds] == [[Span(5, 7, "A")], [Span(1, 3, "A")]]
    assert [gold.to_comparable([])[1] for gold in golds] == [[Span(5, 7, "A")], []]


def test_a_citation_mark_is_a_token_that_the_model_does_not_read():
    reader = EntityReader({"words": SingleIdTokenIndexer()}, normalize=True)
    prepared = reader.prepare(from_record({"text": "Take aspirin¹² daily.³,⁴ It helps."}))
    assert " ".join(prepared.tokens) == "Take aspirin ¹² daily . ³,⁴ It helps ."
    assert prepared.sentences == [(0, 6), (6, 9)]
    first, _ = reader.sentences([prepared])
    assert texts(first.instance["words"]) == "Takeaspirindaily."
    assert first.window.to_tokens(2, 3) == (3, 4)


@pytest.mark.parametrize("end", [8, 12])
def test_gold_may_hold_the_tags_at_its_edges_or_not(read, end):
    entity = {"start_char": 0, "end_char": end, "type": "A"}
    [instance] = read([{"text": "TNF-<i>α</i> rose", "entities": [entity]}], normalize=True)
    assert instance["gold"].metadata.spans == [Span(0, 3, "A")]


def span_record(start, end):
    return {"start": start, "end": end, "type": "A"}


def test_a_discontinuous_mention_is_gold_in_its_sentences_words(read):
    def gapped(*pieces):
        return {"char_pieces": pieces, "type": "A"}

    mentions = [gapped([9, 14], [25, 28]), gapped([0, 2], [25, 28]), gapped([9, 12], [25, 28])]
    record = {"text": "It rose. White and brown fat.", "entities": [], "discontinuous": mentions}
    golds = [instance["gold"].metadata for instance in read([record])]
    assert [gold.discontinuous for gold in golds] == [[], [Discontinuous(((0, 1), (3, 4)), "A")]]
    assert golds[1].to_comparable([])[1] == [Discontinuous(((3, 4), (6, 7)), "A")]
    assert sum(len(gold.unreachable) for gold in golds) == 2


def test_names_that_run_together_can_be_split():
    words = PunctuationTokenizer(camel_case=True).tokenize("Isl1Cre TauEWS-Pea3 BRescue DNAs The")
    assert " ".join(map(str, words)) == "Isl1 Cre Tau EWS - Pea3 B Rescue DNAs The"
