"""What can be known of a GPU where there is none."""

import shutil

import pytest
import torch
from allennlp.common import Params

from tests.gpu import memory, simulated
from tests.gpu.experiments import FOLDER, ROOM


@pytest.mark.slow
def test_a_few_of_the_gpu_tests_pass_on_a_simulated_one(shared):
    if not (
        torch.__version__.startswith("2.13") and not torch.version.cuda and shutil.which("g++")
    ):
        pytest.skip("the simulator needs g++ and a CPU build of torch 2.13")
    result = simulated.run("-k", "test_steps or ace05_24gb", capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert " passed" in result.stdout and " skipped" not in result.stdout


@pytest.mark.parametrize(("name", "least"), [("lhbn_ace05_16gb", 10), ("lhbn_ace05_24gb", 19)])
def test_a_config_fits_the_card_that_it_names(name, least):
    assert least < memory.count(name).gib < ROOM[name] - 1


def test_batch_parts_keep_the_sentences_of_a_step(tmp_path):
    path = tmp_path / "config.jsonnet"
    path.write_text(f"(import '{FOLDER}/lhbn_ace05.jsonnet') + {{ batch_parts:: 4 }}")
    config = Params.from_file(path).as_flat_dict()
    assert config["data_loader.batch_sampler.batch_size"] == 2
    assert config["trainer.num_gradient_accumulation_steps"] == 4
