"""What the distributed workers of these tests run."""

import json

import torch
from allennlp.training.metrics import AttachmentScores


def score_attachments(rank, folder):
    """Worker 0 has two right sentences of two words. Worker 1 gets one of three words wrong."""
    store = (folder / "store").as_uri()
    torch.distributed.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
    gold = torch.tensor([[[0, 1], [2, 0]], [[0, 1, 1]]][rank])
    predicted = torch.tensor([[[0, 1], [2, 0]], [[0, 1, 2]]][rank])
    scores = AttachmentScores()
    scores(predicted, torch.zeros_like(gold), gold, torch.zeros_like(gold))
    (folder / f"{rank}.json").write_text(json.dumps(scores.get_metric()))
    torch.distributed.destroy_process_group()
