from contextlib import contextmanager

import pytest
import torch

from nested_structs.nn import precision
from nested_structs.nn.encoders import FastLstm


@pytest.fixture
def cpu_flag(monkeypatch):
    """Says what the CPU's flags claim of bfloat16."""
    monkeypatch.setattr(precision, "_cpu_has_bfloat16", precision._cpu_has_bfloat16.__wrapped__)
    return lambda value: monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: value)


def step(enabled=True):
    """The precision of a product in a training step with an LSTM."""
    inputs, mask = torch.ones(2, 3, 4), torch.ones(2, 3, dtype=torch.bool)
    with precision.fast_matmuls(inputs.device, enabled):
        output = torch.nn.Linear(8, 1)(FastLstm(4, 4)(inputs, mask))
    output.sum().backward()
    return output.dtype


@pytest.mark.parametrize(("can_run", "expected"), [(True, torch.bfloat16), (False, torch.float32)])
def test_bfloat16_is_chosen_only_where_onednn_can_run_it(can_run, expected, cpu_flag, monkeypatch):
    cpu_flag(True)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: can_run, False)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # Torch's own runs on any CPU.
    assert step() == expected
    assert step(enabled=False) == torch.float32


def test_bfloat16_is_never_emulated(cpu_flag):
    cpu_flag(False)
    assert step() == torch.float32


def test_the_training_gpu_gets_bfloat16_only_if_that_is_not_emulated(monkeypatch):
    current = [0]

    def is_supported(including_emulation=True):
        return current[-1] == 1 or including_emulation

    @contextmanager
    def select(device):
        current.append(device)
        yield
        current.pop()

    monkeypatch.setattr(torch.cuda, "device", select)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: current[-1])
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", is_supported)
    assert [precision.gpu_precision(device) for device in (0, 1)] == [torch.float16, torch.bfloat16]
