import json

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params

from nested_structs import InputError, load
from nested_structs.archives import load_archive
from nested_structs.cli.main import main
from nested_structs.formats import read_documents, write_documents
from nested_structs.morphology.reader import MorphologyReader
from nested_structs.structures.grammar import describe


@pytest.fixture(scope="module")
def run(allennlp_command, train_once):
    config = "fixtures/morphology/experiment.jsonnet"
    return train_once("morphology", lambda run: allennlp_command("train", config, "-s", run))


@pytest.fixture(scope="module")
def analyser(run):
    return load(run)


def in_words(result):
    return [f"{analysis.lemma}: {describe(analysis)}" for analysis in result.analyses]


def test_the_context_decides(analyser):
    assert in_words(analyser("phalam madhuram asti | bālaḥ phalam khādati")) == [
        "phala: nom. sg. n.",
        "madhura: nom. sg. n.",
        "as: 3rd sg. pres. ind.",
        "bāla: nom. sg. m.",
        "phala: acc. sg. n.",
        "khād: 3rd sg. pres. ind.",
    ]


def test_a_new_word_is_guessed_and_answered_in_its_script(analyser):
    [member, guess] = analyser("राज-सिंहस्य").analyses
    assert (member.lemma, member.feats, member.guessed) == ("राजन्", "Case=Cpd", False)
    assert (guess.lemma, describe(guess)) == ("सिंह", "gen. sg. m. (?)")


def test_the_alternatives_come_in_order_and_share_the_probability(analyser):
    [best] = analyser({"text": "vanam", "script": "iast", "k_best": 20}).to_json()["analyses"]
    scores = [each["score"] for each in best["k_best"]]
    assert best.pop("k_best")[0] == best
    assert len(scores) > 1 and scores == sorted(scores, reverse=True)
    assert sum(scores) == pytest.approx(1, abs=0.01)


def test_every_token_has_an_analysis_whatever_the_batch(analyser):
    texts = ["", "॥ १ ॥", "gajaḥ " * 600, {"tokens": ["rāmaḥ", "12", "!"]}, "sītā vanam paśyati"]
    results = list(analyser(texts))
    assert [len(each.analyses) for each in results] == [0, 0, 600, 3, 3]
    assert [each.upos for each in results[3].analyses] == ["NOUN", "NUM", "PUNCT"]
    alone, batched = (x.analyses[1].score for x in (analyser(texts[-1]), results[-1]))
    assert alone == pytest.approx(batched, abs=1e-3)


def read_words(path):
    return [each["sentences"].sentence for each in MorphologyReader().read(path)]


def test_a_treebank_teaches_the_same(fixtures, tmp_path):
    source = fixtures / "morphology/train.jsonl"
    documents = list(read_documents(source, task="morphology"))
    for document in documents:
        document.segmented = document.text = document.offsets = None
    write_documents(documents, tmp_path / "train.conllu", "conllu")
    assert read_words(tmp_path / "train.conllu") == read_words(source)


def test_held_out_lines_are_not_read(tmp_path):
    def make_record(text, **keys):
        analyses = [{"lemma": word} for word in text.split()]
        return json.dumps({"segmented": text, "script": "iast", "analyses": analyses, **keys})

    lines = [make_record("ha ca tu vā hi"), make_record("ca", work="Agnipurāṇa"), make_record("tu")]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    (tmp_path / "dev.txt").write_text("<rAma-putraH>T6 ha ca tu vA hi\n")
    paths = {"analysed": str(tmp_path / "a.jsonl"), "held_out": [str(tmp_path / "dev.txt")]}
    assert [each.words for each in read_words(paths)] == [[("tu", False)]]


def test_a_record_without_analyses_cannot_be_learnt(fixtures):
    with pytest.raises(InputError, match='line 1: this record has no "analyses"'):
        read_words(fixtures / "sandhi/dev.jsonl")


@pytest.mark.slow
def test_fine_tuning_adds_to_the_lexicon(run, tmp_path):
    new = {"segmented": "bhoḥ", "analyses": [{"lemma": "bhos", "upos": "INTJ"}]}
    (tmp_path / "new.jsonl").write_text(json.dumps(new))
    config = {
        "model": {"type": "from_archive", "archive_file": str(run)},
        "train_data_path": str(tmp_path / "new.jsonl"),
        "data_loader": {"batch_size": 1},
        "trainer": {"num_epochs": 1, "optimizer": "adam", "callbacks": ["count_forms"]},
    }
    train_model(Params(config), tmp_path / "run")
    assert in_words(load(tmp_path / "run")("bhoḥ rāmaḥ")) == ["bhos: interj.", "rāma: nom. sg. m."]
    assert load_archive(tmp_path / "run").model.lexicon.find_lemma("Bos", "INTJ").uses[-1] == 1


def test_lemmas_are_scored_over_other_cuts_and_scripts(tmp_path, capsys):
    def write(name, segmented, *lemmas_and_feats):
        analyses = [{"lemma": lemma, "feats": feats} for lemma, feats in lemmas_and_feats]
        record = {"text": "x", "segmented": segmented, "analyses": analyses}
        (tmp_path / name).write_text(json.dumps(record))
        return str(tmp_path / name)

    gold = write("a", "rāja-putraḥ ca", ("rājan", ""), ("putra", "A=1|B=2"), ("ca", ""))
    found = write("b", "राजपुत्रः च", ("राजपुत्र", "B=2|A=1"), ("च", "A=1"))
    assert main(["score", gold, found, "--json", "--samples=0"]) == 0
    assert json.loads(capsys.readouterr().out)["morphology"] == {"lemma_f1": 0.4, "analysis_f1": 0}
