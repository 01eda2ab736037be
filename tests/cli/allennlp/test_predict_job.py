import argparse
import shutil
import tarfile

import pytest

from nested_structs.cli.allennlp.predict import Predict
from nested_structs.cli.allennlp.predict_job import describe_job


@pytest.fixture
def job(fixtures, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(fixtures / "archives/lhbn.tar.gz", "model")
    (tmp_path / "in").mkdir()
    for name in ("a.txt", "a.ann"):
        (tmp_path / "in" / name).write_text("")
    parser = Predict().add_subparser(argparse.ArgumentParser().add_subparsers())
    parser.add_argument("--of-the-future", action="store_true")

    def job(*options, model="model", source="in"):
        return describe_job(parser.parse_args([str(model), source, *options]), source)

    return job


def changed(one, other):
    return [name for name in one if one[name] != other[name]]


@pytest.mark.parametrize(
    "options",
    ["--int8", "--batch-size 2", "--overrides {}", "--text-field a", "--of-the-future"],
)
def test_an_option_counts_under_its_own_name(job, options):
    cpu = ("--cuda-device", "-1")
    assert changed(job(*cpu), job(*cpu, *options.split())) == options.split()[:1]


def test_options_that_change_no_output_do_not_count(job):
    assert job() == job("--workers", "3", "--resume", "--silent", "--trust-archive")


def test_a_model_counts_by_its_content(job, fixtures):
    before = job()
    assert job(model=fixtures / "archives/lhbn.tar.gz") == before
    assert changed(before, job("--weights-file", "in/a.txt")) == ["the model"]
    shutil.copy(fixtures / "archives/depnecti.tar.gz", "model")
    assert changed(before, job()) == ["the model"]
    assert changed(job(model="builtin:sandhi"), job(model="builtin:sanskrit")) == ["the model"]


def test_a_later_model_counts_by_its_name_and_its_content(job, fixtures):
    shutil.copy("model", "later")
    before = job("--then", "later")
    assert changed(job(), before) == ["--then", "the model"]
    assert changed(before, job("--then", "model")) == ["--then"]
    assert changed(before, job("--then", "later", model="later")) == ["the first model's name"]
    shutil.copy(fixtures / "archives/depnecti.tar.gz", "later")
    assert changed(before, job("--then", "later")) == ["the model"]


def test_a_model_folder_counts_without_the_other_files_in_it(job, tmp_path):
    with tarfile.open("model") as archive:
        archive.extractall("folder")
    before = job(model="folder")
    (tmp_path / "folder/notes.txt").write_text("new")
    assert job(model="folder") == before
    (tmp_path / "folder/vocabulary/new.txt").write_text("new")
    assert changed(before, job(model="folder")) == ["the model"]


@pytest.mark.parametrize("source", ["in", "in/a.ann", "in/*.ann"])
def test_an_input_counts_with_all_of_its_files(job, tmp_path, source):
    before = job(source=source)
    (tmp_path / "in/a.txt").touch()
    assert job(source=source) == before
    (tmp_path / "in/a.txt").write_text("new")
    assert changed(before, job(source=source)) == ["the input"]


@pytest.mark.parametrize(
    ("option", "name"), [("--rules=own", "the rules"), ("--vocabulary=Gene=own", "the vocabulary")]
)
def test_rules_and_vocabularies_count_by_their_content(job, tmp_path, option, name):
    (tmp_path / "own").write_text("one")
    before = job(option)
    assert name not in job()
    (tmp_path / "own").write_text("two")
    assert changed(before, job(option)) == [name]
