import shutil

import pytest

from nested_structs.errors import InputError
from nested_structs.training.run_folder import claim_folder
from tests.processes import DATA, assert_explained, train

ONE_EPOCH = {"trainer.num_epochs": 1}


@pytest.fixture
def run(tiny_run, tmp_path):
    return shutil.copytree(tiny_run("lhbn"), tmp_path / "run")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_kept(folder, phrase, inputs=None):
    before = contents(folder)
    with pytest.raises(InputError, match=phrase), claim_folder(folder, False, True, inputs):
        pass
    assert contents(folder) == before


def test_force_replaces_a_run(run):
    (run / ".killed.part").mkdir()
    (run / ".killed.part/best.th").touch()
    assert train("lhbn", run, ONE_EPOCH, "--force").status == 0
    assert [path.name for path in run.glob("metrics_epoch_*")] == ["metrics_epoch_0.json"]
    assert not (run / "training.lock").exists()


@pytest.mark.parametrize("name", ["notes.txt", ".git/HEAD", "log/notes.md", "best.th.bak"])
def test_force_leaves_a_run_with_a_file_of_the_users(name, run):
    (run / name).parent.mkdir(exist_ok=True)
    (run / name).write_text("mine")
    assert_kept(run, f"holds {name}, which training did not write")


def test_force_leaves_a_folder_that_is_no_run(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    assert_kept(tmp_path, "not the folder of a run")


@pytest.mark.parametrize(
    "name", ["run", "run/vocabulary", "run/*.th", "link", "run/model.tar.gz!a"]
)
def test_force_leaves_a_run_that_holds_an_input(name, run, tmp_path):
    (tmp_path / "link").symlink_to(run / "model.tar.gz")
    assert_kept(run, "which this training reads", {"model": {"files": [str(tmp_path / name)]}})


def test_the_command_leaves_a_project_alone(tmp_path):
    data = shutil.copy(DATA["lhbn"], tmp_path)
    assert_explained(train("lhbn", tmp_path, {"train_data_path": data}, "--force"), "-s")
    assert [str(path) for path in tmp_path.iterdir()] == [data]


@pytest.mark.parametrize("option", ["--recover", "--force"])
def test_a_second_run_in_one_folder_is_refused(option, run):
    with claim_folder(run, True, False, None):
        before = contents(run)
        assert_explained(train("lhbn", run, {"trainer.num_epochs": 8}, option), "another run")
        assert contents(run) == before


def test_a_second_new_run_is_refused_before_the_first_has_written(tmp_path):
    with claim_folder(tmp_path, False, False, None):
        assert_explained(train("lhbn", tmp_path, ONE_EPOCH), "another run")
