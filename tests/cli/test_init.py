import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nested_structs.cli.main import main
from nested_structs.corpora.planning import survey
from nested_structs.formats import read_documents
from nested_structs.training.expansion.overrides import read_config
from tests.processes import DATA, allennlp, evaluate

TEXTS = {
    "cells": "Monocytes express the receptor protein and activate transcription of human genes",
    "novel": "Emma walked to the garden gate with her brother and laughed at their neighbour",
    "german": "Anna ging am Morgen mit ihrem Bruder durch den Garten und lachte",
    "russian": "Анна пошла утром вместе братом через большой старый город",
    "chinese": "北 京 大 学 的 学 生 今 天 去 了 上 海",
    "tibetan": "ལྷ་ས་ནི་བོད་ཀྱི་རྒྱལ་ས་ཡིན།",
}


def corpus(kind, size=10, start=0):
    end = len(TEXTS[kind].split()[0])
    entities = [{"start_char": 0, "end_char": end, "type": "X"}]
    records = [{"text": f"{TEXTS[kind]} {n}", "entities": entities} for n in range(size + start)]
    return "".join(json.dumps(record) + "\n" for record in records[start:])


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Runs it away from the checkout, on the files given. It returns the config."""
    monkeypatch.chdir(tmp_path)

    def run(files, *options, status=0):
        for name, text in files.items():
            (tmp_path / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "corpus" / name).write_text(text, encoding="utf-8")
        assert main(["init", "corpus", "-o", "my project", "--device", "cpu", *options]) == status
        assert (tmp_path / "my project").exists() == (status == 0)
        return status or read_config("my project/config.jsonnet")

    return run


def sizes(*splits):
    return [len(list(read_documents(f"my project/{split}.jsonl"))) for split in splits]


def start_of(config):
    model = config["model"]
    return model.get("archive_file") or model.get("transformer", {}).get("model_name", "nothing")


@pytest.mark.parametrize(
    ("kind", "options", "start"),
    [
        ("cells", [], "builtin:"),
        ("cells", ["--no-download"], "builtin:"),
        ("cells", ["--transformer", "it's/mine"], "it's/mine"),
        ("novel", [], "all-MiniLM"),
        ("novel", ["--device", "gpu"], "bert-base-cased"),
        ("novel", ["--no-download"], "nothing"),
        ("german", [], "multilingual-MiniLM"),
        ("chinese", ["--device", "gpu"], "xlm-roberta"),
        ("tibetan", [], "nothing"),
    ],
)
def test_the_model_suits_the_text_and_the_hardware(kind, options, start, init):
    config = init({"all.jsonl": corpus(kind)}, *options)
    assert start in start_of(config)
    assert config["dataset_reader"]["normalize"] == (kind in ("cells", "novel"))
    assert config["dataset_reader"]["tokenizer"] is None


def test_only_installed_models_are_considered(init, tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "BUILTIN_FOLDER", tmp_path)
    assert "MiniLM" in start_of(init({"all.jsonl": corpus("cells")}))


def test_raw_text_will_be_cut_as_the_given_tokens_are(init):
    rows = "".join(f"X-ray\tB-X\nand\tO\n/\tO\nw{n}\tO\n\n" for n in range(10))
    assert init({"all.conll": rows})["dataset_reader"]["tokenizer"]["inside_words"] == "-"


@pytest.mark.parametrize(("size", "epochs", "batch"), [(20, 40, 2), (1000, 11, 8), (6000, 4, 16)])
def test_more_data_gets_fewer_epochs_and_larger_batches(size, epochs, batch, init):
    config = init({"all.jsonl": corpus("novel", size)})
    assert config["trainer"]["num_epochs"] == epochs
    assert config["data_loader"]["batch_sampler"]["batch_size"] == batch
    assert config["trainer"]["learning_rate_scheduler"]["warmup_share"] == 0.1


def test_the_corpus_own_splits_are_kept_and_their_faults_told(init, capsys):
    files = {"train/a.jsonl": corpus("novel"), "devel/a.jsonl": corpus("novel", 3, start=9)}
    init(files | {"eng.testb": corpus("novel", 4, start=20), "old.jsonl": corpus("novel")})
    assert sizes("train", "dev", "test") == [10, 3, 4]
    told = capsys.readouterr().err
    assert "old.jsonl" in told
    assert "1 labelled record(s) of the corpus's dev split" in told


def test_labelled_text_in_no_split_is_not_passed_over(init, capsys):
    files = {"train.jsonl": corpus("novel"), "README.md": "Our corpus.", "logo.png": "\0\1"}
    init(files | {"more.jsonl": corpus("novel", 3, start=10)}, status=1)
    assert "more.jsonl: has labelled records" in capsys.readouterr().err
    Path("corpus/more.jsonl").unlink()
    init({})
    assert sum(sizes("train", "dev")) == 10


def test_one_document_about_training_among_many_is_no_split(init):
    names = ["strength_training", *"abcde"]
    init({f"{name}.jsonl": corpus("novel", 1, start=n) for n, name in enumerate(names)})
    assert sum(sizes("train", "dev")) == 6


@pytest.mark.parametrize(("device", "is_timed"), [("cpu", True), ("gpu", False)])
def test_the_time_is_given_only_for_a_cpu(device, is_timed, init, capsys):
    init({"all.jsonl": corpus("novel")}, "--device", device)
    for text in (capsys.readouterr().out, Path("my project/config.jsonnet").read_text()):
        assert "steps" in text
        assert ("roughly" in text) == is_timed


ENGLISH_WORDS = "because through between should people"
LATIN = "abcdefghijklmnopqrstuvwxyz"


@pytest.mark.parametrize(
    ("kind", "letters", "words", "fault"),
    [
        ("russian", LATIN, ENGLISH_WORDS, "cannot spell 100%"),
        ("russian", TEXTS["russian"], ENGLISH_WORDS, "letter by letter"),
        ("russian", TEXTS["russian"], TEXTS["russian"], None),
        ("german", LATIN, f"{ENGLISH_WORDS} {TEXTS['german']}", "word pieces are English"),
        ("german", LATIN, f"{ENGLISH_WORDS} {TEXTS['german']} werden cuando depuis", None),
        ("novel", LATIN, f"{ENGLISH_WORDS} {TEXTS['novel']}", None),
    ],
    ids=["unknown", "spelt out", "russian", "english pieces", "multilingual", "english"],
)
def test_a_transformer_for_another_language_draws_a_warning(
    kind, letters, words, fault, init, tiny_transformer, capsys
):
    folder = shutil.copytree(tiny_transformer, Path("encoder"))
    alphabet = sorted(set(letters.lower()) - {" "})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words.lower().split(), *alphabet]
    pieces += [f"##{letter}" for letter in alphabet]
    (folder / "vocab.txt").write_text("\n".join(dict.fromkeys(pieces)), encoding="utf-8")
    init({"all.jsonl": corpus(kind)}, "--transformer", "encoder")
    messages = capsys.readouterr().err
    assert fault in messages if fault else "encoder" not in messages


def brat_in_pieces():
    """Each document has a discontinuous mention with an identifier, and a continuous one."""
    mentions = "T1\tSign 0 4;15 19\tNeck pain\nT2\tSign 9 19\tjoint pain\n"
    link = "N1\tReference T1 MESH:D019547\tNeck Pain\n"
    texts = {f"{n}.txt": f"Neck and joint pain was seen in patient {n}." for n in range(6)}
    return texts | {f"{n}.ann": mentions + link for n in range(6)}


def test_discontinuous_mentions_are_written_in_splits_that_train(init, tmp_path):
    init(brat_in_pieces(), "--no-download")
    given = {document.text: document for document in read_documents("corpus")}
    for split in ("train", "dev"):
        for document in read_documents(f"my project/{split}.jsonl"):
            [span], [original] = document.discontinuous, given.pop(document.text).discontinuous
            assert list(document.character_pieces(span)) == [(0, 4), (15, 19)]
            assert span.attributes == original.attributes != {}
    assert not given
    result = allennlp("train", "my project/config.jsonnet", "-o", '{"epochs": 1}', cwd=tmp_path)
    assert result.status == 0, result.stderr


def test_identifiers_sources_and_a_type_that_is_only_discontinuous_are_kept(init, capsys):
    keys = {"type": "Sign", "identifier": "MESH:D019547", "source": "rules.tsv", "note": 1}
    mention = {"char_pieces": [[0, 4], [15, 19]], **keys}
    records = [
        {"text": f"Neck and joint pain <b> {n}", "entities": [], "discontinuous": [mention]}
        for n in range(10)
    ]
    init({"all.jsonl": "\n".join(map(json.dumps, records))})
    written = json.loads(Path("my project/dev.jsonl").read_text().splitlines()[0])
    assert mention.items() <= written["discontinuous"][0].items()
    capsys.readouterr()
    assert main(["inspect", "my project/train.jsonl", "my project/dev.jsonl", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)["entities"]
    assert [report[key] for key in ("discontinuous", "with_identifier", "identifiers")] == [
        10,
        10,
        1,
    ]
    assert report["by_source"] == {"rules.tsv": 10}


def test_missing_splits_come_from_train(init):
    init({"train.jsonl": corpus("novel", 20), "test.jsonl": corpus("novel", 5, start=20)})
    assert sizes("train", "dev", "test") == [16, 4, 5]


def test_shares_are_of_the_whole(init):
    init({"all.jsonl": corpus("novel", 40)}, "--test-share", "0.25", "--dev-share", "0.1")
    assert sizes("train", "dev", "test") == [26, 4, 10]


def test_a_brat_document_about_a_test_is_no_split(init):
    names = ["train_crash", "test_ban", "other"]
    files = {f"{name}.txt": f"Emma {name}" for name in names}
    init(files | {f"{name}.ann": "T1\tX 0 4\tEmma\n" for name in names})
    assert sizes("train", "dev") == [2, 1]


def test_records_that_are_not_annotated_are_left_out_and_told(init, capsys):
    init({"all.jsonl": corpus("novel") + '{"text": "Not yet."}\n'})
    assert sum(sizes("train", "dev")) == 10
    assert "all.jsonl, line 11" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "options", "phrase"),
    [
        ({"a.jsonl": '{"text": "No labels."}'}, [], "no entity"),
        ({"a.jsonl": corpus("novel", 1)}, [], "too few"),
        ({"a.jsonl": corpus("novel") + "{"}, [], "line 11"),
        (dict.fromkeys(["train", "dev"], corpus("novel")), ["--dev-share", ".1"], "its own dev"),
        ({"a.txt": DATA["depnecti"].read_text()}, ["--transformer", "x"], "for entities"),
    ],
)
def test_a_mistake_is_explained_and_leaves_nothing(files, options, phrase, init, capsys):
    init(files, *options, status=1)
    assert phrase in capsys.readouterr().err


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "config.jsonnet").write_text("mine")
    assert main(["init", str(DATA["lhbn"]), "-o", str(tmp_path)]) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def foreign_compounds():
    words = ["".join(random.Random(n).choices("bdgklmptaiu", k=9)) for n in range(12)]
    return "".join(f"<{word}-{word[::-1]}>NN\n" for word in words)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "start", "score"),
    [
        (corpus("cells"), "builtin:", "f1"),
        (corpus("tibetan"), "nothing", "f1"),
        (DATA["depnecti"].read_text(), "builtin:necti", "lss"),
        (foreign_compounds(), "nothing", "lss"),
    ],
    ids=["entities, fine-tuned", "entities", "compounds, fine-tuned", "compounds"],
)
def test_the_config_trains_away_from_the_checkout(text, start, score, init, tmp_path):
    assert start in start_of(init({"all.txt": text}))
    overrides = json.dumps({"epochs": 12 if start == "nothing" else 5})
    result = allennlp("train", "my project/config.jsonnet", "-o", overrides, cwd=tmp_path)
    assert result.status == 0, result.stderr
    assert evaluate(tmp_path / "runs/config", tmp_path / "my project/train.jsonl")[score] > 0.5


def test_it_loads_no_torch(tmp_path):
    arguments = ["init", str(DATA["lhbn"]), "-o", str(tmp_path)]
    code = f"import sys, nested_structs.cli.main as m; assert not m.main({arguments})"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.slow
def test_a_transformer_other_than_bert_trains(init, tiny_transformer, tmp_path):
    from transformers import AutoTokenizer, DistilBertConfig, DistilBertModel

    tokenizer = AutoTokenizer.from_pretrained(tiny_transformer)
    tokenizer.save_pretrained("distilled")
    sizes = {"dim": 16, "hidden_dim": 16, "n_layers": 1, "n_heads": 2}
    DistilBertModel(DistilBertConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(
        "distilled"
    )
    init({"all.jsonl": corpus("german")}, "--transformer", "distilled")
    result = allennlp("train", "my project/config.jsonnet", "-o", '{"epochs": 1}', cwd=tmp_path)
    assert result.status == 0, result.stderr


def flag(text, **keys):
    return "".join(json.dumps(json.loads(line) | keys) + "\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "unchecked", [{"checked": False}, {"checked": "in May", "nested_structs_checked": False}]
)
def test_records_that_nobody_has_checked_are_left_out(init, capsys, unchecked):
    download = flag(corpus("cells", 6), checked=True) + flag(corpus("novel", 9), **unchecked)
    init({"download.jsonl": download, "earlier.jsonl": corpus("cells", 4, start=6)})
    assert sum(sizes("train", "dev")) == 10
    assert "Emma" not in Path("my project/train.jsonl").read_text()
    printed = capsys.readouterr()
    assert "Left out 9 of the 19 record(s)" in printed.err
    assert printed.out.endswith("nested-structs serve 'my project/run'\n")


def test_a_download_with_nothing_checked_is_refused(init, capsys):
    init({"download.jsonl": flag(corpus("cells"), checked=False)}, status=1)
    assert "no checked record" in capsys.readouterr().err


def test_corrections_fine_tune_the_model_whose_types_they_have(init):
    download = flag(corpus("cells").replace('"X"', '"Gene"'), checked=True)
    config = init({"download.jsonl": download})
    assert (start_of(config), config["trainer"]["validation_metric"]) == ("builtin:biomed", "-loss")


@pytest.mark.parametrize(
    ("kind", "every", "learns"), [("novel", 5, True), ("cells", 5, True), ("novel", 100, False)]
)
def test_discontinuous_mentions_are_learnt_if_there_are_enough(init, kind, every, learns, capsys):
    records = list(map(json.loads, corpus(kind, 100).splitlines()))
    for record in records[::every]:
        end = len(record["text"])
        last = record["text"].rindex(" ") + 1
        record["discontinuous"] = [{"char_pieces": [[0, 4], [last, end]], "type": "X"}]
    train = "".join(json.dumps(record) + "\n" for record in records)
    dev, test = corpus(kind, 5, 100), corpus(kind, 5, 105)
    config = init({"train.jsonl": train, "dev.jsonl": dev, "test.jsonl": test})
    assert config["model"].get("discontinuous", False) == learns
    assert ("unmarked_inside" in config["model"]) == (kind == "cells")
    assert ("too few to learn" in " ".join(capsys.readouterr().out.split())) != learns
