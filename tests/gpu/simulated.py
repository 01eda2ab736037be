"""Runs the tests marked `gpu` on the simulated GPU of the shared folder, in one process.

    python -m tests.gpu.simulated [--float16] PYTEST_ARGUMENTS

That tool runs the `allennlp` command, so this module is a plugin that adds a subcommand to it.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parents[2]
_ARGUMENTS = "NESTED_STRUCTS_SIMULATED_TESTS"


def is_running():
    return _ARGUMENTS in os.environ


def reads():
    """How often anything has been read from the device."""
    return sum(sys.modules["pretend"].syncs.values())


def run(*arguments, **options):
    tool = Path(os.environ["NESTED_STRUCTS_SHARED"], "tools/pretend_gpu/allennlp").resolve()
    environment = {**os.environ, _ARGUMENTS: json.dumps(arguments), "PYTHONPATH": str(ROOT)}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".allennlp_plugins").write_text("tests.gpu.subcommand")
        return subprocess.run(
            [sys.executable, tool, "pytest"], cwd=folder, env=environment, **options
        )


def run_here():
    import pytest
    import torch

    arguments = json.loads(os.environ[_ARGUMENTS])
    has_bfloat16 = "--float16" not in arguments
    torch.cuda.is_bf16_supported = lambda including_emulation=True: has_bfloat16
    # The few steps of a tiny run would all go into finding the scale.
    torch.amp.GradScaler = partial(torch.amp.GradScaler, init_scale=8)
    # The simulation's tensors cannot be viewed in inference mode, as real ones can.
    torch.inference_mode = lambda mode=True: torch.no_grad() if mode else torch.enable_grad()
    bag = torch.embedding_bag

    def bag_as_on_cuda(weight, *arguments):
        is_lacking = weight.dtype == torch.bfloat16 and weight.requires_grad
        assert not is_lacking, "CUDA's embedding_bag lacks some backward passes in bfloat16"
        return bag(weight, *arguments)

    torch.embedding_bag = bag_as_on_cuda
    os.chdir(ROOT)
    sys.exit(pytest.main(["tests/gpu", "-m", "gpu", *(a for a in arguments if a != "--float16")]))


if __name__ == "__main__":
    sys.exit(run(*sys.argv[1:]).returncode)
