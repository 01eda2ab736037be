import torch
from allennlp.nn import util

from nested_structs.compat import host_copies
from nested_structs.compat.host_copies import on_host


def test_a_batch_on_a_device_is_read_from_its_original():
    batch = {"words": {"ids": torch.arange(3)}}
    moved = util.move_to_device(batch, torch.device("meta"))["words"]["ids"]
    assert moved.is_meta and on_host(moved).tolist() == [0, 1, 2]


def copied(tensor):
    return host_copies._remember_original(tensor.clone(), tensor)


def test_a_tensor_that_has_changed_is_read_again():
    assert on_host(copied(torch.arange(3)).add_(1)).tolist() == [1, 2, 3]


def test_spans_are_selected_as_allennlp_selects_them():
    target = torch.arange(30.0).view(2, 5, 3)
    spans = torch.tensor([[[0, 2], [4, 4], [-1, -1]], [[1, 1], [2, 4], [0, 0]]])
    found, expected = (util.batched_span_select(target, each) for each in (copied(spans), spans))
    assert all(map(torch.equal, found, expected))
