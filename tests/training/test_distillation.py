import json
import logging
import shutil

import pytest
import torch
from allennlp.common import Params
from allennlp.data import DataLoader, DatasetReader, Vocabulary

import nested_structs
from nested_structs.archives import load_archive
from nested_structs.entities.predictor import EntityPredictor
from nested_structs.errors import InputError
from nested_structs.training.expansion import teacher
from nested_structs.training.expansion.distillation import LABELLED, expand_distillation
from nested_structs.training.expansion.inputs import check_inputs
from nested_structs.training.expansion.overrides import read_config
from nested_structs.training.trainer import RobustTrainer
from tests import processes
from tests.processes import DATA, ROOT

ENTITIES, COMPOUNDS = (str(ROOT / f"fixtures/archives/{name}.tar.gz") for name in processes.MODELS)
TEXTS = ["STAT3 binds the IL-2 gene.", "Jurkat cells make IL-2 mRNA.", "T cells make STAT3."]


class Crash(Exception):
    pass


def written(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return str(path)


def labelled(folder):
    return list(map(json.loads, (folder / LABELLED).read_text(encoding="utf-8").splitlines()))


@pytest.fixture
def loader(tmp_path, monkeypatch, caplog):
    """The loader of a fixture experiment's student, in batches of one."""
    monkeypatch.chdir(ROOT)
    caplog.set_level(logging.INFO, "nested_structs")

    def build(model, texts, changes=None, **settings):
        settings["unlabelled"] = written(tmp_path / "unlabelled.txt", texts)
        config = read_config(f"fixtures/{model}/experiment.jsonnet", json.dumps(changes or {}))
        config |= {"distillation": settings, "data_loader": {"batch_size": 1}}
        params = Params(expand_distillation(config))
        reader = DatasetReader.from_params(params["dataset_reader"], serialization_dir=tmp_path)
        path = config["train_data_path"]
        return DataLoader.from_params(params["data_loader"], reader=reader, data_path=path)

    return build


def test_a_student_learns_what_only_its_teacher_says(allennlp_command, tmp_path):
    gold = {"text": "NF1 rose", "entities": [{"start_char": 0, "end_char": 3, "type": "protein"}]}
    data, run = written(tmp_path / "gold.jsonl", [json.dumps(gold)] * 3), tmp_path / "run"
    text = "Jurkat cells make IL-2 mRNA"
    changes = {
        "train_data_path": data,
        "validation_data_path": None,
        "dataset_reader.tokenizer": None,
        "trainer.num_epochs": 8,
        "distillation": {
            "teacher": shutil.copy(ENTITIES, tmp_path),
            "unlabelled": written(tmp_path / "text.txt", [text]),
            "share": 0.8,
        },
    }
    allennlp_command(*processes.train_arguments("lhbn", run, changes))
    (tmp_path / "lhbn.tar.gz").unlink()
    taught, learnt = (nested_structs.load(model)(text) for model in (ENTITIES, run))
    assert "IL-2" in taught.tokens and "IL-2" not in learnt.tokens
    mentions = [{(span.text, span.type) for span in each.spans} for each in (taught, learnt)]
    assert mentions[0] == mentions[1] != set()
    config = load_archive(run).config
    assert config["distillation"]["share"] == 0.8 and config["data_loader"]["batch_size"] == 3


def test_a_recovered_student_needs_no_teacher_and_ends_alike(
    allennlp_command, monkeypatch, tmp_path
):
    source = shutil.copy(ENTITIES, tmp_path)
    settings = {"teacher": source, "unlabelled": written(tmp_path / "text.txt", TEXTS)}
    changes = {"trainer.num_epochs": 2, "distillation": settings, "data_loader.batch_size": 2}
    unbroken, broken = (processes.train_arguments("lhbn", tmp_path / n, changes) for n in "ab")
    allennlp_command(*unbroken)
    train_epoch = RobustTrainer._train_epoch

    def crash(trainer, epoch):
        if epoch:
            raise Crash
        return train_epoch(trainer, epoch)

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(RobustTrainer, "_train_epoch", crash)
        allennlp_command(*broken)
    (tmp_path / "lhbn.tar.gz").unlink()
    allennlp_command(*broken, "--recover")
    first, second = (torch.load(tmp_path / n / "model_state_e2_b0.th") for n in "ab")
    assert all(torch.equal(first[name], second[name]) for name in first)
    assert "f1" in processes.evaluate(tmp_path / "b", DATA["lhbn"])
    allennlp_command(*broken, "--force", "--dry-run", "-o", "{}")
    assert not (tmp_path / "b" / LABELLED).exists()


def test_broken_labelling_goes_on_where_it_stopped(loader, monkeypatch, tmp_path):
    annotate, seen = EntityPredictor.annotate, []

    def crash_once(predictor, documents):
        seen.extend(document.text for document in documents)
        if len(seen) == 2:
            raise Crash
        return annotate(predictor, documents)

    monkeypatch.setattr(teacher, "_WORDS_IN_A_PART", 1)
    monkeypatch.setattr(EntityPredictor, "annotate", crash_once)
    with pytest.raises(Crash):
        loader("lhbn", TEXTS, teacher=ENTITIES)
    loader("lhbn", TEXTS, teacher=ENTITIES)
    assert seen == [TEXTS[0], TEXTS[1], TEXTS[1], TEXTS[2]]
    assert [record["text"] for record in labelled(tmp_path)] == TEXTS
    assert not (tmp_path / "distilled").exists()


@pytest.mark.parametrize(("share", "taught"), [(0.2, 3), (0.5, 12), (0.75, 36)])
def test_an_epoch_has_all_the_gold_and_the_teachers_share(share, taught, loader):
    batches = loader("lhbn", TEXTS, teacher=ENTITIES, share=share)
    batches.index_with(Vocabulary.from_instances(batches.iter_instances()))
    sources = [batch["gold"][0].place.record for batch in batches]
    teachers = [number for path, number in sources if path.endswith(LABELLED)]
    assert len(batches) == len(sources) == 12 + taught
    assert teachers == [0, 1, 2] * (taught // 3)
    assert not sources[-1][0].endswith(LABELLED)


def test_dev_and_test_are_kept_out_however_they_are_printed(loader, tmp_path, caplog):
    dev = {
        "tokens": ["The", "TNF", "-", "alpha", "promoter", "was", "active", "in", "cells", "."],
        "entities": [],
    }
    test = {"text": "Methods. Nuclear extracts were made from blood. It worked.", "entities": []}
    written(tmp_path / "test.jsonl", [json.dumps(test)])
    changes = {"validation_data_path": written(tmp_path / "dev.jsonl", [json.dumps(dev)])}
    texts = [
        "A title. THE TNF-Α PROMOTER WAS ACTIVE IN CELLS. More follows.",
        "Nuclear extracts were made from blood",
        "Far away.",
        "Methods. T cells make STAT3.",
        "METHODS.  T CELLS MAKE STAT3",
        "",
    ]
    more = written(tmp_path / "more.txt", ["far away"])
    loader("lhbn", texts, changes, teacher=ENTITIES, held_out=more)
    assert [record["text"] for record in labelled(tmp_path)] == [texts[3]]
    assert "3 held out, 1 repeated, 1 with nothing to label" in caplog.text


def test_a_teacher_says_nothing_of_a_type_that_it_lacks(loader, tmp_path, caplog):
    spans = [{"start": 0, "end": 1, "type": "drug"}, {"start": 1, "end": 2, "type": "DNA"}]
    gold = written(tmp_path / "gold.jsonl", [json.dumps({"tokens": ["a", "b"], "entities": spans})])
    loader("lhbn", TEXTS, {"train_data_path": gold}, teacher=ENTITIES)
    assert "DNA" in labelled(tmp_path)[0]["complete_for"]
    assert "Only the gold data has the types drug." in caplog.text


def test_a_parser_is_taught_in_any_script_and_with_its_own_labels(loader, tmp_path, caplog):
    texts = ["राज-पुत्र-गृहम् वने अस्ति ।", "देव-गृहम् पश्य", "saH paWati"]
    batches = loader("depnecti", texts, {"labels": "coarse"}, teacher=COMPOUNDS)
    assert "1 held out, 1 with nothing to label" in caplog.text
    *_, last = (instance["sentences"].metadata for instance in batches.iter_instances())
    assert last.tokens == ["deva", "gfham", "paSya"]
    assert [span.type for span in last.compounds[0].spans] == ["Tatpurusha"]


def test_a_segmenter_is_taught_line_by_line(loader, sandhi_run, tmp_path, caplog):
    dev = json.loads((ROOT / "fixtures/sandhi/dev.jsonl").read_text("utf-8").splitlines()[0])
    texts = [dev["text"] + " ||", "सीतापि गच्छति । रामश्च वनं पश्यति ॥ १ ॥", "12"]
    batches = loader("sandhi", texts, teacher=str(sandhi_run))
    assert "1 held out, 1 with nothing to label" in caplog.text
    lines = ["sItApi gacCati", "rAmaSca vanaM paSyati"]
    expected = [(line, nested_structs.load(sandhi_run)(line).segmented) for line in lines]
    assert [(each["text"], each["segmented"]) for each in labelled(tmp_path)] == expected
    *_, last = (instance["lines"].line for instance in batches.iter_instances())
    assert last.gold and last.text.endswith("paSyati")


@pytest.mark.parametrize(
    ("texts", "settings", "cause"),
    [
        (TEXTS, {"teacher": COMPOUNDS}, "a model of the student's task, entities"),
        (TEXTS, {"teacher": "builtin:biomed"}, "none of the student's types"),
        (TEXTS, {"teacher": ENTITIES, "share": 1}, "between 0 and 1"),
        ([" "], {"teacher": ENTITIES}, "none of the unlabelled text is left"),
    ],
    ids=["task", "types", "share", "no text"],
)
def test_what_cannot_teach_is_refused(texts, settings, cause, loader):
    with pytest.raises(InputError, match=cause):
        loader("lhbn", texts, **settings)


def test_missing_inputs_are_listed_before_training(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = read_config(str(ROOT / "training_config/lhbn_genia_student.jsonnet"))
    with pytest.raises(InputError, match=r"(?s)no runs/ensemble_genia.*prepare biomed"):
        check_inputs(config, "student")
