import json

import pytest

from nested_structs.errors import InputError
from nested_structs.training.expansion.inputs import check_inputs, warn_of_needs
from nested_structs.training.expansion.overrides import read_config
from tests.processes import DATA, ROOT, assert_explained, train

LSTM = str(ROOT / "training_config/lhbn_genia_lstm.jsonnet")


def scheduled(**schedule):
    return {"trainer.num_epochs": 2, "trainer.learning_rate_scheduler": schedule}


def test_a_warm_up_that_outlasts_the_run_becomes_a_tenth_of_it(tmp_path):
    results, losses = [], []
    for steps in (200, 1):
        run = tmp_path / str(steps)
        results.append(train("lhbn", run, scheduled(type="linear_with_warmup", warmup_steps=steps)))
        losses.append(json.loads((run / "metrics.json").read_text())["training_loss"])
    assert "warm-up of 200 steps is shortened to 1" in results[0].stderr
    assert losses[0] == losses[1]


def test_a_long_warm_up_draws_a_warning_before_the_first_epoch(tmp_path):
    result = train("lhbn", tmp_path, scheduled(type="linear_with_warmup_share", warmup_share=0.9))
    assert 0 < result.stderr.index("The warm-up takes") < result.stderr.index("Epoch 1")


@pytest.mark.parametrize(("epochs", "steps"), [(1, 2), (10, 20)])
def test_a_share_of_warm_up_follows_the_length_of_the_run(epochs, steps):
    import torch

    from nested_structs.training.optimization import LinearWithWarmupShare

    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    schedule, rates = LinearWithWarmupShare(optimizer, epochs, 8, warmup_share=0.25), []
    for _ in range(8 * epochs):
        rates.append(optimizer.param_groups[0]["lr"])
        schedule.step_batch()
    assert rates.index(1) == steps


def test_a_number_of_steps_is_refused_as_a_share(tmp_path):
    overrides = scheduled(type="linear_with_warmup_share", warmup_share=200)
    assert_explained(train("lhbn", tmp_path, overrides), "`warmup_share`", "below 1")


def test_a_dev_score_of_zero_is_told_halfway_and_at_the_end(tmp_path):
    record = {"tokens": ["a"], "entities": [{"start": 0, "end": 1, "type": "unseen"}]}
    (tmp_path / "dev.jsonl").write_text(json.dumps(record))
    overrides = {"validation_data_path": tmp_path / "dev.jsonl", "trainer.num_epochs": 6}
    told = train("lhbn", tmp_path / "run", overrides).stderr
    places = [told.index(each) for each in ("Epoch 3", "still 0", "Epoch 4", "f1 stayed at 0")]
    assert places == sorted(places)


def test_a_run_without_dev_data_says_what_it_keeps(tmp_path):
    result = train("lhbn", tmp_path, {"validation_data_path": None, "trainer.num_epochs": 1})
    assert result.status == 0
    assert "the last epoch is kept" in result.stderr
    assert "stayed at 0" not in result.stderr


@pytest.mark.parametrize("dev", [{}, {"validation_data_path": "mine/dev.jsonl"}])
def test_a_missing_dev_file_is_no_matter_of_the_benchmarks(dev, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = read_config(LSTM, json.dumps({"train_data_path": str(DATA["lhbn"]), **dev}))
    with pytest.raises(InputError, match=r"`validation_data_path`.*nested-structs init") as error:
        check_inputs(config, "mine.jsonnet")
    assert "genia" not in str(error.value).lower()


def test_overrides_reach_hidden_fields_and_what_follows_from_them():
    overrides = {
        "learning_rate": 0.01,
        "warmup_share": 0.2,
        "features.characters": None,
        "epochs": 3,
        "trainer.num_epochs": 5,
    }
    config = read_config(LSTM, json.dumps(overrides))
    assert config["trainer"]["optimizer"]["lr"] == 0.01
    assert config["trainer"]["learning_rate_scheduler"]["warmup_share"] == 0.2
    assert list(config["dataset_reader"]["token_indexers"]) == ["words"]
    assert config["trainer"]["num_epochs"] == 5
    assert config.keys() == read_config(LSTM).keys()


def test_an_override_that_changes_nothing_is_told(caplog):
    read_config(LSTM, '{"epochs": 14, "batch_size": 8, "transformer_learning_rate": 1}')
    [message] = caplog.messages
    assert "`transformer_learning_rate`" in message


@pytest.mark.parametrize(
    ("tagger", "need"), [(None, '"tokens" and "pos"'), ("mine", "pipeline mine")]
)
def test_a_model_with_parts_of_speech_says_what_prediction_will_need(tagger, need, caplog):
    warn_of_needs({"dataset_reader": {"type": "nested_entities"}})
    warn_of_needs({"dataset_reader": {"use_pos": True, "pos_model": tagger}})
    [message] = caplog.messages
    assert need in message and "pos: null" in message


def test_an_indexer_that_loses_the_starts_of_words_is_told(tiny_transformer, tiny_bart, caplog):
    stock = {"type": "pretrained_transformer_mismatched", "model_name": str(tiny_bart)}
    for change in (
        {"type": "word_pieces"},
        {"model_name": str(tiny_transformer)},
        {"tokenizer_kwargs": {"add_prefix_space": True}},
        {},
    ):
        assert not caplog.messages
        warn_of_needs({"dataset_reader": {"transformer_indexer": stock | change}})
    assert "`dataset_reader.transformer_indexer` the type word_pieces" in caplog.text
